"""The formulas that a search ends with, dominated ones too."""

from dataclasses import dataclass

import numpy as np

from eqscout.arrays import Floats, Ints, Records
from eqscout.formula.algebra import Sum
from eqscout.kernels.evaluate import predict
from eqscout.kernels.pareto import pareto_ranks
from eqscout.kernels.program import read_program
from eqscout.search.columns import Columns
from eqscout.search.problem import Problem
from eqscout.search.translation import sum_of


@dataclass(frozen=True)
class Pool:
    programs: Records
    errors: Floats
    """The RMS error of each program."""
    columns: Columns

    @classmethod
    def scored(cls, programs: Records, problem: Problem) -> "Pool":
        """Keep the programs that are finite on every row."""
        columns, unit = problem.columns, np.abs(problem.target).max() or 1.0
        with np.errstate(all="ignore"):
            gaps = (predict(programs, columns.values(problem.inputs)) - problem.target) / unit
            errors = unit * np.sqrt(np.mean(gaps * gaps, axis=1))
        return cls(programs, errors, columns).take(np.flatnonzero(np.isfinite(errors)))

    def __len__(self) -> int:
        return len(self.programs)

    @property
    def sizes(self) -> Ints:
        return np.asarray(self.programs["length"])

    def front(self) -> Ints:
        return np.flatnonzero(pareto_ranks(self.errors, self.sizes) == 0)

    def most_promising(self, count: int) -> Ints:
        """All of a small pool, in the engine's order; of a large one, the Pareto fronts in turn."""
        if len(self) <= count:
            return np.arange(len(self))
        # Errors that agree to many digits are one function, in many spellings.
        by_size = np.argsort(self.sizes, kind="stable")
        with np.errstate(divide="ignore"):
            distinct = by_size[np.unique(np.log(self.errors[by_size]).round(7), return_index=True)[1]]
        ranks = pareto_ranks(self.errors[distinct], self.sizes[distinct])
        return distinct[np.argsort(ranks, kind="stable")[:count]]

    def formulas(self, indices: Ints) -> list[Sum]:
        found = (
            sum_of(read_program(self.programs[index]), self.columns.bases, self.columns.definitions)
            for index in indices
        )
        return [formula for formula in found if formula is not None]

    def take(self, indices: Ints) -> "Pool":
        return Pool(self.programs[indices], self.errors[indices], self.columns)

    def predict(self, points: Floats) -> Floats:
        """Each formula at each point, with shape (formulas, points). NaN outside a formula's domain."""
        return predict(self.programs, self.columns.values(points))
