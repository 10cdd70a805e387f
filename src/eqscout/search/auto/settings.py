"""The settings of the `auto` engine."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from eqscout.errors import InputError
from eqscout.formula.operators import USUAL
from eqscout.search.engine import Run, State
from eqscout.search.engine_settings import check_setting
from eqscout.search.problem import Problem


@dataclass(frozen=True)
class Auto:
    name: ClassVar[str] = "auto"
    default_operators: ClassVar[tuple[str, ...]] = USUAL

    work: float = 10.0
    """The budget of a search that finds no exact formula. One unit takes about a second of one core."""
    islands: int = 2
    """How many searches run side by side. Under a time limit, each core that they leave idle runs another."""

    def __post_init__(self) -> None:
        if not (isinstance(self.work, Real) and 0 < self.work < math.inf):
            raise InputError(f"work must be a positive number, not {self.work!r}.")
        check_setting(self, "islands", 1, 1024)

    def start(self, problem: Problem, state: State | None, seed: np.random.SeedSequence) -> Run:
        from eqscout.search.auto.direct import DirectRun
        from eqscout.search.auto.run import AutoRun

        return DirectRun.of(problem) or AutoRun(problem, self.work, self.islands, state, seed)
