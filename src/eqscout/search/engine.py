"""What an engine must provide. `islands.run_islands` drives any such engine."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from eqscout.arrays import Records
from eqscout.search.problem import Problem

State: TypeAlias = Mapping[str, NDArray[Any]]
"""What an engine needs to start warm: plain arrays, one of them its "version". It may be thrown away."""


class Island(Protocol):
    def advance(self) -> None:
        """Do a fixed amount of work, of about a twentieth of a second, touching no other island."""


class Run(Protocol):
    """One search in progress. Its methods are called only while every island is at rest."""

    @property
    def islands(self) -> Sequence[Island]: ...

    @property
    def candidates(self) -> int:
        """How many formulas have been scored."""

    @property
    def spent(self) -> float:
        """The share of the engine's budget of work that is used up."""

    def exchange(self) -> bool:
        """Let the islands share what they found. True if there is no point in searching on."""

    def programs(self) -> Records:
        """The formulas worth keeping, dominated ones too, as programs that predict the target."""

    def state(self) -> State: ...


@runtime_checkable
class Engine(Protocol):
    """An engine's frozen settings."""

    default_operators: ClassVar[tuple[str, ...]]

    @property
    def name(self) -> str: ...

    def start(self, problem: Problem, state: State | None, seed: np.random.SeedSequence) -> Run:
        """Begin a search, warm from the state of an earlier one on the same variables, if there is one."""
