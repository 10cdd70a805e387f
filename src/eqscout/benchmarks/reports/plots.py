"""The plots that any suite can have. Each draws on an empty figure, and names no problem."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eqscout.benchmarks.reports.results import Results, figure, or_infinite
from eqscout.benchmarks.reports.stackgp_tables import PAPER, peers_on

PUBLISHED_GREY = "0.6"
_EUREQA_POINTS = 300


def published_percents(results: Results) -> dict[str, float]:
    """How many of these problems others have found, if they are Feynman equations without noise."""
    cases = results.cases
    if not all(case.number for case in cases) or any(arm.noise != 0 for arm in results.arms):
        return {}
    return {
        PAPER: 100 * fmean(case.paper_points is not None for case in cases),
        "Eureqa": 100 * fmean(peers_on(case)["eureqa"] for case in cases),
        "AI Feynman": 100.0,
    }


def success(page: Figure, results: Results) -> None:
    ours = {
        results.label(arm): 100 * fmean(run.score.passed for run in results.runs(arm)) for arm in results.arms
    }
    theirs = {f"{name} (published)": percent for name, percent in published_percents(results).items()}
    percent_bars(page, ours | theirs, list(theirs))
    page.suptitle(
        f"{results.plan.name}: {len(results.cases)} of {len(results.plan.suite.cases())} problems",
        parse_math=False,
    )


def percent_bars(
    page: Figure,
    percents: Mapping[str, float],
    published: Sequence[str],
    errors: Sequence[float] | None = None,
) -> Axes:
    page.set_size_inches(7, 1.3 + 0.35 * len(percents))
    axes = page.subplots()
    colours = [PUBLISHED_GREY if name in published else "C0" for name in percents]
    bars = axes.barh(list(percents), list(percents.values()), color=colours, xerr=errors)
    axes.bar_label(bars, fmt="%.0f%%", padding=4)
    axes.set(xlim=(0, 110), xticks=range(0, 101, 20), xlabel="percent of runs that succeeded")
    axes.invert_yaxis()
    return axes


def points_to_find(page: Figure, results: Results) -> None:
    axes = page.subplots()
    for arm in results.arms:
        if arm.max_points is not None:
            points = [figure(run, "points_to_find") for run in results.runs(arm)]
            _share_below(axes, points, arm.max_points, label=results.label(arm))
    if percents := published_percents(results):
        paper = [or_infinite(case.paper_points) for case in results.cases]
        ai_feynman = [peers_on(case)["ai_feynman"] for case in results.cases]
        _share_below(axes, paper, 103, label=f"{PAPER} (published)", color="black", linestyle="--")
        _share_below(
            axes, ai_feynman, 1000, label="AI Feynman (published)", color=PUBLISHED_GREY, linestyle=":"
        )
        axes.plot(_EUREQA_POINTS, percents["Eureqa"], "D", color=PUBLISHED_GREY, label="Eureqa (published)")
    axes.set(xlabel="points", ylabel="percent of runs that have found the law")
    axes.set_xticks([tick for tick in (3, 5, 10, 20, 50, 100, 300, 1000) if tick <= axes.get_xlim()[1]])
    axes.set_xlim(left=2.5)
    _finish(axes, results)


def error_over_noise(page: Figure, results: Results) -> None:
    axes = page.subplots()
    for arm in results.arms:
        if arm.noise:
            errors = [max(figure(run, "error_over_noise"), 0.01) for run in results.runs(arm)]
            _share_below(axes, errors, 100, label=results.label(arm))
    axes.axvline(1, color=PUBLISHED_GREY, linewidth=1)
    axes.set(xlim=(0.01, 100), ylabel="percent of runs with no more than this")
    axes.set_xlabel("error on fresh points, over the noise")
    _finish(axes, results)


def _share_below(axes: Axes, values: Sequence[float], end: float, **style: str) -> None:
    reached = sorted(value for value in values if value <= end and math.isfinite(value))
    shares = 100 * np.arange(len(reached) + 1) / len(values)
    start = reached[0] if reached else min(end, 3)
    axes.step([start, *reached, end], [*shares, shares[-1]], where="post", **style)  # type: ignore[arg-type]
    axes.set_xscale("log")


def _finish(axes: Axes, results: Results) -> None:
    axes.set_title(results.plan.name, parse_math=False)
    axes.set_ylim(-2, 102)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)
    axes.grid(alpha=0.3)
    axes.legend()
