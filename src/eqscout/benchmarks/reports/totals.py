"""What the runs of a suite add up to. A count or a sum is the mean over the seeds."""

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, median
from typing import Any

from eqscout.benchmarks.gep_paper import GOAL
from eqscout.benchmarks.records import Figures, Run, Settings


def pass_totals(runs: Sequence[Run], settings: Settings, passed: str = "passed") -> Figures:
    return {
        "problems": len({run.case.name for run in runs}),
        passed: _per_seed(runs, (run.score.passed for run in runs)),
        "percent": 100 * fmean(run.score.passed for run in runs),
        "crashed": _per_seed(runs, (run.crashed for run in runs)),
    }


def law_totals(runs: Sequence[Run], settings: Settings) -> Figures:
    return {
        **_recovery_totals(runs, settings),
        **(_discover_totals(runs, settings) if settings.task == "discover" else {}),
        **(_noise_totals(runs) if _known(runs, "settled") else {}),
        **(_suspect_totals(runs) if settings.slip or settings.noise else {}),
    }


def _recovery_totals(runs: Sequence[Run], settings: Settings) -> Figures:
    confirmed, false = _known(runs, "status").count("confirmed"), sum(_known(runs, "false_claim"))
    return {
        **pass_totals(runs, settings, "recovered"),
        "too_long": _per_seed(runs, (run.score.verdict == "too long" for run in runs)),
        "confirmed": _per_seed(runs, [confirmed]),
        "false_claims": _per_seed(runs, [false]),
        "false_percent_of_confirmed": 100 * false / confirmed if confirmed else None,
        "mean_seconds": _if_any(fmean, _known(runs, "seconds")),
        "longest_seconds": _if_any(max, _known(runs, "seconds")),
    }


def _discover_totals(runs: Sequence[Run], settings: Settings) -> Figures:
    def points_to_find(run: Run) -> Any:
        """A miss costs the whole budget. Leaving it out would make missing a law look like a gain."""
        return run.score.figures.get("points_to_find") or settings.max_points

    rounds = sum(_known(runs, "rounds"))
    totals = {
        "found_in_some_round": _per_seed(runs, map(bool, _known(runs, "points_to_find"))),
        "median_points_to_find": median(map(points_to_find, runs)),
        "median_points_to_confirm": _if_any(median, _known(runs, "points_to_confirm")),
        "mean_points_to_confirm": _if_any(fmean, _known(runs, "points_to_confirm")),
        "core_seconds_a_round": sum(_known(runs, "core_seconds")) / rounds if rounds else None,
        "median_wait_seconds": _if_any(median, _known(runs, "wait_seconds")),
        "median_wait_core_seconds": _if_any(median, _known(runs, "wait_core_seconds")),
    }
    solved = [run for run in runs if run.case.paper_points is not None]
    if solved and not settings.noise:
        totals |= {
            "solved_by_the_paper": len({run.case.name for run in solved}),
            "of_those_found": _per_seed(solved, map(bool, _known(solved, "points_to_find"))),
            "our_points_to_find_those": _per_seed(solved, map(points_to_find, solved)),
            "paper_points_to_find_those": _per_seed(solved, (run.case.paper_points for run in solved)),
        }
    return totals


def _noise_totals(runs: Sequence[Run]) -> Figures:
    claims = [(run.score.figures.get("settled"), run.score.passed) for run in runs]
    # An infinite error is saved as null, and must still count in the median.
    errors = [run.score.figures.get("error_over_noise") for run in runs]
    constants, covered = sum(_known(runs, "constants")), sum(_known(runs, "constants_covered"))
    return {
        "median_error_over_noise": median(math.inf if error is None else error for error in errors),
        "within_the_noise": _per_seed(runs, (error is not None and error <= 1 for error in errors)),
        "settled": _per_seed(runs, _known(runs, "settled")),
        "settled_but_missed": _per_seed(runs, [claims.count((True, False))]),
        "unsettled_but_recovered": _per_seed(runs, [claims.count((False, True))]),
        "constants_covered_percent": 100 * covered / constants if constants else None,
        "law_covered_percent": _if_any(fmean, _known(runs, "law_covered_percent")),
        "measurements_covered_percent": _if_any(fmean, _known(runs, "measurements_covered_percent")),
    }


def _suspect_totals(runs: Sequence[Run]) -> Figures:
    reported = _known(runs, "slip_reported")
    return {
        **({"slips_reported": _per_seed(runs, reported)} if reported else {}),
        "false_suspects": _per_seed(runs, _known(runs, "false_suspects")),
    }


def gep_totals(runs: Sequence[Run], settings: Settings) -> Figures:
    fresh = _known(runs, "fresh_rmse")
    return {
        **pass_totals(runs, settings, "solved"),
        "percent_solved_on_fresh_points": 100 * sum(error < GOAL for error in fresh) / len(runs),
        "mean_core_seconds": _if_any(fmean, _known(runs, "core_seconds")),
    }


def speed_totals(runs: Sequence[Run], settings: Settings) -> Figures:
    names = dict.fromkeys(name for run in runs for name in run.score.figures)
    return {
        **pass_totals(runs, settings),
        **{f"median_{name}": median(_known(runs, name)) for name in names},
    }


def _per_seed(runs: Sequence[Run], values: Iterable[Any]) -> float:
    return float(sum(values)) / len({run.seed for run in runs})


def _known(runs: Sequence[Run], name: str) -> list[Any]:
    return [value for run in runs if (value := run.score.figures.get(name)) is not None]


def _if_any(statistic: Callable[[list[float]], float], values: list[float]) -> float | None:
    return statistic(values) if values else None
