"""The options that commands share, and the reading of their text."""

from pathlib import Path
from typing import Annotated

import typer

ENGINE = typer.Option(metavar="NAME", help="The search engine, such as auto or stackgp.")
SEED = typer.Option(metavar="N", min=0, help="One seed gives one result, for any --jobs.")
STRATEGY = typer.Option(metavar="NAME", help="How to choose experiments, such as auto, paper or random.")

Engine = Annotated[str, ENGINE]
Operators = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="The operators to use, as in add,mul,exp or default,abs."),
]
Seed = Annotated[int, SEED]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Cores to use. By default, all.")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on a Dask cluster, such as tcp://10.0.0.5:8786."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON value.")]
Target = Annotated[
    str | None, typer.Option(metavar="NAME", help="What to call the measured value. By default, y.")
]
Strategy = Annotated[str, STRATEGY]
UsualErrorBar = Annotated[
    float | None,
    typer.Option(metavar="NUMBER", help="The standard deviation of results that come without one."),
]
File = Annotated[Path, typer.Argument(metavar="FILE", help="The campaign file.", show_default=False)]
Worksheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read, of a workbook.")]
Table = Annotated[
    str,
    typer.Argument(metavar="TABLE", help="A CSV, TSV, text, .xlsx or Parquet file, or - for standard input."),
]
Saved = Annotated[Path, typer.Argument(metavar="SAVED", help="A file from --save, or a campaign file.")]
Save = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Save the result as JSON, for predict, export and --resume."),
]
Size = Annotated[
    int | None,
    typer.Option(metavar="N", help="Use the formula of this size on the front, not the recommended one."),
]
Level = Annotated[float, typer.Option(metavar="SHARE", help="The probability that an interval covers.")]
Note = Annotated[str | None, typer.Option(metavar="TEXT", help="A remark to keep in the log.")]


def operator_names(text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


def number_or_text(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return text
