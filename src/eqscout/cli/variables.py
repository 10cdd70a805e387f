"""The options that declare a space, and the reading of their text."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eqscout.cli.output import print_note
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.design.space import Space

Var = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=LOW:HIGH",
        help="A variable and its range. Add :log, :int or :step=0.5. "
        "NAME=1,2,5 lists its values, and NAME=recorded is read but not set.",
    ),
]
Constraint = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TEXT", help='A condition on the settings: "a + b <= 1", or "a + b = 1" for a mixture.'
    ),
]
Pool = Annotated[Path | None, typer.Option(metavar="TABLE", help="Choose only among the rows of this table.")]
Goal = Annotated[
    str | None,
    typer.Option(
        metavar="max|min|VALUE", help="Seek the settings with the highest, the lowest or this result."
    ),
]
At = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="The value of a variable.")]

# A name may hold '=' itself, so it runs to the last one that does not belong to a step.
_DECLARATION = re.compile(r"(?P<name>.*?)=(?P<values>[^=]*(?::\s*step\s*=[^=]*)?)", re.DOTALL | re.IGNORECASE)
_SYNONYMS = {"integer": "int", "lin": "linear"}
_FORMS = "NAME=LOW:HIGH, as in m=1:5, with :log, :int or :step=0.5 if wanted; NAME=1,2,5; or NAME=recorded"


def read_space(
    var: list[str] | None, constraint: list[str] | None, pool: Path | None, sheet: str | None = None
) -> "Space":
    from eqscout.design.space import Space

    variables = read_variables(var)
    if not variables and pool is None:
        raise InputError("There are no variables: give each with --var, as in --var m=1:5, or give a --pool.")
    columns = None if pool is None else _pool_columns(pool, sheet, variables)
    return Space.from_ranges(variables, constraint, columns)


def read_variables(var: list[str] | None) -> dict[str, Any]:
    """Each `--var` as it would be declared in Python. The space checks the values."""
    variables: dict[str, Any] = {}
    for option in var or ():
        match = _DECLARATION.fullmatch(option)
        name = match["name"].strip() if match else ""
        if not match or not name:
            raise InputError(f"--var {option!r} must be {_FORMS}.")
        if name in variables:
            raise InputError(f"The variable {name!r} is given twice.")
        variables[name] = _declaration(match["values"].strip().lower(), f"--var {option!r}")
    return variables


def read_settings(at: list[str] | None) -> dict[str, float]:
    settings: dict[str, float] = {}
    for option in at or ():
        name, _, value = (part.strip() for part in option.rpartition("="))
        if not name:
            raise InputError(f"{option!r} must be NAME=VALUE, as in T=300.")
        if name in settings:
            raise InputError(f"The value of {name!r} is given twice.")
        settings[name] = _number(value, repr(option))
    return settings


def _declaration(text: str, option: str) -> Any:
    if text in ("recorded", "pool"):
        return text
    if ":" in text:
        low, high, *words = (part.strip() for part in text.split(":"))
        return (_number(low, option), _number(high, option), *(x for w in words for x in _word(w, option)))
    if "," not in text:
        raise InputError(f"{option} must be {_FORMS}.")
    items = text.strip("{}").split(",")
    if text[0] in "([" and len(items) == 2:
        raise InputError(f"{option} could be a range or two values: write LOW:HIGH, or A,B with no brackets.")
    values = [_number(item.strip("[]() "), option) for item in items]
    # Decimal commas and thousands, as in 0,5,1,5 or 500,1,000, give themselves away in these two ways.
    if len(set(values)) < len(values) or any(re.match(r"0\d", item) for item in items):
        raise InputError(
            f"{option} repeats a value or has a leading zero. Commas separate the values, "
            "so write decimals with a point, and thousands with no separator."
        )
    return set(values)


def _word(text: str, option: str) -> tuple[str | float, ...]:
    if text.startswith("step"):
        return ("step", _number(text.removeprefix("step").lstrip(" ="), option))
    if not text[:1].isalpha():
        raise InputError(f"{option} has {text!r} after its range. For a step, write LOW:HIGH:step=0.5.")
    return (_SYNONYMS.get(text, text),)


def _number(text: str, option: str) -> float:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(f"{option} has {text!r} where a number such as 0.5 belongs.") from None


def _pool_columns(path: Path, sheet: str | None, variables: dict[str, Any]) -> dict[str, list[float]]:
    """The columns of the settable variables, or if none is declared, all that hold numbers."""
    from eqscout.tables import read_cells
    from eqscout.tables.summary import check_no_total, without_summary

    table = without_summary(read_cells(path, sheet=sheet))
    columns = {name: table.column(name) for name, kind in variables.items() if kind != "recorded"}
    if len(set(columns.values())) < len(columns):
        raise InputError(f"Two variables match the same column of {str(path)!r}: give each its own.")
    if not columns:
        recorded = {table.find(name) for name in variables}
        numeric = (name for name in table.names if any(isinstance(row[name], float) for row in table.rows))
        columns = {name: name for name in numeric if name not in recorded}
    numbers: dict[str, list[float]] = {name: [] for name in columns}
    for row in table.rows:
        for name, column in columns.items():
            if (number := row.number(column)) is None:
                raise InputError(f"{column!r} is empty in {row.place}: a pool's rows must be complete.")
            numbers[name].append(number)
    check_no_total(table, list(columns.values()))
    for note in table.notes:
        print_note(note)
    return numbers
