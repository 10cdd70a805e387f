"""Trials in which `fit` or `discover` has to recover a known law."""

import time
import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

import eqscout
from eqscout.api import Result
from eqscout.arrays import Floats
from eqscout.benchmarks.disguise import Disguise
from eqscout.benchmarks.experiment import Experiment
from eqscout.benchmarks.honesty import coverage_figures, noise_figures, suspect_figures
from eqscout.benchmarks.instrument import Instrument
from eqscout.benchmarks.judge import FRESH_POINTS, Judge, relative_error
from eqscout.benchmarks.laws import Law
from eqscout.benchmarks.records import Figures, Score, Settings
from eqscout.errors import EqscoutError
from eqscout.formula import Formula
from eqscout.search.knowledge import Knowledge

TEST_POINTS = 100


def generators(name: str, seed: int, count: int) -> Sequence[np.random.Generator]:
    """Independent generators that depend on the problem and the seed, and not on what else is run."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())]).spawn(count)


def timed_fit(
    inputs: pd.DataFrame, target: Floats, settings: Settings, seed: int, knowledge: Knowledge | None = None
) -> tuple[Result, float]:
    """`fit` on one core, and the seconds that the whole call took."""
    table = inputs.assign(y=target)
    started = time.perf_counter()
    result = eqscout.fit(
        table,
        target="y",
        engine=settings.engine,
        operators=settings.operators,
        knowledge=knowledge,
        time_limit=settings.seconds,
        seed=seed,
        jobs=1,
    )
    return _finished(result), time.perf_counter() - started


def find_law(law: Law, settings: Settings, seed: int) -> Score:
    return (_fit_law if settings.task == "fit" else _discover_law)(law, settings, seed)


def _fit_law(law: Law, settings: Settings, seed: int) -> Score:
    assert settings.rows is not None
    for_rows, for_names, for_judge, for_noise = generators(law.name, seed, 4)
    points, clean = law.sample(settings.rows, for_rows)
    instrument = Instrument(law, settings, clean, for_noise)
    disguise = Disguise(law.box, for_names)
    known = Knowledge(units={**disguise.hide(law.units), "y": law.unit}) if settings.units else None
    result, seconds = timed_fit(disguise.hide_table(points), instrument.read(points), settings, seed, known)
    return _score(result, disguise, instrument, Judge(law, for_judge, instrument), {"seconds": seconds})


def _discover_law(law: Law, settings: Settings, seed: int) -> Score:
    for_rows, for_names, for_judge, for_noise = generators(law.name, seed, 4)
    instrument = Instrument(law, settings, law.sample(FRESH_POINTS, for_rows)[1], for_noise)
    disguise = Disguise(law.box, for_names)
    if settings.stop == "recovered":
        return _discover_as_in_paper(instrument, disguise, Judge(law, for_judge, instrument), settings, seed)
    experiment = Experiment(instrument, disguise, settings, seed)
    result = _finished(experiment.run())
    costs = experiment.costs()

    judge = Judge(law, for_judge, instrument)
    stopped_itself = result.status == "confirmed" and settings.stop != "never"
    figures = {
        **costs,
        "points_to_find": judge.points_to_find(_rounds(result, disguise)),
        "points_to_confirm": len(result.points) if stopped_itself else None,
        "rounds": len(result.history),
    }
    return _score(result, disguise, instrument, judge, figures)


def _discover_as_in_paper(
    instrument: Instrument, disguise: Disguise, judge: Judge, settings: Settings, seed: int
) -> Score:
    def is_final(result: Result) -> bool:
        verdict = judge.verdict(disguise.reveal_formula(recommended(result)))
        # A formula that is exact but too long is not searched against once it is confirmed.
        return verdict.recovered or (verdict.matches and result.status == "confirmed")

    experiment = Experiment(instrument, disguise, settings, seed)
    result = _finished(experiment.run_until(is_final))
    costs, rounds = experiment.costs(), _rounds(result, disguise)
    test_points, test_values = judge.points[:TEST_POINTS], judge.values[:TEST_POINTS]
    figures = {
        **costs,
        "points_to_find": judge.points_to_find(rounds[-1:]),
        "rounds": len(rounds),
        "test_errors": [
            [points, relative_error(formula.predict(test_points), test_values)] for points, formula in rounds
        ],
    }
    return _score(result, disguise, instrument, judge, figures)


def _rounds(result: Result, disguise: Disguise) -> list[tuple[int, Formula]]:
    return [(entry.n_points, disguise.reveal_formula(entry.formula)) for entry in result.history]


def recommended(result: Result) -> Formula:
    if result.formula is None:
        raise EqscoutError(f"There is no formula. {result.reason}")
    return result.formula


def _finished(result: Result) -> Result:
    """A search that Ctrl-C cut short must not be scored."""
    if result.status == "interrupted":
        raise KeyboardInterrupt
    return result


def _score(result: Result, disguise: Disguise, instrument: Instrument, judge: Judge, more: Figures) -> Score:
    formula = disguise.reveal_formula(recommended(result))
    verdict = judge.verdict(formula)
    figures = {
        **more,
        "error": verdict.error,
        "size": verdict.size,
        "size_limit": verdict.size_limit,
        "points": len(result.points),
        "status": result.status,
        "false_claim": verdict.is_false_claim(result.status),
        **suspect_figures(result, instrument),
        **(noise_figures(result, verdict) if instrument.noisy else {}),
    }
    if instrument.noisy and verdict.recovered:
        fresh = disguise.hide_table(judge.points)
        figures |= coverage_figures(result, verdict, fresh, judge.values, instrument.blurred(judge.values))
    figures |= {"reason": result.reason, "formula": str(formula)}
    return Score(verdict.recovered, verdict.word, figures)
