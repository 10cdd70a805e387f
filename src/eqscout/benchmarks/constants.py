"""The constant fitter alone, beside pyoperon's: the same formulas and starts, to the same error."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats
from eqscout.benchmarks import workloads
from eqscout.benchmarks.instrument import root_mean_square
from eqscout.benchmarks.laws import catalogue
from eqscout.benchmarks.operon_trees import OperonTable
from eqscout.benchmarks.peers import beside_pyoperon
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.benchmarks.timing import seconds_a_call
from eqscout.kernels.constants import fit_constants, new_workspace
from eqscout.kernels.evaluate import predict
from eqscout.kernels.program import FREE, Instruction
from eqscout.kernels.rows import make_rows

_NOISE = 0.01
_OFF_AT_START = 0.1
_SAME_ERROR = 1.01
_MOST_ITERATIONS = 64
_GAIN = 1e-3  # as when `auto` takes in a formula
_RANDOM_FORMULAS = 30
_MOST_OPERATORS = 15


class _Race(NamedTuple):
    """The seconds that each fitter took, or infinity if it did not reach the error."""

    ours: float
    theirs: float


def constants_cases() -> list[Case]:
    return [Case(source, partial(race_fitters, source), "constants") for source in ("textbook", "random")]


def race_fitters(source: str, settings: Settings, seed: int) -> Score:
    assert settings.rows is not None
    rng = np.random.default_rng(seed)
    races = [_race(formula, inputs, rng) for formula, inputs in _problems(source, settings.rows, rng)]
    both = [race for race in races if max(race) < math.inf]
    if not both:
        return Score(False, "no fit in common")
    ratios = [race.theirs / race.ours for race in both]
    figures = {
        "formulas": len(races),
        "fitted": sum(race.ours < math.inf for race in races),
        "pyoperon_fitted": sum(race.theirs < math.inf for race in races),
        "microseconds": 1e6 * median(race.ours for race in both),
        "pyoperon_microseconds": 1e6 * median(race.theirs for race in both),
        "least_times_pyoperon": min(ratios),
        "times_pyoperon_in_total": sum(race.theirs for race in both) / sum(race.ours for race in both),
    }
    return beside_pyoperon(median(ratios), figures)


def _problems(source: str, rows: int, rng: np.random.Generator) -> Iterator[tuple[list[Instruction], Floats]]:
    if source == "textbook":
        for law in catalogue(source):
            yield workloads.instructions(law.formula, list(law.box)), law.sample(rows, rng)[0].to_numpy()
        return
    for index, own in enumerate(rng.spawn(_RANDOM_FORMULAS)):
        formula = workloads.random_formula(1 + index % _MOST_OPERATORS, index % 2 == 0, own)
        yield workloads.instructions(formula), workloads.random_inputs(rows, own)


def _race(formula: list[Instruction], inputs: Floats, rng: np.random.Generator) -> _Race:
    """Ours stops by its own rule. pyoperon is told the fewest iterations that reach the error."""
    clean = predict(workloads.as_programs([formula]), inputs)[0]
    target = clean + rng.normal(size=len(clean)) * _NOISE * clean.std()
    start = [
        (code, left, right, value * (1 + _OFF_AT_START * rng.uniform(-1, 1)) if code == FREE else value)
        for code, left, right, value in formula
    ]
    programs = workloads.as_programs([start])
    program, values, first = programs[0], programs["value"], programs["value"].copy()
    rows = make_rows(inputs, target, 1 / target.std())
    work = new_workspace(rows)
    table = OperonTable(inputs, target)
    tree = table.tree(start)

    def ours() -> float:
        values[:] = first
        return fit_constants(program, rows, work, _MOST_ITERATIONS, _GAIN, math.inf)

    def their_error(iterations: int) -> float:
        return root_mean_square(table.values(table.fitter(tree, iterations)()[0]) - target)

    own, other = math.sqrt(ours()) * target.std(), their_error(_MOST_ITERATIONS)
    goal = _SAME_ERROR * np.nanmin([own, other, root_mean_square(clean - target)])
    if not (own <= goal and other <= goal):
        return _Race(*(0.0 if error <= goal else math.inf for error in (own, other)))
    fewest = bisect_left(range(_MOST_ITERATIONS), True, lo=1, key=lambda count: their_error(count) <= goal)
    return _Race(*seconds_a_call(ours, table.fitter(tree, fewest), turns=3, turn_seconds=0.002))
