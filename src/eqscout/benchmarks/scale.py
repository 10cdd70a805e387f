"""Time, memory and the answer, from 3 rows to 5 million and from 1 column to 100, by every way in."""

import os
import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np

from eqscout.benchmarks import scale_work as ways
from eqscout.benchmarks.durability import timed_command
from eqscout.benchmarks.instrument import Instrument
from eqscout.benchmarks.judge import Judge
from eqscout.benchmarks.laws import Law, Range
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.benchmarks.scale_work import BOX, Timed, Work
from eqscout.campaign.saving import load
from eqscout.formula import Formula
from eqscout.search.patches import inside

Way: TypeAlias = Callable[[Work, int], Timed]
Check: TypeAlias = Callable[[Work, dict[str, Any]], str | None]
"""Says what is wrong with an answer."""

BASE_MEGABYTES, TIMES_THE_TABLE = 400, 3
MILLION = 1_000_000

_LINE = "2.9*x0"
_SATURATION = "3.4*x0/(1.9 + x0)"
_PRODUCT = "1.3*x0*x2**2/x1"
_FOUR = "1.83*x0*x1/(x2 + 0.47*x3**2)"
_DECAY = "2.6*x0*exp(-0.38*x1/x2) + 0.71*x3"
# On a million rows, these show in about 100, 40, 100 and 230.
_PEAK = "1.7*x0*x1 + 5.2*exp(-((x0 - 3.31)/0.00007)**2)"
_RESONANCE = "2.4*x0*x2*(1 + 0.1/(1 + ((x1 - 1.87)/0.00003)**2))"
_CORNER = "1.7*x0*x1*(1 + 0.4*step(x0 - 4.96)*step(1.04 - x2))"
_FAINT_CORNER = "1.7*x0*x1*(1 + 0.015*step(1.06 - x1)*step(x3 - 4.94))"
_MOST_STANDARD_ERRORS = 4
_SIDE = re.compile(r"(x\d+) from ([\d.]+) to ([\d.]+)")
_BOX_MARGIN = 0.5


def scale_cases() -> list[Case]:
    noisy = Work(_FOUR, MILLION, 4, 0.02)
    small = Work(_DECAY, 24, 4, 0.02)
    plan: list[tuple[str, Way, Work, float | None, Check]] = [
        ("fit", ways.fitting, Work(_LINE, 3, 1), 1, _unrecovered),
        ("fit", ways.fitting, Work(_PRODUCT, 40, 100), 5, _unrecovered),
        ("fit", ways.fitting, Work(_FOUR, 1000, 100, 0.02), 15, _unrecovered),
        ("fit", ways.fitting, Work(_DECAY, 10_000, 4, 0.02), 15, _unrecovered),
        ("fit", ways.fitting, Work(_DECAY, 100_000, 30), 15, _unrecovered),
        ("fit", ways.fitting, noisy, 15, _unrecovered),
        ("fit", ways.fitting, Work(_DECAY, MILLION, 4), 15, _unrecovered),
        ("fit", ways.fitting, Work(_PRODUCT, MILLION, 100, 0.02), 30, _unrecovered),
        ("fit", ways.fitting, Work(_SATURATION, 5 * MILLION, 1), 15, _unrecovered),
        ("fit", ways.fitting, replace(noisy, rows=5 * MILLION), 30, _unrecovered),
        ("peak", ways.fitting, Work(_PEAK, MILLION, 4), 20, _lost),
        ("resonance", ways.fitting, Work(_RESONANCE, MILLION, 4, 0.01), 20, _lost),
        ("corner", ways.fitting, Work(_CORNER, MILLION, 4), 20, _lost),
        ("faint-corner", ways.fitting, Work(_FAINT_CORNER, MILLION, 4, 0.01), 20, _lost),
        ("slips", ways.fitting, Work(_PRODUCT, MILLION, 4, 0.02, has_slips=True), 15, _unrecovered),
        *(
            ("limit", ways.fitting, replace(work, engine=engine, time_limit=1), None, _no_formula)
            for engine in ("auto", "stackgp", "gep", "sp-gep-adf")
            for work in (small, noisy)
        ),
        ("limit", ways.fitting, Work(_DECAY, 10_000, 100, 0.02, time_limit=1), None, _no_formula),
        ("limit", ways.fitting, Work(_DECAY, MILLION, 100, 0.02, time_limit=2), None, _no_formula),
        ("limit", ways.fitting, replace(noisy, rows=5 * MILLION, time_limit=0.2), None, _no_formula),
        ("limit-corner", ways.fitting, Work(_CORNER, MILLION, 4, 0.01, time_limit=5), None, _no_formula),
        ("estimator", ways.estimating, Work(_SATURATION, 100, 1), 1, _unrecovered),
        ("estimator", ways.estimating, noisy, 15, _unrecovered),
        ("command", _fit_command, Work(_PRODUCT, 100, 3), 2, _unrecovered),
        ("command", _fit_command, noisy, 15, _unrecovered),
        ("predict", ways.predicting, Work(_PRODUCT, 5 * MILLION, 4), 2, _unrecovered),
        ("predict", ways.predicting, Work(_PRODUCT, 100_000, 100), 1, _unrecovered),
        ("predict-command", _predict_command, Work(_PRODUCT, MILLION, 4), 15, _unrecovered),
        ("discover", ways.discovering, Work(_PRODUCT, 100, 30), 15, _unrecovered),
        ("campaign", ways.campaigning, Work(_PRODUCT, 200, 30, 0.02), 20, _unrecovered),
    ]
    return [
        Case(_name(kind, work), partial(_trial, way, work, seconds, check), kind)
        for kind, way, work, seconds, check in plan
    ]


