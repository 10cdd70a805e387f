"""The time until a known law is in hand, beside pyoperon's."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from statistics import median

import numpy as np
import pandas as pd

from eqscout.benchmarks.judge import Judge
from eqscout.benchmarks.laws import Law
from eqscout.benchmarks.pyoperon_watch import pyoperon_seconds
from eqscout.benchmarks.records import Figures, Run, Score, Settings
from eqscout.benchmarks.recovery import generators, recommended, timed_fit
from eqscout.benchmarks.reports.totals import pass_totals

TIMES_PYOPERON = 10


def race_to_the_law(law: Law, settings: Settings, seed: int) -> Score:
    """A run passes if we recover the law. The target is for the median over the suite."""
    assert settings.rows is not None
    assert settings.seconds is not None
    assert settings.operators is not None
    _warm_up(settings)
    for_rows, _, for_judge, _ = generators(law.name, seed, 4)
    rows, judge = law.sample(settings.rows, for_rows), Judge(law, for_judge)
    started = time.process_time()
    result, _ = timed_fit(*rows, settings, seed)
    seconds = time.process_time() - started
    verdict = judge.verdict(recommended(result))
    ours = seconds if verdict.recovered else None
    theirs = pyoperon_seconds(rows, (judge.points, judge.values), settings.operators, settings.seconds, seed)
    figures = {
        "core_seconds": ours,
        "pyoperon_core_seconds": theirs,
        "times_pyoperon": ours and theirs and theirs / ours,
    }
    return Score(verdict.recovered, verdict.word, figures)


def answer_totals(runs: Sequence[Run], settings: Settings) -> Figures:
    figures, seeds = [run.score.figures for run in runs], len({run.seed for run in runs})
    both = [each for each in figures if each.get("times_pyoperon")]
    return {
        **pass_totals(runs, settings, "recovered"),
        "matched_by_pyoperon": sum(bool(each.get("pyoperon_core_seconds")) for each in figures) / seeds,
        "solved_by_both": len(both) / seeds,
        "of_those_faster": sum(each["times_pyoperon"] > 1 for each in both) / seeds,
        **{f"median_{name}": median(each[name] for each in both) for name in (both[0] if both else ())},
        "target_times_pyoperon": TIMES_PYOPERON,
    }


@cache
def _warm_up(settings: Settings) -> None:
    """A short search of noise makes each side load all of its code."""
    assert settings.operators is not None
    generator = np.random.default_rng(0)
    noise = pd.DataFrame(generator.uniform(1, 2, (20, 2)), columns=["a", "b"]), generator.normal(size=20)
    timed_fit(*noise, replace(settings, seconds=0.5), 0)
    pyoperon_seconds(noise, noise, settings.operators, 0.05, 0)
