"""Table 1 of the SP-GEP paper, ours beside theirs, and what space partition changes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from eqscout.benchmarks.gep_paper import STRETCHES
from eqscout.benchmarks.records import Case, Run, Settings
from eqscout.benchmarks.reports.results import Results, Table, figure, published
from eqscout.benchmarks.reports.significance import LEVEL, adjusted, paired_p, tally

PAPER_RUNS = 10
_PRINTED_DECIMALS = 4


class Cell(NamedTuple):
    percent: float
    rmse: float
    runs: int


def our_cell(runs: Sequence[Run]) -> Cell:
    errors = [figure(run, "rmse") for run in runs]
    return Cell(100 * fmean(run.score.passed for run in runs), fmean(errors), len(runs))


def columns(results: Results) -> dict[str, dict[Case, Cell]]:
    """Each of our arms, followed by the paper's figures for its engine."""
    found = {}
    for arm in results.arms:
        label = results.label(arm) if len(results.plan.arms) > 1 else arm.engine
        trials = {case: list(results.trials(arm, case).values()) for case in results.cases}
        found[label] = {case: our_cell(runs) for case, runs in trials.items() if runs}
        if theirs := {case: cell for case in found[label] if (cell := _paper_cell(arm, case))}:
            found[f"published {arm.engine}"] = theirs
    return found


def mean_success(cells: Sequence[Cell]) -> tuple[float, float | None]:
    """The mean over the problems, and its standard error if each has several runs."""
    mean = fmean(cell.percent for cell in cells)
    if min(cell.runs for cell in cells) < 2:
        return mean, None
    variance = sum(cell.percent * (100 - cell.percent) / (cell.runs - 1) for cell in cells)
    return mean, math.sqrt(variance) / len(cells)


def tables(results: Results) -> list[Table]:
    cells = columns(results)

    def rows(value: Callable[[Cell], float]) -> list[list[Any]]:
        return [
            [case.name, *(value(column[case]) if case in column else None for column in cells.values())]
            for case in results.cases
        ]

    means, errors = zip(*(mean_success(list(column.values())) for column in cells.values()), strict=True)
    success = [*rows(lambda cell: cell.percent), ["mean", *means], ["standard error", *errors]]
    header = ["problem", *cells]
    return [
        Table("success", "Table 1: percent of runs with an RMSE below 0.01", header, success),
        Table("rmse", "Table 1: mean RMSE", header, rows(lambda cell: cell.rmse)),
        _comparison(results),
    ]


def _paper_cell(arm: Settings, case: Case) -> Cell | None:
    printed = published("sp-gep")[case.name].get(arm.engine)
    return printed and Cell(printed[0], printed[1], PAPER_RUNS)


def _comparison(results: Results) -> Table:
    rows = []
    for plain, partitioned in permutations(results.arms, 2):
        if partitioned != replace(plain, engine=f"sp-{plain.engine}", selection=partitioned.selection):
            continue
        if pairs := {
            case: runs for case in results.cases if (runs := results.pairs(plain, partitioned, case))
        }:
            title = f"[{results.label(partitioned)}] against [{results.label(plain)}]"
            rows += [[title, *row] for row in _compared(plain, partitioned, pairs)]
    header = ["comparison", "measure", "same/better/worse", "significant", "p", "published", "its p"]
    notes = [
        "Problems are counted by their mean. Under 'significant', one is the same unless its runs differ.",
        "p is for all problems together. The last two columns are our count and test on the paper's rows.",
    ]
    return Table("comparison", "What space partition changes", header, rows, notes)


def _compared(
    plain: Settings, partitioned: Settings, pairs: dict[Case, list[tuple[Run, Run]]]
) -> list[list[Any]]:
    """A row for each measure. A gain is positive where space partition is better."""
    ours = [tuple(map(our_cell, zip(*runs, strict=True))) for runs in pairs.values()]
    theirs = [(_paper_cell(plain, case), _paper_cell(partitioned, case)) for case in pairs]
    rows = []
    for name, gain in (("success", _success_gain), ("RMSE", _rmse_gain)):
        by_run = [[gain(our_cell([a]), our_cell([b])) for a, b in runs] for runs in pairs.values()]
        paper = [gain(a, b) for a, b in theirs if a and b]
        rows.append([name, *_judged([gain(*cells) for cells in ours], by_run), tally(paper), paired_p(paper)])
    by_run = [[_diversity_gain(*pair) for pair in runs] for runs in pairs.values()]
    return [*rows, ["diversity", *_judged(list(map(fmean, by_run)), by_run), None, None]]


def _judged(by_problem: Sequence[float], by_run: Sequence[Sequence[float]]) -> list[Any]:
    p_values = adjusted([paired_p(gains) for gains in by_run])
    # A mean can point one way while nearly all the runs point the other, and the test is about the runs.
    clear = (float(np.sign(gains).sum()) * (p < LEVEL) for gains, p in zip(by_run, p_values, strict=True))
    return [tally(by_problem), tally(clear), paired_p(by_problem)]


def _success_gain(plain: Cell, partitioned: Cell) -> float:
    return round(partitioned.percent - plain.percent, 6)


def _rmse_gain(plain: Cell, partitioned: Cell) -> float:
    """The log of the ratio, so that problems of any scale weigh alike, to the paper's four decimals."""
    before, after = (
        round(cell.rmse, _PRINTED_DECIMALS) + 10**-_PRINTED_DECIMALS for cell in (plain, partitioned)
    )
    return 0.0 if before == after else math.log(before) - math.log(after)


def _diversity_gain(plain: Run, partitioned: Run) -> float:
    """Over the generations that both runs lasted."""
    before, after = (run.score.figures.get("diversity", []) for run in (plain, partitioned))
    gains = [b - a for a, b in zip(before, after, strict=False)]
    lengths = [end - start for start, end in STRETCHES[: len(gains)]]
    return fmean(gains, lengths) if gains else 0.0