def _name(kind: str, work: Work) -> str:
    engine = work.engine if work.engine != "auto" else ""
    return "-".join(
        filter(None, [kind, engine, f"{work.rows}x{work.columns}", "noisy" if work.noise else ""])
    )


def _trial(way: Way, work: Work, seconds: float | None, check: Check, settings: Settings, seed: int) -> Score:
    """With a time limit, that sets the seconds allowed."""
    if work.engine != "auto":  # The suite's warm-up has compiled only that one.
        _apart(ways.fitting, replace(work, rows=24, time_limit=0.01), seed)
    timed = _apart(way, work, seed)
    seconds = seconds or (work.time_limit or 0) + max(0.1 * (work.time_limit or 0), 0.5)
    megabytes = BASE_MEGABYTES + TIMES_THE_TABLE * work.megabytes
    faults = [
        check(work, timed.answer),
        "too slow" if timed.seconds > seconds else None,
        "too large" if (timed.megabytes or 0) > megabytes else None,
    ]
    figures = {
        "seconds": timed.seconds,
        "limit": seconds,
        "core_seconds": timed.core_seconds,
        "megabytes": timed.megabytes,
        "megabytes_limit": megabytes,
        **{name: timed.answer[name] for name in ("points_used", "status", "formula")},
    }
    return Score(not any(faults), ", ".join(filter(None, faults)) or "passed", figures)


def _apart(call: Callable[..., Any], *arguments: object) -> Any:
    """In a new process, so that its peak memory is its own. A spawned one would inherit ours."""
    with ProcessPoolExecutor(1, get_context("spawn" if sys.platform == "win32" else "forkserver")) as process:
        return process.submit(call, *arguments).result()


def _fit_command(work: Work, seed: int) -> Timed:
    with TemporaryDirectory() as folder:
        table, saved = Path(folder, "table.csv"), Path(folder, "saved.json")
        _apart(ways.write_files, work, seed, table, None)
        return _command(saved, "fit", table, "--target", "y", "--seed", seed, "--jobs", 1, "--save", saved)


def _predict_command(work: Work, seed: int) -> Timed:
    with TemporaryDirectory() as folder:
        table, saved = Path(folder, "table.csv"), Path(folder, "saved.json")
        _apart(ways.write_files, work, seed, table, saved)
        return _command(saved, "predict", saved, table, "--out", Path(folder, "out.csv"))


def _command(saved: Path, *arguments: object) -> Timed:
    before = os.times()
    seconds, megabytes = timed_command(*arguments)
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return Timed(seconds, used, megabytes, load(saved).to_dict())


def _no_formula(work: Work, answer: dict[str, Any]) -> str | None:
    return None if answer["formula"] else "no formula"


def _unrecovered(work: Work, answer: dict[str, Any]) -> str | None:
    """Under noise, each constant must also be near the truth by its own standard error."""
    law, rng = (
        Law("", Formula.parse(work.law), dict.fromkeys(work.names, Range(*BOX))),
        np.random.default_rng(0),
    )
    instrument = Instrument(law, Settings(noise=work.noise), np.ones(1), rng)
    verdict = Judge(law, rng, instrument).verdict(Formula.parse(answer["formula"]))
    if not verdict.recovered:
        return verdict.word
    for constant in answer["constants"] if work.noise else ():
        size = abs(constant["value"])
        if abs(verdict.factors[size] - 1) * size > _MOST_STANDARD_ERRORS * constant["error"]:
            return "constants off"
    return None if answer["suspects"] == list(work.slips) else "wrong suspects"


def _lost(work: Work, answer: dict[str, Any]) -> str | None:
    """No row of the feature is dismissed. Either the formula has it, or the reason says where it is."""
    if answer["suspects"]:
        return "dismissed as outliers"
    law, grid = Formula.parse(work.law), work.table(1).iloc[:, :-1]
    misses = np.abs(Formula.parse(answer["formula"]).predict(grid) / law.predict(grid) - 1)
    if misses.max() <= max(work.noise, 1e-8):
        return None
    if answer["status"] == "confirmed":
        return "false claim"
    # The reason may name a second box, and the first is the one that it gives as the fault.
    sides = _SIDE.findall(answer["reason"].partition("together")[0])
    box = {name: (float(low), float(high)) for name, low, high in sides}
    worst = {name: grid[name].to_numpy()[[misses.argmax()]] for name in work.names}
    return None if box and inside(box, worst, _BOX_MARGIN).all() else "lost"
