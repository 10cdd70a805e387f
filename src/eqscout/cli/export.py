"""`eqscout export` and `show`."""

from pathlib import Path
from typing import Annotated

import typer

from eqscout.cli import options
from eqscout.cli.output import print_json, print_left_out, print_note, print_results
from eqscout.cli.saved import check_outputs, is_campaign, read_result
from eqscout.cli.wording import answer
from eqscout.errors import InputError


def show(saved: options.Saved, size: options.Size = None, as_json: options.Json = False) -> None:
    """Print a saved result, or another member of its front with that one's constants."""
    result = read_result(saved, size)
    print_left_out(result)
    print_results([result], as_json=as_json, with_front=True)


def export(
    file: options.Saved,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="LANGUAGE", help="Write the formula: numpy, torch, jax, sympy, c, excel, latex or text."
        ),
    ] = None,
    size: options.Size = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="What to call the function. By default, formula."),
    ] = None,
    cell: Annotated[
        list[str] | None, typer.Option(metavar="NAME=CELL", help="Where an input is, for excel: m=C2.")
    ] = None,
    what: Annotated[
        str | None,
        typer.Option(
            metavar="runs|points|log|formulas",
            help="Or a campaign's runs (the default), its numbers alone, its log, or each formula found.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The file to write: for a table, .csv or .xlsx.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write the formula in another language, or what a campaign holds as a table."""
    if to is not None:
        if what is not None:
            raise InputError("Give --to for the formula, or --what for a campaign's table, but not both.")
        _export_formula(file, to, size, name, cell or [], out, as_json)
        return
    if (
        out is None
        or size is not None
        or name is not None
        or cell
        or (file.is_file() and not is_campaign(file))
    ):
        raise InputError("Give --to LANGUAGE to export the formula, or only --out for a campaign's table.")
    from eqscout.campaign import Campaign

    what = what or "runs"
    Campaign.open(file).export(out, what)
    answer({"out": str(out), "what": what}, [f"Wrote the {what} to {out}."], as_json)


def _export_formula(
    file: Path,
    language: str,
    size: int | None,
    name: str | None,
    cell: list[str],
    out: Path | None,
    as_json: bool,
) -> None:
    from eqscout.formula.languages.excel import cells_of
    from eqscout.tables.files import write_file

    check_outputs([out], [file])
    result = read_result(file, size)
    for text in cell:
        if "=" not in text:
            raise InputError(f"--cell takes NAME=CELL, as in m=C2, not {text!r}.")
    cells = {
        variable.strip(): place.strip() for variable, _, place in (text.rpartition("=") for text in cell)
    }
    source = result.export(language, name=name, cells=cells)
    facts: dict[str, object] = {
        "formula": str(result.formula),
        "language": language.lower(),
        "inputs": result.variables,
        "source": source,
    }
    if language.lower() == "excel" and result.formula:
        facts["cells"] = places = cells_of(result.formula, result.variables, cells)
        for variable, place in places.items():
            print_note(f"{place} holds {variable}")
    if out:
        write_file(out, f"{source.rstrip()}\n".encode())
        print_note(f"Wrote {out}.")
    if as_json:
        print_json(facts)
    elif not out:
        print(source.rstrip(), flush=True)
