"""What it takes to repeat a run: its settings, the call that has them, and its measurements."""

from dataclasses import fields
from typing import Any

import numpy as np

from eqscout.arrays import Floats
from eqscout.campaign.recipe import FOR_EACH_ROW, Recipe
from eqscout.campaign.result import Result
from eqscout.design.space import Space
from eqscout.design.variables import Listed, Range, Variable
from eqscout.report.subject import Subject
from eqscout.search.registry import ENGINES
from eqscout.tables.writer import csv_content

DATA_FILE = "measurements.csv"

_MOST_CELLS = 12_000
_NOT_ARGUMENTS = ("call", "version", "engine", "engine_settings", "resumed", "source", "sheet", "space")
_LABELS = {"version": "eqscout version", "call": "made by", "time_limit": "time limit (s)"}


def settings(subject: Subject, recipe: Recipe) -> list[tuple[str, list[str]]]:
    given = [
        (_LABELS.get(name, name.replace("_", " ")), [_text(value)]) for name, value in _given(recipe).items()
    ]
    return [*given, *([("variables", subject.space.describe())] if subject.space else [])]


def call(subject: Subject, recipe: Recipe, *, has_data: bool) -> str:
    """Python. Every name and setting goes in through `repr`, so none of the user's text becomes code."""
    result = subject.result
    given = {name: value for name, value in _given(recipe).items() if name not in _NOT_ARGUMENTS}
    beside = {argument: name for argument, (name, _) in _columns_beside(result).items()}
    given |= {} if subject.space else beside
    arguments = [f"target={result.target!r}", f"engine={_engine(recipe)}"]
    if recipe.engine in ENGINES and recipe.operators == ENGINES[recipe.engine]().default_operators:
        del given["operators"]
    arguments += [f"{name}={_source(name, value)}" for name, value in given.items()]
    if subject.space is None:
        columns = [*result.points.columns, *beside.values()]
        table = f"eqscout.read_table({DATA_FILE!r})" if has_data else f"table[{columns!r}]"
        opening, arguments = "result = eqscout.fit", [table, *arguments]
    elif recipe.call == "discover":
        opening, arguments = "result = eqscout.discover", ["measure", *_space(subject.space), *arguments]
    else:
        opening, arguments = "campaign = eqscout.Campaign", [*_space(subject.space), *arguments]
    is_chosen = subject.is_chosen and recipe.call != "campaign"
    closing = f").choose({result.formula.size})" if result.formula and is_chosen else ")"
    return "\n".join(["import eqscout", "", f"{opening}(", *(f"    {each}," for each in arguments), closing])


def data(result: Result) -> bytes | None:
    """The measurements as CSV with every digit, unless they would swell the page."""
    points = result.points
    if result.unsaved_points or not 0 < points.size <= _MOST_CELLS:
        return None
    beside = _columns_beside(result).values()
    values = np.column_stack([points, *(column for _, column in beside)])
    return csv_content([*points.columns, *(name for name, _ in beside)], values.tolist())


def _columns_beside(result: Result) -> dict[str, tuple[str, Floats]]:
    """The name and the values of the columns of error bars and weights, by the argument that takes them."""
    columns = {}
    for argument, values in (("error_bars", result.error_bars), ("weights", result.weights)):
        given = getattr(result.recipe, argument, None)
        if values is not None and not (isinstance(given, float) and (values == given)[values > 0].all()):
            is_named = isinstance(given, str) and given != FOR_EACH_ROW
            columns[argument] = str(given) if is_named else f"{argument} of {result.target}", values
    return columns


def _given(recipe: Recipe) -> dict[str, Any]:
    values = ((each, getattr(recipe, each.name)) for each in fields(recipe) if each.name != "space")
    return {each.name: value for each, value in values if value not in (each.default, {}, ())}


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} = {each}" for name, each in value.items())
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _source(name: str, value: object) -> str:
    if name == "knowledge":
        return f"eqscout.Knowledge.from_dict({value!r})"
    return repr(list(value) if isinstance(value, tuple) else value)


def _engine(recipe: Recipe) -> str:
    if recipe.engine not in ENGINES:
        return "your_engine"
    usual = ENGINES[recipe.engine]()
    known = {name: value for name, value in recipe.engine_settings.items() if hasattr(usual, name)}
    if all(value == getattr(usual, name) for name, value in known.items()):
        return repr(recipe.engine)
    return f"eqscout.{type(usual).__name__}({', '.join(f'{name}={x!r}' for name, x in known.items())})"


def _space(space: Space) -> list[str]:
    declared = {each.name: _declaration(each, is_pooled=space.pool is not None) for each in space.variables}
    constraints = [f"constraints={[each.text for each in space.constraints]!r}"] if space.constraints else []
    return [repr(declared), *constraints, *([] if space.pool is None else ["pool=pool"])]


def _declaration(variable: Variable, *, is_pooled: bool) -> object:
    match variable:
        case Range(_, low, high, log, step):
            return (low, high, *(["log"] if log else []), *(["step", step] if step else []))
        case Listed(_, values):
            return "pool" if is_pooled else set(values)
    return "recorded"
