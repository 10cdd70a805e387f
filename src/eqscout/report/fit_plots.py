"""Plots of how a formula fits the measurements."""

import numpy as np
from matplotlib.axes import Axes

from eqscout.arrays import Floats
from eqscout.campaign.result import Result
from eqscout.report.canvas import BLUE, CROWD, GREY, Plot, dots, finish, frame, marks, new_axes
from eqscout.report.rows import Rows, wants_log
from eqscout.report.subject import Subject
from eqscout.search.estimate import Estimate
from eqscout.search.scatter import Noise

_CURVE_POINTS = 200
_LEAST_SHARE_OF_ERRORS = 1e-16
_OVERFITTED = 100
"""A formula that fits this many times closer than the recommended one may run off the plot."""


def size_against_error(result: Result, label: str) -> Plot:
    sizes = np.array([entry.size for entry in result.front], dtype=float)
    errors = np.array([entry.error for entry in result.front])
    figure, axes = new_axes("size of the formula", "RMS error")
    frame(axes, "x", sizes, log=False, whole=True)
    errors = frame_errors(axes, errors, least=(result.error or 0) / _OVERFITTED)
    axes.plot(sizes, errors, "o-", drawstyle="steps-post", color=GREY, ms=4, lw=1)
    chosen = np.array([entry.formula == result.formula for entry in result.front])
    axes.plot(sizes[chosen], errors[chosen], "o", color=BLUE, ms=8, label=label)
    finish(axes)
    return figure


def frame_errors(axes: Axes, errors: Floats, least: float = 0.0) -> Floats:
    """Frames them, and returns them as drawn: on a logarithmic axis, zero is put at rounding error."""
    positive = errors[(errors > 0) & np.isfinite(errors)]
    is_log = bool(positive.size and positive.max() > 10 * errors.min())
    if is_log:
        errors = np.where(errors == 0, min(positive.min(), _LEAST_SHARE_OF_ERRORS * positive.max()), errors)
    frame(
        axes,
        "y",
        np.maximum(errors, least) if is_log else np.append(errors, [0, 0 if positive.size else 1]),
        log=is_log,
    )
    return errors


def predicted_against_measured(subject: Subject) -> Plot:
    rows, target = subject.rows, subject.with_unit(subject.result.target)
    trusted = rows.trusted
    values = np.concatenate([rows.measured[trusted], rows.predicted[trusted]])
    is_log = wants_log(values)
    figure, axes = new_axes(f"predicted {target}", f"measured {target}")
    frame(axes, "x", np.append(values, rows.predicted[rows.suspect]), log=is_log)
    frame(axes, "y", np.append(values, rows.predicted[rows.suspect]), log=is_log)
    axes.plot(axes.get_xlim(), axes.get_xlim(), color=BLUE, lw=1)
    _draw_rows(axes, rows, rows.predicted, rows.measured)
    return figure


def residuals(subject: Subject, noise: Noise) -> Plot:
    """They are in a unit in which the noise is the same everywhere, so a pattern is the formula's fault."""
    rows, target = subject.rows, subject.with_unit(subject.result.target)
    if noise.share and noise.floor:
        label, unit, reach = "residual / noise", noise.at(rows.predicted), 2.0
    elif noise.share:
        label, unit, reach = "residual (%)", np.abs(rows.predicted) / 100, 200 * noise.share
    else:
        label, unit, reach = "residual", np.ones_like(rows.predicted), 2 * noise.floor
    gaps = (rows.measured - rows.predicted) / unit
    figure, axes = new_axes(f"predicted {target}", label)
    frame(axes, "x", rows.predicted[~rows.failed], log=wants_log(rows.predicted[rows.trusted]))
    extent = np.append(gaps[rows.trusted], reach)
    frame(axes, "y", np.append(extent, -extent), log=False)
    if 0 < reach < np.inf:
        axes.axhspan(-reach, reach, color=BLUE, alpha=0.1, lw=0)
    axes.axhline(0, color=BLUE, lw=1)
    _draw_rows(axes, rows, rows.predicted, gaps, 1 / unit)
    return figure


def along(subject: Subject, estimate: Estimate, name: str) -> Plot:
    """The formula along one variable, with the others held.

    Each row is moved to those settings, and keeps its residual in units of the noise.
    """
    rows = subject.rows
    values, held = rows.inputs[name], rows.central
    measured_at = values[~rows.failed]
    is_log = subject.is_log(name)
    spacing = np.geomspace if is_log else np.linspace
    grid = spacing(measured_at.min(), measured_at.max(), _CURVE_POINTS)
    curve = estimate.predict(_slice(held, name, grid))
    law = curve["prediction"].to_numpy()
    on_curve, noise = estimate.formula.predict(_slice(held, name, values)), estimate.noise
    stretch = np.nan_to_num(noise.at(on_curve) / noise.at(rows.predicted), nan=1.0, posinf=1.0)
    moved = on_curve + (rows.measured - rows.predicted) * stretch

    figure, axes = new_axes(subject.with_unit(name), subject.with_unit(subject.result.target))
    frame(axes, "x", measured_at, log=is_log)
    shown = _worth_showing(moved[rows.trusted], curve[["measurement_low", "measurement_high"]].to_numpy())
    is_tall = wants_log(moved[rows.trusted]) and not (law <= 0).any()
    frame(axes, "y", shown, log=is_tall)
    if estimate.noise.kind != "none":
        for prefix, alpha in (("measurement_", 0.1), ("", 0.25)):
            low, high = (np.clip(curve[prefix + end], *axes.get_ylim()) for end in ("low", "high"))
            axes.fill_between(grid, low, high, color=BLUE, alpha=alpha, lw=0)
    outside = curve["outside"].to_numpy()
    if outside.any():
        axes.plot(grid, law, color=BLUE, lw=1, ls=(0, (3, 2)))
    axes.plot(
        grid, np.where(outside, np.nan, law), color=BLUE, lw=1.4, zorder=3.5 if len(values) > CROWD else 2
    )
    _draw_rows(axes, rows, values, moved, stretch)
    return figure


def measurements(subject: Subject, name: str) -> Plot:
    """The target against one variable, for a result with no formula."""
    rows = subject.rows
    figure, axes = new_axes(subject.with_unit(name), subject.with_unit(subject.result.target))
    frame(axes, "x", rows.inputs[name], log=subject.is_log(name))
    frame(axes, "y", rows.measured, log=wants_log(rows.measured))
    _draw_rows(axes, rows, rows.inputs[name], rows.measured)
    return figure


def _draw_rows(axes: Axes, rows: Rows, across: Floats, up: Floats, stretch: Floats | float = 1.0) -> None:
    bars = None if rows.error_bars is None else (rows.error_bars * stretch)[rows.trusted]
    dots(axes, across[rows.trusted], up[rows.trusted], bars)
    marks(axes, across[rows.suspect], up[rows.suspect], "suspect")
    finish(axes)


def _slice(held: dict[str, float], name: str, values: Floats) -> dict[str, Floats]:
    return {other: np.full(len(values), value) for other, value in held.items()} | {name: values}


def _worth_showing(data: Floats, band: Floats) -> Floats:
    """The data, and as much of the band as does not dwarf it, which a pole would."""
    data = data[np.isfinite(data)]
    if not data.size:
        return data
    low, high = data.min(), data.max()
    least = low / 3 if wants_log(data) else low - (high - low) / 2
    return np.append(data, np.clip(band[np.isfinite(band)], least, high + (high - low) / 2))
