"""Plots of how a campaign went."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from eqscout.arrays import Floats
from eqscout.report.canvas import BLUE, GREY, Plot, dots, finish, frame, marks, new_axes
from eqscout.report.fit_plots import frame_errors
from eqscout.report.subject import Subject
from eqscout.search.noise import root_mean_square

_MOST_NUMBERED = 40
_ROOM_FOR_A_NUMBER = (0.075, 0.06)
"""As shares of the plot's width and height."""


def error_by_round(subject: Subject) -> Plot:
    """A formula always fits the few points that it was found from, so it is also tried on the later ones."""
    history, rows = subject.result.history, subject.rows
    table = {name: values[rows.trusted] for name, values in rows.inputs.items()}
    later = [root_mean_square(past.formula.predict(table) - rows.measured[rows.trusted]) for past in history]
    counts = np.array([past.n_points for past in history], dtype=float)
    figure, axes = new_axes("measurements in hand", "RMS error")
    frame(axes, "x", counts, log=False, whole=True)
    then, now = frame_errors(axes, np.array([[past.error for past in history], later]))
    size = 3.5 if len(history) <= _MOST_NUMBERED else 0
    axes.plot(counts, then, "o-", color=GREY, ms=size, lw=0.8, mfc="white", label="on those in hand")
    axes.plot(counts, now, "o-", color=BLUE, ms=size, lw=1.3, label="on all of them")
    finish(axes)
    return figure


def placement(subject: Subject, across: str, up: str) -> Plot:
    figure, axes = new_axes(subject.with_unit(across), subject.with_unit(up))
    _frame_variable(axes, "x", subject, across)
    _frame_variable(axes, "y", subject, up)
    x, y = subject.rows.inputs[across], subject.rows.inputs[up]
    _draw_runs(axes, subject, x, y)
    _number(axes, x, y, subject.labels(subject.rows.places[:_MOST_NUMBERED]))
    best = [subject.recommendation.point] if subject.recommendation else []
    marks(axes, _column(subject.next_points, across), _column(subject.next_points, up), "next")
    marks(axes, _column(best, across), _column(best, up), "best")
    finish(axes)
    return figure


def order(subject: Subject, name: str) -> Plot:
    taken = (subject.rows.places + 1).astype(float)
    coming = np.arange(1, len(subject.next_points) + 1, dtype=float) + len(subject.result.points)
    figure, axes = new_axes("order of measurement", subject.with_unit(name))
    frame(axes, "x", np.append(taken, coming), log=False, whole=True)
    _frame_variable(axes, "y", subject, name)
    _draw_runs(axes, subject, taken, subject.rows.inputs[name])
    marks(axes, coming, _column(subject.next_points, name), "next")
    finish(axes)
    return figure


def _frame_variable(axes: Axes, side: Literal["x", "y"], subject: Subject, name: str) -> None:
    values = [subject.rows.inputs[name], subject.declared_ends(name), _column(subject.next_points, name)]
    frame(axes, side, np.concatenate(values), log=subject.is_log(name))


def _draw_runs(axes: Axes, subject: Subject, across: Floats, up: Floats) -> None:
    rows = subject.rows
    dots(axes, across[rows.trusted], up[rows.trusted])
    marks(axes, across[rows.suspect], up[rows.suspect], "suspect")
    marks(axes, across[rows.failed], up[rows.failed], "failed")


def _number(axes: Axes, across: Floats, up: Floats, labels: Sequence[str]) -> None:
    """Where two numbers would collide, the earlier point keeps its own."""
    taken = np.empty((0, 2))
    for x, y, label in zip(across, up, labels, strict=False):
        place = (axes.transScale + axes.transLimits).transform((x, y))
        if np.isfinite(place).all() and not (np.abs(taken - place) < _ROOM_FOR_A_NUMBER).all(axis=1).any():
            taken = np.vstack([taken, place])
            axes.annotate(label, (x, y), xytext=(3, 2), textcoords="offset points", size=7, color=BLUE)


def _column(points: Sequence[Mapping[str, float]], name: str) -> Floats:
    return np.array([point.get(name, np.nan) for point in points], dtype=float)
