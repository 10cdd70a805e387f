"""The tables of the page, as text."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Ints
from eqscout.formula import Formula
from eqscout.report.subject import Subject
from eqscout.report.wording import number, typographic
from eqscout.search.estimate import Constant
from eqscout.search.noise import root_mean_square

_MOST_CELLS = 2000
_MOST_LISTED = 20
_MOST_RIVALS = 8


class Listing(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    unlisted: int = 0


class Candidate(NamedTuple):
    formula: Formula
    error: str
    is_chosen: bool


def constants(subject: Subject) -> Listing:
    result = subject.result
    if result.noise and result.noise.kind == "none":
        headings, rows = ["value"], [[number(each.value, 15)] for each in result.constants]
    else:
        headings = ["value ± standard error", "95% interval"]
        rows = [[typographic(each.with_error()), _interval(each)] for each in result.constants]
    if result.named:
        headings = ["name", *headings]
        rows = [[each.name or "", *row] for row, each in zip(rows, result.constants, strict=True)]
    if all(each.unit is None for each in result.constants):
        return Listing(headings, rows)
    units = (each.unit or "none" for each in result.constants)
    return Listing([*headings, "unit"], [[*row, unit] for row, unit in zip(rows, units, strict=True)])


def front(subject: Subject) -> list[Candidate]:
    chosen = subject.result.formula
    return [
        Candidate(each.formula, number(each.error, 3), each.formula == chosen)
        for each in subject.result.front
    ]


def rivals(subject: Subject) -> list[Candidate]:
    """The recommended formula comes first, to compare them with."""
    result, fitted = subject.result, subject.rows.fitted
    if not (result.formula and result.rivals):
        return []
    measured = result.points[result.target].to_numpy()
    formulas = [result.formula, *result.rivals[:_MOST_RIVALS]]
    shares = 1.0 if result.weights is None else result.weights[fitted] / result.weights[fitted].mean()
    gaps = ((each.predict(result.points) - measured)[fitted] for each in formulas)
    errors = (root_mean_square(each * np.sqrt(shares)) for each in gaps)
    return [
        Candidate(each, number(error, 3), each == result.formula)
        for each, error in zip(formulas, errors, strict=True)
    ]


def suspects(subject: Subject) -> Listing:
    listed = np.flatnonzero(subject.rows.suspect)[:_MOST_LISTED]
    return _measurements(subject, listed, len(subject.result.suspects))


def measurements(subject: Subject) -> Listing:
    """The first rows, if there are too many to list. Of a table that was sampled, none."""
    result = subject.result
    is_whole = len(subject.rows.places) == result.n_points
    count = min(result.n_points, _MOST_CELLS // (len(result.points.columns) + 3)) if is_whole else 0
    return _measurements(subject, np.arange(count), result.n_points)


def next_points(subject: Subject) -> Listing:
    points: Sequence[Mapping[str, float]] = subject.next_points
    names = list(points[0]) if points else []
    # A pending run is recorded at exactly its settings, so those have every digit.
    rows = [
        [number(point[name], 17 if subject.pending else 7) for name in names]
        for point in points[:_MOST_LISTED]
    ]
    headings = list(map(subject.with_unit, names))
    if subject.pending:
        headings = ["run", *headings]
        rows = [[str(run.id), *row] for run, row in zip(subject.pending, rows, strict=False)]
    return Listing(headings, rows, len(points) - len(rows))


def _measurements(subject: Subject, drawn: Ints, total: int) -> Listing:
    result, rows = subject.result, subject.rows
    index = result.points.index
    columns = [
        (subject.with_unit(name), x) for name, x in (rows.inputs | {result.target: rows.measured}).items()
    ]
    columns += [] if rows.error_bars is None else [("error bar", rows.error_bars)]
    columns += [("predicted", rows.predicted)] if result.formula else []
    lines = []
    for row, label in zip(drawn, subject.labels(rows.places[drawn]), strict=True):
        state = "suspect" if rows.suspect[row] else "failed" if rows.failed[row] else ""
        remark = "; ".join(filter(None, [state, subject.remarks.get(index[rows.places[row]])]))
        lines.append([label, *("" if np.isnan(x[row]) else number(x[row], 7) for _, x in columns), remark])
    first = str(index.name or ("run" if subject.is_campaign else "row"))
    return Listing([first, *(name for name, _ in columns), ""], lines, total - len(lines))


def _interval(constant: Constant) -> str:
    """Both ends to the second digit of the standard error, as the value is."""
    if not constant.is_determined:
        return ""
    place = math.floor(math.log10(float(f"{constant.error:.1e}"))) - 1
    power = math.floor(math.log10(max(abs(constant.low), abs(constant.high))))
    form = f".{-place}f" if place <= 0 and -4 < power < 6 else f".{max(power - place, 0)}e"
    return typographic(f"{constant.low:{form}} to {constant.high:{form}}")
