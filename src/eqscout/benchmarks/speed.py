"""The trial of raw speed: candidates scored a second, beside the peers."""

import time
from statistics import median

from eqscout.benchmarks import peers
from eqscout.benchmarks.gep_paper import GepProblem, paper_engine
from eqscout.benchmarks.geppy_peer import geppy_rate
from eqscout.benchmarks.laws import Law
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.benchmarks.recovery import generators, timed_fit
from eqscout.errors import InputError
from eqscout.search.gep import GEP
from eqscout.search.registry import resolve_engine

REPEATS = 3
TIMES_PYOPERON = 2
TIMES_STACKGP_PACKAGE = 200
TIMES_GEPPY = 100
FULL_RUN_CORE_SECONDS = 5
GEPPY_GENERATIONS = 100


def race(law: Law, settings: Settings, seed: int) -> Score:
    assert settings.rows is not None
    assert settings.seconds is not None
    assert settings.operators is not None
    rates = []
    # The three take turns, so that a busy spell of the machine slows them alike.
    for repeat, rng in enumerate(generators(law.name, seed, REPEATS), start=seed * REPEATS):
        points, values = law.sample(settings.rows, rng)
        result, seconds = timed_fit(points, values, settings, repeat)
        task = (points, values, settings.operators, settings.seconds, repeat)
        rates.append((result.candidates / seconds, peers.pyoperon_rate(*task), peers.stackgp_rate(*task)))

    ours, pyoperon, package = map(median, zip(*rates, strict=True))
    passed = ours >= TIMES_PYOPERON * pyoperon and ours >= TIMES_STACKGP_PACKAGE * package
    figures = {
        "candidates_a_second": round(ours),
        "pyoperon_candidates_a_second": round(pyoperon),
        "stackgp_package_candidates_a_second": round(package),
        "times_pyoperon": ours / pyoperon,
        "times_stackgp_package": ours / package,
    }
    return Score(passed, "fast enough" if passed else "too slow", figures)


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
