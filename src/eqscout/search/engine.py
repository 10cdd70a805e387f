"""What an engine must provide. `islands.run_islands` drives any such engine."""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from eqscout.arrays import Records
from eqscout.formula import Formula
from eqscout.search.problem import Problem
from eqscout.search.team import Team

State: TypeAlias = Mapping[str, NDArray[Any]]
"""What an engine needs to start warm: plain arrays, one of them its "version". It may be thrown away."""


class Run(Protocol):
    """One search in progress. It knows its islands only by their reports."""

    @property
    def team(self) -> Team[Any] | None:
        """The islands that are to meet next, if it needs any."""

    @property
    def leader(self) -> Formula | None:
        """The best formula so far, if the engine can tell at no cost."""

    @property
    def candidates(self) -> int:
        """How many formulas have been scored."""

    @property
    def spent(self) -> float:
        """The share of the engine's budget of work that is used up."""

    def exchange(self) -> bool:
        """Read a meeting's reports, and give the team its news. True if there is no point in searching on."""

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
