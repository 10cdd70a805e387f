"""Runs the other tools that we compare with: pyoperon and the `stackgp` package."""

import math
import random
import time
from collections.abc import Sequence
from importlib.util import find_spec
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eqscout.arrays import Floats
from eqscout.benchmarks.records import Figures, Score
from eqscout.errors import InputError
from eqscout.formula import Formula

TIMES_PYOPERON = 2

_MISSING_FROM_PYOPERON = {"inv", "neg", "asinh"}
_STACKGP_NAMES = {"div": "protectDiv", "mul": "mult", "pow": "power", "square": "sqrd"}
_STACKGP_NAMES |= {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}
_STACKGP_POPS_PER_OPERATOR = 6 / 9
_UNLIMITED = 2**31 - 1


class Rate(NamedTuple):
    candidates: float
    """For each second of CPU time."""
    size: float
    rows: float
    """The means of a candidate's nodes, and of the rows that it is scored on."""


def require_peers(modules: Sequence[str]) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"This suite runs other tools beside eqscout, and cannot import {' or '.join(missing)}. "
            "Install them with `pip install '.[peers]'` in eqscout's source folder."
        )


def beside_pyoperon(times: float, figures: Figures) -> Score:
    passed = times >= TIMES_PYOPERON
    return Score(passed, "fast enough" if passed else "too slow", {**figures, "times_pyoperon": times})


def shared_with_pyoperon(operators: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in operators if name not in _MISSING_FROM_PYOPERON)


def pyoperon_formula(
    inputs: pd.DataFrame, target: Floats, operators: Sequence[str], seconds: float, seed: int
) -> tuple[Formula, float]:
    """The most accurate model of pyoperon's front, with constant fitting on, and the seconds it took."""
    regressor, elapsed = _run_pyoperon(
        inputs, target, operators, seconds, seed, objectives=["r2", "length"], optimizer_iterations=10
    )
    # Its own choice assumes noise of size 1, and would pick too simple a model for small targets.
    best = min(regressor.pareto_front_, key=lambda model: model["mean_squared_error"])
    names = list(inputs.columns)
    # The precision is in decimal places, and the smallest float32 needs this many.
    text = regressor.get_model_string(best["tree"], precision=54, names=names)
    return Formula.parse(text, variables=names), elapsed


def pyoperon_rate(
    inputs: pd.DataFrame, target: Floats, operators: Sequence[str], seconds: float, seed: int
) -> Rate:
    """Without constant fitting, in the faster of its two algorithms. The size is of the last generation."""
    rates = []
    for objectives in (["r2"], ["r2", "length"]):
        started = time.process_time()
        regressor, _ = _run_pyoperon(
            inputs, target, operators, seconds, seed, objectives=objectives, optimizer_iterations=0
        )
        elapsed = time.process_time() - started
        size = fmean(each.Genotype.Length for each in regressor.individuals_)
        # Its own count of evaluations stays at zero with two objectives. The first population counts too.
        candidates = (regressor.stats_["generations"] + 1) * regressor.population_size
        rates.append(Rate(candidates / elapsed, size, len(target)))
    return max(rates)


def stackgp_rate(
    inputs: pd.DataFrame, target: Floats, operators: Sequence[str], seconds: float, seed: int
) -> float:
    """Calls of the package's fitness function a second, those that score an elite again included."""
    import StackGP as package

    scored = 0

    def counted_fitness(*arguments: Any) -> Any:
        nonlocal scored
        scored += 1
        return package.fitness(*arguments)

    functions = [getattr(package, _STACKGP_NAMES.get(name, name)) for name in operators]
    # The package draws from the global generators.
    random.seed(seed)
    np.random.seed(seed)
    started = time.process_time()
    package.evolve(
        inputs.to_numpy().T,
        target,
        generations=_UNLIMITED,
        ops=functions + ["pop"] * round(_STACKGP_POPS_PER_OPERATOR * len(functions)),
        timeLimit=seconds,
        capTime=True,
        align=False,
        modelEvaluationMetrics=[counted_fitness, package.stackGPModelComplexity],
    )
    return scored / (time.process_time() - started)


def _run_pyoperon(
    inputs: pd.DataFrame, target: Floats, operators: Sequence[str], seconds: float, seed: int, **settings: Any
) -> tuple[Any, float]:
    from pyoperon.sklearn import SymbolicRegressor

    regressor = SymbolicRegressor(
        allowed_symbols=",".join([*operators, "constant", "variable"]),
        generations=_UNLIMITED,
        max_evaluations=_UNLIMITED,
        max_time=math.ceil(seconds),
        n_threads=1,
        random_state=seed,
        **settings,
    )
    started = time.perf_counter()
    regressor.fit(np.array(inputs, dtype=np.float64, order="F"), np.array(target))
    return regressor, time.perf_counter() - started
