"""The options that commands share, and the reading of their text."""

from typing import Annotated, TypeAlias

import typer

from eqscout.errors import InputError

Engine = Annotated[str, typer.Option(metavar="NAME", help="The search engine, such as auto or stackgp.")]
Operators = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="The operators to use, such as add,mul,exp. By default, the engine's."),
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="One seed gives one result, for any --jobs.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Cores to use. By default, all.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON value.")]

Range: TypeAlias = tuple[float, float] | tuple[float, float, str]


def operator_names(text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


def variable_ranges(options: list[str]) -> dict[str, Range]:
    """Read each `NAME=LOW:HIGH` or `NAME=LOW:HIGH:log`. The space of experiments checks the values."""
    ranges: dict[str, Range] = {}
    for option in options:
        name, _, limits = (part.strip() for part in option.rpartition("="))
        if name in ranges:
            raise InputError(f"The variable {name!r} is given twice.")
        match limits.split(":"):
            case [low, high] if name:
                ranges[name] = (_limit(low, option), _limit(high, option))
            case [low, high, scale] if name:
                ranges[name] = (_limit(low, option), _limit(high, option), scale.strip())
            case _:
                raise InputError(f"--var {option!r} must be NAME=LOW:HIGH or NAME=LOW:HIGH:log, as in m=1:5.")
    return ranges


def _limit(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--var {option!r} has {text!r} where a number such as 0.5 belongs.") from None
