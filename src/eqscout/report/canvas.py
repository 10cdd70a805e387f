"""What all the plots share: their look, their axes and their export. None of it touches pyplot."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from eqscout.arrays import Floats
from eqscout.report.wording import number, printable

INK, GREY, BLUE, RED, AMBER = "#1f2933", "#7b8794", "#1d63a8", "#c2362b", "#b46a00"
CROWD = 150
"""More points than this are drawn small, and as pixels."""

_STYLE = {
    "axes.edgecolor": "#9aa5b1",
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.edgecolor": "none",
    "legend.facecolor": "#f1f3f6",
    "svg.fonttype": "none",
    "svg.hashsalt": "eqscout",
    "text.color": INK,
    "text.parse_math": False,
}
_INCHES = (3.5, 2.75)
_LONGEST_LABEL = 36
_TICK_ROOM = 40
"""How many characters of tick labels fit side by side."""


class Plot(Figure):
    """A Matplotlib figure that a notebook shows even if pyplot has never been used."""

    def _repr_svg_(self) -> str:
        stream = io.StringIO()
        with styled():
            self.savefig(
                stream, format="svg", dpi=150, metadata={"Date": None, "Creator": None, "Type": None}
            )
        svg = stream.getvalue()
        return svg[svg.index("<svg") :]


@contextmanager
def styled() -> Iterator[None]:
    """Our look, whatever the user's settings. Text is left to the browser, whose fonts have more glyphs."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(across: str, up: str) -> tuple[Plot, Axes]:
    figure = Plot(figsize=_INCHES)
    axes = figure.add_axes((0.2, 0.17, 0.75, 0.72))
    axes.tick_params(color="#9aa5b1", labelcolor="#52606d", labelsize=8, length=3)
    axes.set_xlabel(_label(across))
    axes.set_ylabel(_label(up))
    return figure, axes


def finish(axes: Axes) -> None:
    """Add a key if one is needed, and make room for the tick labels without a slow layout pass."""
    if len(labels := axes.get_legend_handles_labels()[1]) > 0:
        spacing = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 1.0, "borderaxespad": 0.1}
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1.025), ncols=len(labels), **spacing)
    ticks = axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))
    left = min(0.4, max(0.17, 0.095 + 0.0205 * max(map(len, ticks), default=0)))
    axes.set_position((left, 0.17, 0.95 - left, 0.72))


def frame(axes: Axes, side: Literal["x", "y"], values: Floats, *, log: bool, whole: bool = False) -> None:
    """Give an axis the scale, limits and ticks for these values."""
    shown = values[np.isfinite(values) & ((values > 0) | (not log))]
    log = log and bool(shown.size)
    straight = np.log10(shown) if log else shown
    low, high = (float(straight.min()), float(straight.max())) if shown.size else (0.0, 0.0)
    size = max(abs(low), abs(high))
    margin = 0.06 * (high - low) if high - low > 1e-12 * size else 1.0 if whole or log else 0.1 * size or 1.0
    low, high = low - margin, high + margin
    if log:
        low, high = 10 ** max(low, -307), 10 ** min(high, 308)
    axes.set(**{f"{side}scale": "log" if log else "linear"}, **{f"{side}lim": (low, high)})
    for count in (6, 5, 4, 3, 2):
        ticks = _ticks(low, high, count, log, whole)
        digits = _digits(ticks)
        if (
            side == "y"
            or len(ticks) * max((len(number(t, digits)) + 1 for t in ticks), default=0) <= _TICK_ROOM
        ):
            break
    axis = axes.xaxis if side == "x" else axes.yaxis
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda tick, _: number(tick, digits)))


def dots(axes: Axes, across: Floats, up: Floats, bars: Floats | None = None) -> None:
    is_crowd = len(across) > CROWD
    if bars is not None and not is_crowd:
        axes.vlines(across, up - bars, up + bars, color=GREY, lw=0.8)
    look: dict[str, Any] = {"ms": 2.4, "alpha": 0.35} if is_crowd else {"ms": 4.2, "alpha": 0.8}
    axes.plot(across, up, "o", color=INK, mew=0, rasterized=is_crowd, zorder=3, **look)


def marks(axes: Axes, across: Floats, up: Floats, kind: Literal["suspect", "failed", "next", "best"]) -> None:
    """Points of a special kind. Those beyond the axes are pinned to the edge, as arrowheads."""
    marker, colour = {
        "suspect": ("o", RED),
        "failed": ("x", RED),
        "next": ("D", AMBER),
        "best": ("*", AMBER),
    }[kind]
    low, high = axes.get_ylim()
    across = np.clip(across, *axes.get_xlim())
    size, label = 10 if kind == "best" else 5.5, kind
    for shape, chosen in ((marker, (low <= up) & (up <= high)), ("^", up > high), ("v", up < low)):
        if chosen.any():
            look: dict[str, Any] = {"ms": size, "mew": 1.2, "mfc": "none", "clip_on": False, "zorder": 4}
            axes.plot(
                across[chosen], np.clip(up[chosen], low, high), shape, color=colour, label=label, **look
            )
            label = ""  # type: ignore[assignment]


def _ticks(low: float, high: float, count: int, log: bool, whole: bool) -> list[float]:
    locator: LogLocator | MaxNLocator = MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
    if log and (decades := math.log10(high) - math.log10(low)) > 0.9:
        subs = (1,) if decades > 2.6 else (1, 3) if decades > 1.8 or count < 6 else (1, 2, 5)
        locator = LogLocator(subs=subs, numticks=count + 1)
    return [float(tick) for tick in locator.tick_values(low, high) if low <= tick <= high]


def _digits(ticks: list[float]) -> int:
    """Enough to tell neighbours apart, even far from zero."""
    steps = [max(abs(a), abs(b)) / (b - a) for a, b in pairwise(ticks)]
    return 3 + max(0, math.floor(math.log10(max(steps, default=1))))


def _label(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 13]}…{text[-12:]}"
