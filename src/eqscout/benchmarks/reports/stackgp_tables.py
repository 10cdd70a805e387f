"""Tables 2 to 5 of the StackGP paper, ours beside theirs."""

import math
from collections import Counter
from dataclasses import replace
from statistics import fmean, median
from typing import Any

from eqscout.benchmarks.records import Case, Run, Settings
from eqscout.benchmarks.reports.results import Results, Table, figure, or_infinite, published
from eqscout.benchmarks.reports.significance import adjusted, paired_p, tally
from eqscout.design.strategies import STARTING_POINTS

PAPER = "StackGP paper"
_KINDS = (
    "from the 3 starting points",
    "fewer points than AI Feynman",
    "more points than AI Feynman",
    "as many points as AI Feynman",
    "not found",
)


def median_points(results: Results, arm: Settings, case: Case) -> float | None:
    """The paper's figure for an equation. It is infinite unless most trials found the law."""
    points = [figure(run, "points_to_find") for run in results.trials(arm, case).values()]
    return median(points) if points else None


def peers_on(case: Case) -> dict[str, Any]:
    return dict(published("stackgp-tables-4-5")[str(case.number)])


def tables_2_4_5(results: Results) -> list[Table]:
    cases = results.cases
    points = {
        results.label(arm): [median_points(results, arm, case) for case in cases] for arm in results.arms
    }
    points[PAPER] = [or_infinite(case.paper_points) for case in cases]
    peers = list(map(peers_on, cases))

    rows = [
        [case.number, case.name, *map(_points, ours), peer["ai_feynman"], "yes" if peer["eureqa"] else "no"]
        for case, peer, *ours in zip(cases, peers, *points.values(), strict=True)
    ]
    kinds = [
        Counter(_kind(n, peer["ai_feynman"]) for n, peer in zip(column, peers, strict=True) if n is not None)
        for column in points.values()
    ]
    found = [counts.total() - counts[_KINDS[-1]] for counts in kinds]
    summary = [[kind, *(counts[kind] for counts in kinds), None, None] for kind in _KINDS]
    summary.append(["found", *found, len(cases), sum(peer["eureqa"] for peer in peers)])
    header = [*points, "AI Feynman", "Eureqa"]
    note = "The paper's column is counted from its Tables 4 and 5. Its own Table 2 reads 37, 16, 18, 1, 28."
    return [
        Table("tables-4-5", "Tables 4 and 5: median points to find", ["number", "equation", *header], rows),
        Table("table-2", "Table 2: how many equations were found", ["kind", *header], summary, [note]),
        _errors_by_round(results),
    ]


def table_3(results: Results) -> list[Table]:
    cases, arms = results.cases, results.arms
    columns: dict[str, list[Any]] = {
        f"ours: {results.label(arm)}": [_points(median_points(results, arm, case)) for case in cases]
        for arm in arms
    }
    notes = []
    for arm in arms:
        control = replace(arm, strategy="random")
        if arm != control and control in arms:
            gains = [[_gain(*pair) for pair in results.pairs(arm, control, case)] for case in cases]
            columns[f"p ({results.label(arm)})"] = adjusted(list(map(paired_p, gains)))
            notes.append(
                _overall(f"Ours, {results.label(arm)!r} against 'random'", [fmean(g) for g in gains if g])
            )
    theirs = [published("stackgp-table-3")[str(case.number)] for case in cases]
    columns["published active"] = [row["paper"] for row in theirs]
    columns["published random"] = [
        row["random"] if row["random"] < math.inf else "over 202" for row in theirs
    ]
    notes.append(
        _overall("The published medians", [math.log(row["random"] / row["paper"]) for row in theirs])
    )
    rows = [[case.number, case.name, *cells] for case, *cells in zip(cases, *columns.values(), strict=True)]
    title = "Table 3: median points to find, with chosen and with random points"
    return [Table("table-3", title, ["number", "equation", *columns], rows, notes), _errors_by_round(results)]


def charged_points(run: Run) -> float:
    """A miss counts as one point more than the budget."""
    assert run.settings.max_points is not None
    return min(figure(run, "points_to_find"), run.settings.max_points + 1)


def _gain(chosen: Run, random: Run) -> float:
    return math.log(charged_points(random) / charged_points(chosen))


def _overall(subject: str, gains: list[float]) -> str:
    return f"{subject}, over the equations: same/better/worse {tally(gains)}, p = {paired_p(gains):.2g}."


def _kind(points: float, ai_feynman: int) -> str:
    trivial, fewer, more, equal, missed = _KINDS
    if points in (STARTING_POINTS, math.inf):
        return trivial if points == STARTING_POINTS else missed
    return fewer if points < ai_feynman else more if points > ai_feynman else equal


def _points(points: float | None) -> float | str | None:
    return "not found" if points == math.inf else points


def _errors_by_round(results: Results) -> Table:
    rows = [
        [run.case.number, run.case.name, results.label(arm), run.seed, points, error]
        for arm in results.arms
        for run in results.runs(arm)
        for points, error in run.score.figures.get("test_errors", ())
    ]
    header = ["number", "equation", "method", "seed", "points", "error"]
    return Table("errors-by-round", "Error on 100 test points", header, rows, printed=False)
