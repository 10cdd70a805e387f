"""A suite from a user's own table of problems."""

import re
import reprlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from eqscout.benchmarks.laws import Law, Range
from eqscout.benchmarks.records import Case
from eqscout.benchmarks.recovery import find_law
from eqscout.benchmarks.suites import DISCOVER, Suite
from eqscout.design.space import Space
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.tables import read_cells

MOST_PROBLEMS = 2000
_MOST_FAULTS = 5
_LONGEST_VARIABLES = 2000
_TRIAL_POINTS = 50
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_VARIABLE = re.compile(
    rf"(?P<name>[^\W\d][^=:;,]*?)\s*[=:]\s*(?P<low>{_NUMBER})\s*:\s*(?P<high>{_NUMBER})"
    r"(?:\s*:\s*(?P<scale>log|int))?(?:[\s;,]+|$)",
    re.IGNORECASE,
)


def own_suite(path: Path, sheet: str | None) -> Suite:
    cases = [
        Case(law.name, partial(find_law, law), "own", definition=f"{law.formula} {law.box}")
        for law in read_laws(path, sheet)
    ]
    settings = replace(DISCOVER, max_points=60, rows=100, seconds=10)
    return Suite(f"the problems of {path.name}", settings, lambda: cases, compared={"task": ("fit",)})


def read_laws(path: Path, sheet: str | None = None) -> list[Law]:
    """One law for each row, from the columns `formula`, `variables` and perhaps `name`."""
    table = read_cells(path, sheet=sheet)
    formula, variables, name = table.column("formula"), table.column("variables"), table.find("name")
    if not 0 < len(table.rows) <= MOST_PROBLEMS:
        raise InputError(
            f"{table.source} must hold 1 to {MOST_PROBLEMS:,} problems, not {len(table.rows):,}."
        )
    laws: dict[str, Law] = {}
    faults = []
    for place, row in enumerate(table.rows, start=1):
        title = (name and " ".join(row.text(name).split())) or f"problem-{place}"
        try:
            if title in laws:
                raise InputError(f"An earlier problem is also called {title!r}.")
            laws[title] = _law(title, row.text(formula), row.text(variables))
        except InputError as error:
            faults.append(f"In {row.place}: {error}")
        if len(faults) == _MOST_FAULTS:
            break
    if faults:
        raise InputError("\n".join(faults))
    return list(laws.values())


def _law(name: str, formula: str, variables: str) -> Law:
    box = _box(variables.replace("\N{MINUS SIGN}", "-").strip())
    Space.from_ranges({variable: span.declaration for variable, span in box.items()})
    law = Law(name, Formula.parse(formula, variables=list(box)), box)
    _, values = law.sample(_TRIAL_POINTS, np.random.default_rng(0))
    if values.min() == values.max():
        raise InputError("The formula has one value all over its box, so there is no law to find.")
    return law


def _box(text: str) -> dict[str, Range]:
    if len(text) > _LONGEST_VARIABLES:
        raise InputError(f"The variables take more than {_LONGEST_VARIABLES:,} characters.")
    box: dict[str, Range] = {}
    while text or not box:
        if not (match := _VARIABLE.match(text)):
            fault = f"cannot be read from {reprlib.repr(text)} on" if text else "are missing"
            raise InputError(f"The variables {fault}. Write them like 'm=1:5 v=0.1:10:log n=1:8:int'.")
        if match["name"] in box:
            raise InputError(f"The variable {match['name']!r} is given twice.")
        scale = (match["scale"] or "").lower()
        box[match["name"]] = Range(float(match["low"]), float(match["high"]), scale == "log", scale == "int")
        text = text[match.end() :]
    return box
