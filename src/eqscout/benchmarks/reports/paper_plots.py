"""The plots of the two papers' reproductions."""

import math
from itertools import zip_longest
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from eqscout.arrays import Floats
from eqscout.benchmarks.gep_paper import STRETCHES
from eqscout.benchmarks.records import Run
from eqscout.benchmarks.reports.gep_tables import columns, mean_success
from eqscout.benchmarks.reports.plots import percent_bars
from eqscout.benchmarks.reports.results import Results, or_infinite, published
from eqscout.benchmarks.reports.stackgp_tables import charged_points
from eqscout.design.strategies import STARTING_POINTS

_SHOWN_ERRORS = (1e-8, 1e2)


def gep_success(page: Figure, results: Results) -> None:
    means = {name: mean_success(list(cells.values())) for name, cells in columns(results).items()}
    theirs = [name for name in means if name.startswith("published ")]
    errors = [2 * (error or 0) for _, error in means.values()]
    axes = percent_bars(page, {name: mean for name, (mean, _) in means.items()}, theirs, errors)
    axes.set_xlabel("percent of runs with an RMSE below 0.01, \N{PLUS-MINUS SIGN} 2 standard errors")
    page.suptitle(f"SP-GEP's Table 1: {len(results.cases)} of 20 problems")


def diversity(page: Figure, results: Results) -> None:
    page.set_size_inches(7, 6.5)
    above, below = page.subplots(2, sharex=True, height_ratios=[2, 1])
    for arm in results.arms:
        if curves := [curve for run in results.runs(arm) if (curve := run.score.figures.get("diversity"))]:
            going = [[share for share in stretch if share is not None] for stretch in zip_longest(*curves)]
            ends = [min(end, arm.generations or end) for _, end in STRETCHES[: len(going)]]
            above.plot(ends, [100 * fmean(shares) for shares in going], label=results.label(arm))
            below.plot(ends, [100 * len(shares) / len(curves) for shares in going])
    above.set(xscale="log", ylim=(0, 102), title="Diversity, as the mean of the runs still going")
    above.set_ylabel("distinct fitness values, percent of the population")
    below.set(ylim=(0, 105), xlabel="generation", ylabel="percent of runs still going")
    below.xaxis.set_major_formatter("{x:,.0f}")
    if above.lines:
        above.legend()


def trials_of_table_3(page: Figure, results: Results) -> None:
    page.set_size_inches(max(6.5, 3 + 0.3 * len(results.cases) * len(results.arms)), 4.5)
    axes = page.subplots()
    width = 0.7 / len(results.arms)
    for order, arm in enumerate(results.arms):
        for place, case in enumerate(results.cases):
            centre = place - 0.35 + (order + 0.5) * width
            points = list(map(charged_points, results.trials(arm, case).values()))
            spread = np.linspace(-width / 3, width / 3, len(points) + 2)[1:-1]
            axes.plot(centre + spread, points, ".", color=f"C{order}", alpha=0.6)
            if theirs := published("stackgp-table-3")[str(case.number)].get(arm.strategy):
                shape = "_" if theirs < math.inf else "^"
                axes.plot(centre, min(theirs, 202), shape, color="black", markersize=10, markeredgewidth=1.5)
    axes.set_xticks(range(len(results.cases)), [str(case.number) for case in results.cases])
    axes.set(yscale="log", yticks=[3, 5, 10, 20, 50, 100, 200], xlim=(-0.6, len(results.cases) - 0.4))
    axes.set(xlabel="equation", ylabel="points to find (a miss is the budget + 1)")
    axes.set_title("StackGP's Table 3: each of our trials")
    axes.yaxis.set_major_formatter("{x:g}")
    median = Line2D([], [], color="black", label="published median")
    page.legend(handles=[*_arm_keys(results), median], loc="outside lower center", ncols=4)


def errors_by_round(page: Figure, results: Results) -> None:
    """A panel for each equation that took more than one round."""
    runs = [run for arm in results.arms for run in results.runs(arm)]
    longer = {run.case for run in runs if len(run.score.figures.get("test_errors", ())) > 1}
    cases = [case for case in results.cases if case in longer] or results.cases[:1]
    across = math.ceil(math.sqrt(len(cases)))
    down = math.ceil(len(cases) / across)
    page.set_size_inches(max(6.5, 2.1 * across), max(4, 1 + 1.6 * down))
    panels = page.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, case in zip(panels, cases, strict=False):
        for order, arm in enumerate(results.arms):
            if len(errors := _median_errors(list(results.trials(arm, case).values()))):
                axes.plot(
                    STARTING_POINTS + np.arange(len(errors)), errors, ".-", color=f"C{order}", markersize=3
                )
        axes.set_title(f"{case.number}: {case.name}", fontsize="medium")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    panels[0].set(yscale="log", ylim=(_SHOWN_ERRORS[0] / 5, _SHOWN_ERRORS[1] * 5), yticks=[1e-8, 1e-4, 1])
    for axes in panels[len(cases) :]:
        axes.remove()
    page.suptitle("Error on 100 test points, as the median of the trials")
    page.supxlabel("points", fontsize="medium")
    page.supylabel("RMS error over the law's spread", fontsize="medium")
    if len(results.arms) > 1:
        page.legend(handles=_arm_keys(results), loc="outside right center")


def _median_errors(runs: list[Run]) -> Floats:
    """By round. A trial that has ended keeps its last error."""
    rounds = (run.score.figures.get("test_errors", ()) for run in runs)
    curves = [[or_infinite(error) for _, error in errors] for errors in rounds if errors]
    longest = max(map(len, curves), default=0)
    padded = [np.pad(np.clip(curve, *_SHOWN_ERRORS), (0, longest - len(curve)), "edge") for curve in curves]
    return np.median(padded, axis=0) if padded else np.empty(0)


def _arm_keys(results: Results) -> list[Line2D]:
    return [
        Line2D([], [], color=f"C{order}", marker="o", linestyle="", label=f"ours: {results.label(arm)}")
        for order, arm in enumerate(results.arms)
    ]
