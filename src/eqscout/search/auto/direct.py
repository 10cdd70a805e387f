"""A run that is over before it starts, because a short power law or polynomial matches every row.

Setting up the islands takes several times as long as solving for those two.
"""

from collections.abc import Iterator
from itertools import chain

from eqscout.arrays import Records
from eqscout.formula.algebra import Sum
from eqscout.kernels.rows import BLOCK
from eqscout.search.auto.ending import has_rows_to_spare, is_final
from eqscout.search.auto.polynomials import polynomials
from eqscout.search.auto.power_laws import power_laws
from eqscout.search.auto.run import state_of
from eqscout.search.engine import State
from eqscout.search.fitter import Fitter
from eqscout.search.noise import noise_shapes
from eqscout.search.problem import Problem
from eqscout.search.translation import Freedom, Layout, programs_of


class DirectRun:
    team = leader = None
    spent = 0.0

    def __init__(self, law: Sum, fitter: Fitter) -> None:
        self.candidates = 1
        self._fitter, self._formulas = fitter, [law]
        # The front: the law, less and less of it.
        while simpler := list(_with_one_part_dropped(self._formulas[-1])):
            self.candidates += len(simpler)
            if (closest := fitter.settle(min(simpler, key=self._error), Freedom.OUTER)) is None:
                break
            self._formulas.append(closest.formula)

    @classmethod
    def of(cls, problem: Problem) -> "DirectRun | None":
        """None if the islands are needed."""
        columns, rows = problem.columns, problem.sample(BLOCK)
        if columns.definitions or problem.focus.is_noisy:
            return None
        fitter = Fitter(rows, noise_shapes(rows)[-1])
        if not has_rows_to_spare(fitter):
            return None
        table = fitter.inputs, rows.target, [columns.bases[column] for column in columns.varying]
        for formula in chain(power_laws(*table), polynomials(*table, unique=True)):
            found = fitter.settle(formula, Freedom.OUTER)
            if found and is_final(found) and problem.rules.admits(found.formula, found.structure):
                return cls(found.formula, fitter)
        return None

    def exchange(self) -> bool:
        return True

    def programs(self) -> Records:
        return programs_of(self._formulas)

    def state(self) -> State:
        return state_of(self._formulas, self._fitter.columns)

    def _error(self, formula: Sum) -> float:
        return self._fitter.fit(Layout.of(formula, Freedom.OUTER).instructions, patience=3)


def _with_one_part_dropped(formula: Sum) -> Iterator[Sum]:
    """A term of a sum, or a factor of a single term. The last one stays."""
    if len(formula) > 1:
        yield from (formula[:place] + formula[place + 1 :] for place in range(len(formula)))
    elif formula and len(product := formula[0][0]) > 1:
        yield from (((product[:place] + product[place + 1 :], 1.0),) for place in range(len(product)))
