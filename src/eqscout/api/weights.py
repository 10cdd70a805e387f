"""Weights for the rows of a table: how much each counts, which is not how well it was measured."""

import reprlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eqscout.arrays import Floats, Ints
from eqscout.errors import InputError
from eqscout.search.problem import Problem


def checked_weights(weights: ArrayLike, rows: "pd.Index[Any]") -> Floats:
    try:
        values = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"weights must be numbers or a column's name, not {reprlib.repr(weights)}."
        ) from None
    if values.shape != (len(rows),):
        raise InputError(
            f"weights needs a number for each of {len(rows):,} rows, not the shape {values.shape}."
        )
    for row in np.flatnonzero(~(np.isfinite(values) & (values >= 0)))[:1]:
        raise InputError(f"The weight of row {rows[row]} is {values[row]}. It must be finite, and 0 or more.")
    if not values.any():
        raise InputError("All the weights are zero, so no row is left to fit.")
    return values


def merged_rows(problem: Problem) -> tuple[Problem, Ints]:
    """Equal rows as one, sorted, and where each row went.

    A search then cannot tell a weight of 2 from a row given twice, nor one order of the rows from another.
    """
    assert problem.weights is not None
    bars = () if problem.error_bars is None else (problem.error_bars,)
    table = np.column_stack([problem.inputs, problem.target, *bars])
    order = np.lexsort(table.T)
    is_new = np.r_[True, (np.diff(table[order], axis=0) != 0).any(axis=1)]
    places = np.empty(problem.rows, np.int64)
    places[order] = np.cumsum(is_new) - 1
    weights = np.asarray(np.bincount(places, problem.weights), dtype=np.float64)
    return replace(problem.take(order[is_new]), weights=weights if np.ptp(weights) else None), places
