"""The models that seed the next epoch (section 3.1.3), as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqscout.arrays import Ints, Records
from eqscout.kernels.program import ARITY, CODES
from eqscout.search.engine import State
from eqscout.search.problem import Problem
from eqscout.search.stackgp.genome import MAX_OPERATORS, MODEL, POP

VERSION = 1


def state_of(models: Records, runs: Ints, problem: Problem) -> State:
    """The stacks of the models, and the run that each came from. Unused places hold `pop` and 0."""
    return {
        **_heading(problem),
        "runs": runs,
        "operator_counts": models["operator_count"].copy(),
        "operators": np.where(_used(models, "operator"), models["operators"], POP).astype(np.uint8),
        "terminals": np.where(_used(models, "terminal"), models["terminals"], 0).astype(np.int32),
    }


def seeds_of(state: State | None, problem: Problem, max_complexity: int) -> tuple[Records, Ints]:
    """The models of a state and their runs, or none if the state was made for another kind of search."""
    if state is None or not all(
        np.array_equal(state.get(key, ()), value) for key, value in _heading(problem).items()
    ):
        return np.zeros(0, MODEL), np.zeros(0, np.int64)
    models = np.zeros(len(state["runs"]), MODEL)
    models["operator_count"] = state["operator_counts"]
    models["operators"], models["terminals"] = state["operators"], state["terminals"]
    arities = ARITY.take(models["operators"], mode="clip")
    models["terminal_count"] = 1 + (arities == 2).sum(axis=1)
    # Compiled code checks no bounds, so a damaged model must not reach it.
    usable = (
        (models["operator_count"] >= 1)
        & (models["operator_count"] <= MAX_OPERATORS)
        & (_used(models, "operator") | (models["operators"] == POP)).all(axis=1)
        & np.isin(models["operators"], _codes(problem)).all(axis=1)
        & (models["terminals"] < len(problem.names)).all(axis=1)
        & (1 + arities.sum(axis=1) <= max_complexity)
    )
    return models[usable], state["runs"][usable]


def _heading(problem: Problem) -> dict[str, NDArray[Any]]:
    return {
        "version": np.array(VERSION),
        "variables": np.array(len(problem.names)),
        "operator_codes": _codes(problem),
    }


def _codes(problem: Problem) -> Ints:
    return np.array([*(CODES[name] for name in problem.operators), POP])


def _used(models: Records, stack: str) -> Any:
    return np.arange(models[f"{stack}s"].shape[1]) < models[f"{stack}_count"][:, None]
