"""Smaller problems, in dimensionless groups, whose formulas are consistent whatever they are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eqscout.formula.algebra import Sum, multiply, rebuild
from eqscout.formula.rewrites import attempt
from eqscout.search.description import structure_of
from eqscout.search.problem import Problem
from eqscout.search.units.groups import Monomial, reductions, sum_of_monomial, values_of

_MOST_VIEWS = 6
_CONSTANT = 1e-12


@dataclass(frozen=True)
class View:
    """The target over `scale`, against the `groups`."""

    scale: Monomial
    groups: tuple[Monomial, ...]

    def problem(self, whole: Problem) -> Problem:
        scale = values_of(self.scale, whole.inputs)
        return replace(
            whole,
            names=tuple(f"group {number}" for number in range(len(self.groups))),
            inputs=np.column_stack([values_of(group, whole.inputs) for group in self.groups]),
            target=whole.target / scale,
            error_bars=None if whole.error_bars is None else whole.error_bars / np.abs(scale),
            whole=None,
            units=None,
            starts=(),
        )

    def expanded(self, formula: Sum, own: Problem, whole: Problem) -> Sum | None:
        """A formula of this view's `own` problem, in the variables of the `whole`."""

        def expand() -> Sum:
            in_groups = rebuild(formula, variable=own.columns.from_zero)
            inner = rebuild(in_groups, variable=lambda base: sum_of_monomial(self.groups[base[1]], whole))
            return multiply(sum_of_monomial(self.scale, whole), inner)

        return attempt(expand)


def views_of(problem: Problem) -> list[View]:
    """The likeliest few. There is none if the law must have a constant with a unit."""
    assert problem.units is not None
    if problem.columns.template or len(problem.names) in problem.units.unknown:
        return []
    found: dict[tuple[Monomial, frozenset[Monomial]], View] = {}
    for view in _usable_views(problem):
        either_way = frozenset(max(group, tuple(-each for each in group)) for group in view.groups)
        found.setdefault((view.scale, either_way), view)
        if len(found) == _MOST_VIEWS:
            break
    return list(found.values())


def _usable_views(problem: Problem) -> Iterator[View]:
    values = partial(values_of, inputs=problem.inputs)
    for repeating, groups, scale in reductions(problem):
        if scale is None or not repeating:
            return
        products = (sum_of_monomial(monomial, problem) for monomial in (scale, *groups))
        if not all(
            structure_of(each, problem.columns.bits).operators <= problem.rules.operators for each in products
        ):
            continue
        with np.errstate(all="ignore"):
            columns = np.array([problem.target / values(scale), values(scale), *map(values, groups)])
        if np.isfinite(columns).all():
            varies = np.ptp(columns, axis=1) > _CONSTANT * np.abs(columns).max(axis=1)
            varying = (group for group, kept in zip(groups, varies[2:], strict=True) if kept)
            yield View(scale, tuple(varying) if varies[0] else ())
