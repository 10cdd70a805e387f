"""Where a search stopped, in a form that outlasts a release, so that another search can go on from it."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from eqscout.formula import Formula
from eqscout.search.engine import State
from eqscout.search.outcome import Outcome
from eqscout.search.problem import Problem
from eqscout.search.translation import sums_of


@dataclass(frozen=True, eq=False)
class Checkpoint:
    names: tuple[str, ...]
    formulas: tuple[Formula, ...]
    """The best first. They are all that `auto` needs."""
    genomes: dict[str, NDArray[Any]]
    """The state of an engine that breeds genomes. It checks them, and ignores any that do not suit it."""

    @classmethod
    def of(cls, outcome: Outcome, names: tuple[str, ...]) -> "Checkpoint":
        state = outcome.state or {}
        # Programs are laid out for one release's compiled code, which checks no bounds.
        has_programs = any(array.dtype.names for array in state.values())
        return cls(
            names, tuple(entry.formula for entry in outcome.ranking), {} if has_programs else dict(state)
        )

    def known(self, problem: Problem) -> list[Formula]:
        """The formulas that use only variables that the problem has."""
        return [formula for formula in self.formulas if set(formula.variables) <= set(problem.names)]

    def state(self, problem: Problem) -> State:
        from eqscout.search.auto.run import state_of

        for_auto = state_of(sums_of(self.known(problem), problem.columns), problem.columns)
        if problem.names != self.names or any(array.dtype.names for array in self.genomes.values()):
            return for_auto
        return {**self.genomes, **for_auto}
