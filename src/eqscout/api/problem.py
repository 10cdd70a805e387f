"""From the chosen columns of a table to the problem that is searched."""

from typing import Literal

import numpy as np

from eqscout.api.columns import Selection
from eqscout.arrays import Floats, Ints
from eqscout.campaign.settings import Settings
from eqscout.search.problem import Problem, spaced_rows
from eqscout.search.sizing import affordable_rows, sample_size
from eqscout.search.units.declared import Units

_COPIED_ROWS = 4096


def problem_of(
    selection: Selection, settings: Settings, seconds: float | None
) -> tuple[Ints | None, Problem]:
    """Of the rows that have weight, those that there is time for. Unless that is all, their places too."""
    points, names, weights, bars = selection.points, selection.names, selection.weights, selection.error_bars
    count = len(points) if weights is None else int(np.count_nonzero(weights))
    most = count if seconds is None else affordable_rows(len(names), seconds)
    places = spaced_rows(count, most) if most < count else None
    rows: Ints | slice = slice(None) if places is None else places
    if count < len(points):
        rows = np.flatnonzero(np.asarray(weights))[rows]
    target, fitted_rows = points[selection.target].to_numpy()[rows], sample_size(len(names), seconds)
    columns = [points[name].to_numpy() for name in names]
    # A long table is swept column by column.
    inputs = _stacked(columns, np.arange(len(points))[rows], "F" if len(target) > fitted_rows else "C")
    return places, Problem(
        names,
        inputs,
        np.ascontiguousarray(target),
        settings.operators,
        None if bars is None else bars[rows],
        knowledge=settings.knowledge,
        weights=None if weights is None else weights[rows],
        units=Units.of(settings.knowledge.units, names, selection.target),
        fitted_rows=fitted_rows,
    )


def _stacked(columns: list[Floats], rows: Ints, order: Literal["C", "F"]) -> Floats:
    """A few rows at a time, which is quick however the columns lie in memory."""
    inputs = np.empty((len(rows), len(columns)), order=order)
    for span in (slice(start, start + _COPIED_ROWS) for start in range(0, len(rows), _COPIED_ROWS)):
        for place, column in enumerate(columns):
            inputs[span, place] = column[rows[span]]
    return inputs
