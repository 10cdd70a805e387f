"""The settings of the four GEP engines. Importing them does not import numba."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from eqscout.errors import InputError, UnknownNameError
from eqscout.search.engine import Run, State
from eqscout.search.engine_settings import check_setting
from eqscout.search.problem import Problem

LONGEST_CHROMOSOME = 192
LONGEST_PROGRAM = 124
"""It leaves room for a scale and an offset."""
MOST_ADFS = 8
_SELECTIONS = ("rank", "roulette")


@dataclass(frozen=True, kw_only=True)
class GEP:
    """Two switches choose among the four engines. The next five settings are the paper's (section 3)."""

    default_operators: ClassVar[tuple[str, ...]] = ("add", "sub", "mul", "div", "exp", "log", "sin", "cos")

    space_partition: bool = False
    adf: bool = False
    """Whether a chromosome has automatically defined functions."""

    population_size: int = 100
    head_length: int = 20
    generations: int = 10_000
    mutation_rate: float = 0.03
    """The chance that one position of a chromosome is drawn again."""
    recombination_rate: float = 0.7

    selection: Literal["rank", "roulette"] | None = None
    """By default that of each source: rank for SP-GEP, and the roulette wheel for canonical GEP."""
    transposition: bool | None = None
    """Whether symbols are also copied into the head. By default only canonical GEP does that."""
    constants: int = 10
    """The size of each chromosome's pool of random constants. With 0 there is no constant terminal."""
    exact_constants: bool = True
    """Whether half of the constants are small whole numbers or pi. The paper's are all real."""
    linear_scaling: bool = True
    """Whether a formula is scored after the best scale and offset. The paper's fitness is the plain RMSE."""
    runs: int = 2
    """Independent populations. It is also the most cores that the engine can use."""

    subspaces: int = 1000
    """The most subspaces, k."""
    mixed_prefixes: bool = False
    """Whether prefixes may differ in length, so that none of the subspaces is spent on a finished formula."""
    exploration: float = 0.707
    """λ in the paper's equation 1."""
    switch_threshold: float = 0.2
    """UCB1 gives way to ε-greedy once its bonus is below this in most subspaces."""
    epsilon: float = 0.5

    adf_count: int = 2
    adf_head_length: int = 3

    def __post_init__(self) -> None:
        for switch in ("space_partition", "adf", "exact_constants", "linear_scaling", "mixed_prefixes"):
            if not isinstance(value := getattr(self, switch), bool | np.bool_):
                raise InputError(f"GEP's {switch} must be True or False, not {value!r}.")
        if not isinstance(self.transposition, bool | np.bool_ | None):
            raise InputError(f"GEP's transposition must be True, False or None, not {self.transposition!r}.")
        if self.selection not in (None, *_SELECTIONS):
            raise UnknownNameError.among("selection", self.selection, _SELECTIONS)
        for rate in ("mutation_rate", "recombination_rate", "epsilon"):
            check_setting(self, rate, 0, 1, noun="a probability")
        for weight in ("exploration", "switch_threshold"):
            check_setting(self, weight, 0, 1000, noun="a number")
        check_setting(self, "population_size", 2, 10_000)
        check_setting(self, "head_length", 1, 60)
        check_setting(self, "generations", 1)
        check_setting(self, "constants", 0, 100)
        check_setting(self, "runs", 1, 256)
        check_setting(self, "subspaces", 1, 100_000)
        check_setting(self, "adf_count", 1, MOST_ADFS)
        check_setting(self, "adf_head_length", 1, 20)
        self._check_lengths()

    @property
    def name(self) -> str:
        return ("sp-" if self.space_partition else "") + "gep" + ("-adf" if self.adf else "")

    @property
    def roulette(self) -> bool:
        return self.selection == "roulette" if self.selection else not self.space_partition

    @property
    def transposes(self) -> bool:
        return not self.space_partition if self.transposition is None else self.transposition

    def start(self, problem: Problem, state: State | None, seed: np.random.SeedSequence) -> Run:
        from eqscout.search.gep.run import GEPRun

        return GEPRun(self, problem, state, seed)

    def _check_lengths(self) -> None:
        tail = self.head_length + 1
        positions = self.head_length + tail + (tail + self.constants if self.constants else 0)
        positions += self.adf_count * (2 * self.adf_head_length + 1) if self.adf else 0
        if positions > LONGEST_CHROMOSOME:
            raise InputError(
                f"A GEP chromosome has room for {LONGEST_CHROMOSOME} positions, and these settings need "
                f"{positions}. Lower head_length, constants, adf_count or adf_head_length."
            )
        if self.adf and (steps := self.head_length * self.adf_head_length + tail) > LONGEST_PROGRAM:
            raise InputError(
                f"A GEP formula has room for {LONGEST_PROGRAM} steps, and with its ADFs it could take "
                f"{steps}. Lower head_length or adf_head_length."
            )
