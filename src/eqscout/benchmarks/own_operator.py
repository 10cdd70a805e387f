"""The speed of a search with the user's own operator, beside one with the same function built in."""

import time
from functools import partial
from statistics import median

import numpy as np

from eqscout.api import fit
from eqscout.arrays import Floats
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.formula import Formula
from eqscout.formula.definitions import read
from eqscout.search.auto import Auto
from eqscout.search.fitter import Fitter
from eqscout.search.knowledge import Knowledge
from eqscout.search.noise import noise_shapes
from eqscout.search.problem import Problem
from eqscout.search.translation import sums_of

LEAST_SHARE = 0.5

_OTHERS = ("add", "sub", "mul", "div", "square", "sqrt")
_ARMS = (
    ("tanh", (*_OTHERS, "tanh"), Knowledge()),
    ("squash", _OTHERS, Knowledge(own_operators="squash(x) = 1 - 2/(exp(2*x) + 1)")),
)
_LAWS = {
    "1-variable": "1.3 + 2.1*{}(1.7*(a - 1.4))",
    "2-variables": "2.6*b*{}(0.8*a/b)",
    "4-variables": "a*b*{}(0.6*c/d) + 0.7*d",
}
_NOISE = 0.01  # so that no search ends early
_REPEATS = 3
_FITS = 200


def own_operator_cases() -> list[Case]:
    return [Case(name, partial(race_operators, law), "own operator") for name, law in _LAWS.items()]


def race_operators(law: str, settings: Settings, seed: int) -> Score:
    """The arms take turns, and are timed by the processor's clock."""
    assert settings.rows is not None
    truth, generator = Formula.parse(law.format("tanh")), np.random.default_rng(seed)
    table = {name: generator.uniform(0.3, 3, settings.rows) for name in sorted(truth.variables)}
    target = truth.predict(table) * generator.normal(1, _NOISE, settings.rows)
    rates = np.array(
        [[_rates(law, table, target, arm, repeat) for arm in range(2)] for repeat in range(_REPEATS)]
    )
    (built_in, _), (own, _) = np.median(rates, axis=0)
    share, share_of_fits = (float(median(rates[:, 1, kind] / rates[:, 0, kind])) for kind in range(2))
    figures = {
        "candidates_a_second": round(own),
        "built_in_candidates_a_second": round(built_in),
        "share_of_built_in": share,
        "share_of_built_in_fits": share_of_fits,
    }
    passed = min(share, share_of_fits) >= LEAST_SHARE
    return Score(passed, "fast enough" if passed else "too slow", figures)


def _rates(law: str, table: dict[str, Floats], target: Floats, arm: int, seed: int) -> tuple[float, float]:
    """Candidates a second, and fits a second of the law itself, since many candidates lack the function."""
    name, operators, knowledge = _ARMS[arm]
    started = time.process_time()
    result = fit(
        table | {"y": target},
        engine=Auto(work=1),
        operators=operators,
        knowledge=knowledge,
        seed=seed,
        jobs=1,
    )
    searched = result.candidates / (time.process_time() - started)

    problem = Problem(
        tuple(table), np.column_stack([*table.values()]), target, operators, knowledge=knowledge
    )
    fitter = Fitter(problem, noise_shapes(problem)[0])
    [formula] = sums_of([Formula(read(law.format(name), knowledge.operator_keys))], problem.columns)
    started = time.process_time()
    for _ in range(_FITS):
        fitter.settle(formula)
    return searched, _FITS / (time.process_time() - started)
