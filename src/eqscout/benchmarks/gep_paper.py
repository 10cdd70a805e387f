"""The experiment of "Space Partition based Gene Expression Programming for Symbolic Regression"."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from eqscout.arrays import Floats
from eqscout.benchmarks.disguise import Disguise
from eqscout.benchmarks.instrument import root_mean_square
from eqscout.benchmarks.judge import FRESH_POINTS
from eqscout.benchmarks.laws import Law, law_from, packaged_toml
from eqscout.benchmarks.records import Case, Figures, Score, Settings
from eqscout.benchmarks.recovery import generators, recommended, timed_fit
from eqscout.formula import Formula
from eqscout.formula.operators import checked_operators
from eqscout.search.gep import GEP
from eqscout.search.problem import Problem
from eqscout.search.registry import resolve_engine

GOAL = 0.01
"""A run succeeds if its RMSE on the training rows is below this."""
STRETCHES = list(pairwise([0, *np.unique(np.geomspace(1, 1e6, 61).round().astype(int)).tolist()]))
"""The stretches of generations over which diversity is averaged, ten to a decade."""


@dataclass(frozen=True)
class GepProblem:
    law: Law
    operators: tuple[str, ...]
    constants: bool
    rows: int | None
    grid: Mapping[str, float] | None

    def table(self, seed: int) -> tuple[pd.DataFrame, Floats]:
        """Every engine gets the same rows for a seed, so their runs can be compared in pairs."""
        if self.grid is None:
            assert self.rows is not None
            return self.law.sample(self.rows, generators(self.law.name, seed, 1)[0])
        steps = ((self.law.box[name], step) for name, step in self.grid.items())
        axes = [np.arange(span.low, span.high + 1e-9, step) for span, step in steps]
        points = pd.DataFrame(list(product(*axes)), columns=list(self.grid))
        return points, self.law.values(points)

    def problem(self, seed: int) -> Problem:
        points, values = self.table(seed)
        return Problem(tuple(points.columns), np.array(points, order="C"), values, self.operators)


def problems() -> list[GepProblem]:
    return [
        GepProblem(
            law_from(name, entry["formula"], entry["box"]),
            checked_operators(entry["operators"]),
            entry["constants"],
            entry.get("rows"),
            entry.get("grid"),
        )
        for name, entry in packaged_toml("catalogues/sp-gep.toml")["laws"].items()
    ]


def cases(trial: Callable[[GepProblem, Settings, int], Score], names: Sequence[str] = ()) -> list[Case]:
    chosen = (source for source in problems() if not names or source.law.name in names)
    return [Case(source.law.name, partial(trial, source), "sp-gep") for source in chosen]


def relevant_settings(settings: Settings) -> Settings:
    """The paper's engines are limited by generations, and any other by time."""
    engine = resolve_engine(settings.engine)
    if not isinstance(engine, GEP):
        return replace(settings, generations=None, selection=None)
    own = "roulette" if engine.roulette else "rank"
    return replace(
        settings, seconds=None, selection=own if settings.selection == "own" else settings.selection
    )


def paper_engine(source: GepProblem, settings: Settings) -> GEP:
    engine = resolve_engine(settings.engine)
    assert isinstance(engine, GEP)
    assert settings.generations is not None
    constants = engine.constants if source.constants else 0
    selection: Any = settings.selection
    return replace(engine, generations=settings.generations, constants=constants, selection=selection)


def solve(source: GepProblem, settings: Settings, seed: int) -> Score:
    started = time.process_time()
    formula, more = (_fit if settings.generations is None else _evolve)(source, settings, seed)
    core_seconds = time.process_time() - started
    error = _rmse(formula, *source.table(seed))
    fresh = source.law.sample(FRESH_POINTS, generators(source.law.name, seed, 3)[2])
    figures = {
        "rmse": error,
        "fresh_rmse": _rmse(formula, *fresh),
        "core_seconds": core_seconds,
        "formula": formula and str(formula),
        **more,
    }
    solved = figures["rmse"] < GOAL
    return Score(solved, "solved" if solved else "missed", figures)


def _evolve(source: GepProblem, settings: Settings, seed: int) -> tuple[Formula | None, Figures]:
    from eqscout.search.gep.reproduction import reproduce

    run = reproduce(source.problem(seed), paper_engine(source, settings), seed, goal=GOAL)
    stretches = (run.diversity[start:end] for start, end in STRETCHES)
    return run.formula, {
        # The engine's own figure: a formula that is chaotic in its last digits gives NumPy another.
        "rmse": run.error,
        "generations": run.generations,
        "diversity": [round(float(stretch.mean()), 4) for stretch in stretches if len(stretch)],
    }


def _fit(source: GepProblem, settings: Settings, seed: int) -> tuple[Formula | None, Figures]:
    points, values = source.table(seed)
    disguise = Disguise(points.columns, generators(source.law.name, seed, 2)[1])
    result, _ = timed_fit(disguise.hide_table(points), values, settings, seed)
    return disguise.reveal_formula(recommended(result)), {}


def _rmse(formula: Formula | None, points: pd.DataFrame, values: Floats) -> float:
    error = math.inf if formula is None else root_mean_square(formula.predict(points) - values)
    return error if math.isfinite(error) else math.inf
