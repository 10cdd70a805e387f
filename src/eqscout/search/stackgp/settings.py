"""StackGP's settings. Importing them does not import numba."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eqscout.errors import InputError
from eqscout.search.engine import Run, State
from eqscout.search.engine_settings import check_setting
from eqscout.search.problem import Problem

LARGEST_MODEL = 99


@dataclass(frozen=True, kw_only=True)
class StackGP:
    """The defaults are the paper's Table 1. Rates are percentages of the population, as they are there."""

    name: ClassVar[str] = "stackgp"
    default_operators: ClassVar[tuple[str, ...]] = (
        "add",
        "sub",
        "mul",
        "div",
        "inv",
        "square",
        "sqrt",
        "exp",
    )

    mutation_rate: float = 79
    crossover_rate: float = 11
    spawn_rate: float = 10
    elitism_rate: float = 10
    """The models nearest the Pareto front that are cloned, on top of the three rates above."""
    tournament_size: int = 5
    population_size: int = 300
    selection_rate: float = 20
    """The models nearest the Pareto front that seed the next search."""
    runs: int = 4
    """Independent runs, whose last populations are merged."""
    generations: int | None = None
    """Generations of each run. By default there are fewer for a longer table."""
    max_complexity: int = LARGEST_MODEL
    """The most terminals and operators, `pop` aside, that a model may have."""

    def __post_init__(self) -> None:
        for rate in ("mutation_rate", "crossover_rate", "spawn_rate", "elitism_rate", "selection_rate"):
            check_setting(self, rate, 0, 100, noun="a percentage")
        total = self.mutation_rate + self.crossover_rate + self.spawn_rate
        if not math.isclose(total, 100):
            raise InputError(
                f"StackGP's mutation_rate, crossover_rate and spawn_rate must add up to 100, not {total:g}."
            )
        check_setting(self, "population_size", 2, 100_000)
        check_setting(self, "tournament_size", 1, self.population_size)
        check_setting(self, "runs", 1, 1024)
        check_setting(self, "max_complexity", 3, LARGEST_MODEL)
        if self.generations is not None:
            check_setting(self, "generations", 1)

    def start(self, problem: Problem, state: State | None, seed: np.random.SeedSequence) -> Run:
        from eqscout.search.stackgp.epoch import Epoch

        return Epoch(self, problem, state, seed)
