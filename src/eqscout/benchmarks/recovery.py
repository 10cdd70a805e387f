"""Trials in which `fit` or `discover` has to recover a known law."""

import time
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import eqscout
from eqscout.api import Result
from eqscout.arrays import Floats
from eqscout.benchmarks.disguise import Disguise
from eqscout.benchmarks.judge import Judge, Verdict
from eqscout.benchmarks.laws import Law
from eqscout.benchmarks.records import Figures, Score, Settings
from eqscout.errors import EqscoutError
from eqscout.formula import Formula


def generators(name: str, seed: int, count: int) -> Sequence[np.random.Generator]:
    """Independent generators that depend on the problem and the seed, and not on what else is run."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())]).spawn(count)


def timed_fit(inputs: pd.DataFrame, target: Floats, settings: Settings, seed: int) -> tuple[Result, float]:
    """`fit` on one core, and the seconds that the whole call took."""
    table = inputs.assign(y=target)
    started = time.perf_counter()
    result = eqscout.fit(
        table,
        target="y",
        engine=settings.engine,
        operators=settings.operators,
        time_limit=settings.seconds,
        seed=seed,
        jobs=1,
    )
    return _finished(result), time.perf_counter() - started


def fit_law(law: Law, settings: Settings, seed: int) -> Score:
    assert settings.rows is not None
    for_rows, for_names, for_judge = generators(law.name, seed, 3)
    points, values = law.sample(settings.rows, for_rows)
    disguise = Disguise(law.box, for_names)
    result, seconds = timed_fit(disguise.hide_table(points), values, settings, seed)

    formula = disguise.reveal_formula(recommended(result))
    verdict = Judge(law, for_judge).verdict(formula)
    return _score(result, formula, verdict, seconds, {})


def discover_law(law: Law, settings: Settings, seed: int) -> Score:
    assert settings.strategy is not None
    assert settings.max_points is not None
    _, for_names, for_judge = generators(law.name, seed, 3)
    disguise = Disguise(law.box, for_names)
    ranges: dict[str, Any] = {
        name: (span.low, span.high, "log") if span.log else (span.low, span.high)
        for name, span in law.box.items()
    }

    def measure(**point: float) -> float:
        return float(law.formula.predict({name: [x] for name, x in disguise.reveal(point).items()})[0])

    started, core_started = time.perf_counter(), time.process_time()
    result = eqscout.discover(
        measure,
        disguise.hide(ranges),
        engine=settings.engine,
        strategy=settings.strategy,
        operators=settings.operators,
        max_points=settings.max_points,
        seed=seed,
        jobs=1,
    )
    seconds, core_seconds = time.perf_counter() - started, time.process_time() - core_started

    judge = Judge(law, for_judge)
    formula = disguise.reveal_formula(recommended(_finished(result)))
    rounds = ((entry.n_points, disguise.reveal_formula(entry.formula)) for entry in result.history)
    figures = {
        "points_to_find": judge.points_to_find(rounds),
        "points_to_confirm": len(result.points) if result.status == "confirmed" else None,
        "rounds": len(result.history),
        "core_seconds": core_seconds,
    }
    return _score(result, formula, judge.verdict(formula), seconds, figures)


def recommended(result: Result) -> Formula:
    if result.formula is None:
        raise EqscoutError(f"There is no formula. {result.reason}")
    return result.formula


def _finished(result: Result) -> Result:
    """A search that Ctrl-C cut short must not be scored."""
    if result.status == "interrupted":
        raise KeyboardInterrupt
    return result


def _score(result: Result, formula: Formula, verdict: Verdict, seconds: float, more: Figures) -> Score:
    figures = {
        "seconds": seconds,
        "error": verdict.error,
        "size": verdict.size,
        "size_limit": verdict.size_limit,
        "points": len(result.points),
        "status": result.status,
        "false_claim": verdict.is_false_claim(result.status),
        **more,
        "formula": str(formula),
    }
    return Score(verdict.recovered, verdict.word, figures)
