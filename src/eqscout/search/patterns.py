"""Tests for a pattern in residuals. Noise has none, and a wrong formula usually leaves one."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray
from scipy import special

from eqscout.arrays import Floats, Ints
from eqscout.formula import Formula
from eqscout.search.problem import Problem
from eqscout.search.residuals import Residuals, Tangent

ONE_IS_FAR = "include one that is far larger than the others"
MOST_PAIRED = 12
"""Of the columns."""

_FALSE_ALARMS = 0.03
"""How often pure noise fails any one of the tests."""
_NEIGHBOURS = 4
_MOST_SEARCHED = 4096
_LEAST_FREEDOM = 3


def find_pattern(tangent: Tangent, residuals: Residuals) -> str | None:
    """The clearest pattern, in words that complete "the residuals ...", if chance does not explain it."""
    if residuals.freedom <= _LEAST_FREEDOM or not 0 < residuals.scale < np.inf:
        return None
    chances = list(_chances(tangent, residuals))
    chance, words = min(chances)
    return words if chance * len(chances) < _FALSE_ALARMS else None


@np.errstate(all="ignore")
def misfit_share(tangent: Tangent, residuals: Residuals, variables: Sequence[str] = ()) -> float:
    """The share of the residuals' variance that neighbouring rows have in common, which noise is not.

    Irrelevant columns keep neighbours apart, so they are also sought along the `variables` alone.
    """
    inputs, is_named = tangent.problem.inputs, np.isin(tangent.problem.names, variables)
    views = [inputs, inputs[:, is_named]] if 0 < is_named.sum() < len(is_named) else [inputs]
    return max(_common_share(view, residuals.gaps) for view in views)


def _common_share(inputs: Floats, gaps: Floats) -> float:
    rows = compared_rows(inputs)
    gaps, places = gaps[rows], ranks(inputs[rows])
    around = gaps[nearest_others(places, np.arange(len(rows)), _NEIGHBOURS)].mean(axis=1)
    return float(np.clip(np.nan_to_num(gaps @ around / (gaps @ gaps)), 0.0, 1.0))


def leading_columns(problem: Problem, formula: Formula) -> dict[str, Floats]:
    """The table with the formula's variables first, since only the first few columns are paired."""
    table = problem.table
    return {name: table[name] for name in (*formula.variables, *problem.names)}


def ranks(values: Floats) -> Floats:
    """Each column's order, from -1 to 1, so that no scale or skew matters. Equal values stay equal."""
    columns = values.reshape(len(values), -1).T
    places = np.empty(columns.shape, np.int64)
    for place, column in zip(places, map(np.ascontiguousarray, columns), strict=True):
        order = np.argsort(column)
        ordered = column[order]
        edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        place[order] = np.repeat(edges[:-1] + edges[1:], np.diff(edges))
    return np.asarray(np.transpose(places).reshape(values.shape) / len(values) - 1)


def compared_rows(places: Floats) -> Ints:
    """Few enough rows to find each one's neighbours quickly. With many columns a tree is of no help."""
    most = _MOST_SEARCHED if places.shape[1] <= MOST_PAIRED else _MOST_SEARCHED // 4
    return np.arange(0, len(places), len(places) // most + 1)


def nearest_others(places: Floats, rows: Ints, count: int, reach: float = np.inf) -> Ints:
    """For each of `rows`, the `count` other rows that lie nearest, or beyond `reach` the row itself."""
    from scipy.spatial import cKDTree

    found = cKDTree(places).query(places[rows], count + 1, distance_upper_bound=reach)[1]
    found = np.where(found < len(places), found, rows[:, None])
    itself_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, itself_last, axis=1)[:, :count]


def _chances(tangent: Tangent, residuals: Residuals) -> Iterator[tuple[float, str]]:
    problem, rows = tangent.problem, len(residuals.gaps)
    places, order = ranks(problem.inputs), np.arange(rows)
    degrees = sorted({2, int(np.clip(residuals.freedom // 5, 2, 8))})
    for name, column in zip(problem.names, places.T, strict=True):
        for degree in degrees:
            yield _explained(legvander(column, degree), residuals), f"follow a curve in {name}"
    if 1 < len(problem.names) <= MOST_PAIRED:
        products = np.column_stack([one * other for one, other in combinations(places.T, 2)])
        yield _explained(products, residuals), "depend on pairs of variables together"
    yield _explained(legvander(ranks(tangent.predicted), 3), residuals), "depend on the size of the result"
    drift = "drift with the order of the measurements"
    # Rows that were sorted by the target have lost the order in which they were measured.
    if not _is_sorted(problem.target) or any(map(_is_sorted, problem.inputs.T)):
        yield _explained(legvander(np.linspace(-1, 1, rows), 2), residuals), drift
        yield _alike(order[1:], order[:-1], residuals), drift
    some = compared_rows(places)
    neighbours = some[nearest_others(places[some], np.arange(len(some)), 1)[:, 0]]
    yield _alike(some, neighbours, residuals), "are alike at neighbouring points"
    yield _farthest(residuals), ONE_IS_FAR


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(steps.any() and (np.all(steps >= 0) or np.all(steps <= 0)))


def _explained(features: NDArray[np.floating[Any]], residuals: Residuals) -> float:
    """The F test of adding the features to the formula."""
    gaps, basis = residuals.gaps / residuals.scale, residuals.basis
    new, sizes, _ = np.linalg.svd(features - basis @ (basis.T @ features), full_matrices=False)
    new = new[:, sizes > 1e-6]
    added, left = new.shape[1], residuals.freedom - new.shape[1]
    if not added or left < _LEAST_FREEDOM:
        return 1.0
    share = np.square(new.T @ gaps).sum() / (gaps @ gaps)
    return float(special.betaincc(added / 2, left / 2, min(share, 1.0)))


def _alike(first: Ints, second: Ints, residuals: Residuals) -> float:
    """The chance that paired rows would agree in their residuals as well as they do."""
    one, other = np.unique(np.sort([first, second], axis=0), axis=1)
    # Ranks keep a few large residuals from drowning the agreement of the rest.
    scores = special.ndtri((ranks(residuals.gaps) + 1) / 2)
    return float(special.ndtr(-(scores[one] @ scores[other]) / np.sqrt(len(one)) / (scores.var() or 1.0)))


def _farthest(residuals: Residuals) -> float:
    gaps = residuals.gaps / residuals.scale
    share = np.max(gaps**2 / np.maximum(1 - residuals.leverage, 1e-9)) / (gaps @ gaps)
    return float(len(gaps) * special.betaincc(0.5, (residuals.freedom - 1) / 2, min(share, 1.0)))
