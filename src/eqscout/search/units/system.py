"""The system of units that a search works in, and the way from there back to the user's numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.algebra import Base, Sum, add, atom, constant, rebuild, scale
from eqscout.formula.rewrites import attempt
from eqscout.formula.sensitivity import fitted_constants
from eqscout.search.fitter import Fitter
from eqscout.search.guesses import guess_trees
from eqscout.search.noise import loss_shapes, table_error
from eqscout.search.outcome import Entry, Outcome
from eqscout.search.patches import Patch
from eqscout.search.pool import Pool
from eqscout.search.problem import TIDIED_ROWS, Problem
from eqscout.search.race import on_all_rows
from eqscout.search.residuals import Tangent
from eqscout.search.rounding import with_rounded_constants
from eqscout.search.scatter import learn_noise
from eqscout.search.translation import programs_of
from eqscout.search.units.analysis import constant_units
from eqscout.search.units.completion import completed
from eqscout.search.units.conversion import rescaled, shifted
from eqscout.search.units.declared import Units

_POOL = 200
_GRACE = 0.1


@dataclass(frozen=True, eq=False)
class System:
    """A value in it is the user's, plus its zero, times its factor. The target's come last."""

    given: Problem
    factors: Floats
    zeros: Floats

    @cached_property
    def problem(self) -> Problem:
        given, (*_, factor), (*_, zero) = self.given, self.factors, self.zeros
        if not self._converts:
            return given
        guesses = (self.converted(Formula(tree)) for tree in guess_trees(given.knowledge, given.names))
        return replace(
            given,
            knowledge=replace(given.knowledge, guesses=tuple(map(str, guesses))),
            inputs=(given.inputs + self.zeros[:-1]) * self.factors[:-1],
            target=(given.target + zero) * factor,
            error_bars=None if given.error_bars is None else given.error_bars * factor,
            whole=None,
        )

    def converted(self, formula: Formula) -> Formula:
        """A formula in the user's numbers, in those of this system."""
        if not self._converts:
            return formula
        root = shifted(formula.root, self._by_name(-self.zeros), self.zeros[-1])
        return Formula(rescaled(root, self._by_name(1 / self.factors), self.factors[-1]))

    def restated(self, entries: Sequence[Entry], found: Outcome, overdue: Callable[[], float]) -> list[Entry]:
        """The entries in the user's numbers, with a constant wherever a unit is needed."""
        trusted, fitter = found.trusted(self.given), None
        restated: list[Entry] = []
        for entry in entries:
            if restated and overdue() > _GRACE:
                break
            formula = self.in_given_numbers(entry.formula)
            if formula != entry.formula:
                fitter = fitter or _fitter(formula, entry.exact, trusted.sample(trusted.fitted_rows))
                formula = Formula(with_rounded_constants(formula.root, fitter))
            if formula != entry.formula or self._converts:
                error = table_error(formula.predict(trusted.table), trusted)
                entry = replace(entry, formula=formula, size=formula.size, error=error)
            if trusted.is_long and not restated and entry.error < np.inf and formula != found.best.formula:
                entry = on_all_rows(entry, trusted)
            units = constant_units(entry.formula.root, self._units)
            shown = tuple(units.get(abs(value), "") for value in fitted_constants(entry.formula))
            restated.append(replace(entry, units=shown))
        return restated

    def restated_patch(self, patch: Patch) -> Patch:
        factors, zeros = self._by_name(self.factors), self._by_name(self.zeros)
        box = {
            name: (low / factors[name] - zeros[name], high / factors[name] - zeros[name])
            for name, (low, high) in patch.box.items()
        }
        return replace(patch, box=box)

    def restated_pool(self, pool: Pool, suspects: Sequence[int]) -> Pool:
        if not self._converts:
            return pool

        def variable(base: Base) -> Sum:
            own = atom(self.given.columns.bases[base[1]])
            return scale(add(own, constant(float(self.zeros[base[1]]))), float(self.factors[base[1]]))

        def restate(formula: Sum) -> Sum:
            inner = rebuild(rebuild(formula, variable=pool.columns.from_zero), variable=variable)
            return add(scale(inner, float(1 / self.factors[-1])), constant(float(-self.zeros[-1])))

        found = (attempt(partial(restate, each)) for each in pool.formulas(pool.most_promising(_POOL)))
        programs = programs_of([formula for formula in found if formula is not None])
        return Pool.scored(programs, self.given.without(suspects).sample(TIDIED_ROWS))

    @property
    def _units(self) -> Units:
        assert self.given.units is not None
        return self.given.units

    @property
    def _converts(self) -> bool:
        return bool((self.factors != 1).any() or self.zeros.any())

    def _by_name(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.given.names, values[:-1].tolist(), strict=True))

    def in_given_numbers(self, formula: Formula) -> Formula:
        """The reverse of `converted`, with a constant wherever a unit is needed."""
        root = formula.root
        if self._converts:
            root = rescaled(root, self._by_name(self.factors), float(1 / self.factors[-1]))
        consistent, template = completed(root, self._units), self.given.columns.template
        if template is None or template.match(consistent):
            root = consistent
        if self.zeros.any():
            root = shifted(root, self._by_name(self.zeros), -self.zeros[-1])
        return Formula(root)


def _fitter(leader: Formula, is_exact: bool, problem: Problem) -> Fitter:
    """With the shape of noise that the leading formula leaves."""
    shapes, tangent = loss_shapes(problem), Tangent.of(leader, problem)
    is_given = problem.knowledge.loss or problem.error_bars is not None
    if is_exact or is_given or not np.isfinite(tangent.predicted).all():
        return Fitter(problem, shapes[-1])
    learned = replace(shapes[0], deviations=learn_noise(tangent)[1].deviations)
    return Fitter(problem, learned)
