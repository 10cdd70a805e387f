"""The trial of raw speed: candidates scored a second, beside the peers."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from eqscout.api import fit
from eqscout.arrays import Floats
from eqscout.benchmarks import peers
from eqscout.benchmarks.gep_paper import GepProblem, paper_engine
from eqscout.benchmarks.geppy_peer import geppy_rate
from eqscout.benchmarks.laws import Law
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.benchmarks.recovery import generators
from eqscout.errors import InputError
from eqscout.search.engine import Run, State
from eqscout.search.gep import GEP
from eqscout.search.problem import Problem
from eqscout.search.registry import resolve_engine
from eqscout.search.stackgp import StackGP

TIMES_STACKGP_PACKAGE = 200
TIMES_GEPPY = 100
FULL_RUN_CORE_SECONDS = 5
GEPPY_GENERATIONS = 100

_MOST_ROWS_FOR_THE_PACKAGE = 100


@dataclass(frozen=True, kw_only=True)
class _Watched(StackGP):
    """Keeps each epoch that a search starts, for its tally."""

    epochs: list[Any] = field(default_factory=list, compare=False)

    def start(self, problem: Problem, state: State | None, seed: np.random.SeedSequence) -> Run:
        epoch = super().start(problem, state, seed)
        self.epochs.append(epoch)
        return epoch


def race(law: Law, settings: Settings, seed: int) -> Score:
    assert settings.rows is not None
    assert settings.seconds is not None
    assert settings.operators is not None
    points, values = law.sample(settings.rows, *generators(law.name, seed, 1))
    task = (points, values, settings.operators, settings.seconds, seed)
    ours, theirs = _own_rate(points, values, settings, seed), peers.pyoperon_rate(*task)
    times = ours.candidates / theirs.candidates
    figures = {
        "candidates_a_second": round(ours.candidates),
        "pyoperon_candidates_a_second": round(theirs.candidates),
        "pyoperon_mean_size": theirs.size,
        "pyoperon_rows_a_candidate": theirs.rows,
    }
    if ours.size:
        figures["mean_size"], figures["rows_a_candidate"] = ours.size, ours.rows
        figures["times_pyoperon_by_rows"] = by_rows = times * ours.rows / theirs.rows
        figures["times_pyoperon_by_rows_and_nodes"] = by_rows * ours.size / theirs.size
    if settings.rows <= _MOST_ROWS_FOR_THE_PACKAGE:
        package = peers.stackgp_rate(*task)
        figures["stackgp_package_candidates_a_second"] = round(package)
        figures["times_stackgp_package"] = ours.candidates / package
        if ours.candidates < TIMES_STACKGP_PACKAGE * package:
            return Score(False, "too slow", {**figures, "times_pyoperon": times})
    return peers.beside_pyoperon(times, figures)


def _own_rate(points: pd.DataFrame, values: Floats, settings: Settings, seed: int) -> peers.Rate:
    """Only the `stackgp` engine keeps a tally. For another, the size and the rows are 0."""
    watched, table = _Watched(), points.assign(y=values)
    engine = watched if settings.engine == StackGP.name else settings.engine
    started = time.process_time()
    result = fit(
        table, engine=engine, operators=settings.operators, time_limit=settings.seconds, seed=seed, jobs=1
    )
    seconds = time.process_time() - started
    size, rows = sum((epoch.tally for epoch in watched.epochs), np.zeros(2)) / max(result.candidates, 1)
    return peers.Rate(result.candidates / seconds, float(size), float(rows))


def check_geppy_race(case: Case, settings: Settings) -> None:
    peers.require_peers(["geppy"])
    if not isinstance(resolve_engine(settings.engine), GEP):
        raise InputError(
            f"Only the GEP engines can be timed beside geppy, and {settings.engine!r} is not one."
        )


def race_geppy(source: GepProblem, settings: Settings, seed: int) -> Score:
    from eqscout.search.gep.reproduction import reproduce

    problem, engine = source.problem(seed), paper_engine(source, settings)
    started = time.process_time()
    run = reproduce(problem, engine, seed, goal=0.0)
    seconds = time.process_time() - started
    theirs = geppy_rate(problem, engine, min(GEPPY_GENERATIONS, engine.generations), seed)

    # geppy scores every individual that it breeds, while we answer repeats from memory.
    bred, evaluated = run.individuals / seconds, run.candidates / seconds
    passed = seconds <= FULL_RUN_CORE_SECONDS and bred >= TIMES_GEPPY * theirs
    figures = {
        "core_seconds_a_run": seconds,
        "individuals_a_second": round(bred),
        "evaluations_a_second": round(evaluated),
        "geppy_individuals_a_second": round(theirs),
        "times_geppy": bred / theirs,
        "times_geppy_by_evaluations": evaluated / theirs,
    }
    return Score(passed, "fast enough" if passed else "too slow", figures)
