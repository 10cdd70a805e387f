"""Fitted powers of whole groups, as in Nu = 0.023*Re**0.8*Pr**0.4.

The canonical form gives each variable an exponent of its own, and those never quite cancel each other's
units. So such formulas are ranked once more, with groups in the place of the variables that do not repeat.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.algebra import VARIABLES, Sum, rebuild, sums_within
from eqscout.formula.definitions import mapped
from eqscout.formula.nodes import Call, Node, Variable, substituted
from eqscout.formula.numbers import exact
from eqscout.formula.rewrites import attempt
from eqscout.search.outcome import Entry, Outcome
from eqscout.search.problem import TIDIED_ROWS, Problem
from eqscout.search.selection import rank_formulas
from eqscout.search.translation import sums_of
from eqscout.search.units.comparing import bits_on
from eqscout.search.units.groups import reductions, sum_of_monomial, values_of
from eqscout.search.units.terms import factors_of, product_of

_LEADERS = 4
_REDUCTIONS = 3


def with_powers_of_groups(found: Outcome, problem: Problem, overdue: Callable[[], float]) -> list[Entry]:
    """The ranking, with a new leader if a power of a group makes a shorter description."""
    ranking = found.ranking
    tidy = sums_of((entry.formula for entry in ranking[:_LEADERS]), problem.columns)
    # Tidying may have given up such a power to save its units, so the engine's own leaders count too.
    raw = [] if found.best.exact else found.pool.formulas(np.arange(min(len(found.pool), 2 * _LEADERS)))
    leaders = [
        rebuild(formula, variable=problem.columns.from_zero)
        for formula in [*tidy[: 1 if found.best.exact else None], *raw]
        if _raises_a_product(formula)
    ]
    if not leaders or problem.columns.template:
        return list(ranking)
    best = ranking[0]
    for repeating, groups, _ in reductions(problem)[:_REDUCTIONS]:
        change = np.eye(len(problem.names))
        change[[place for place in range(len(change)) if place not in repeating]] = np.reshape(
            groups, (-1, len(change))
        )
        if overdue() < 0 and (entry := _best_after(change, leaders, found.best, problem, overdue)):
            best = entry if entry.bits < best.bits - 1 else best
    if best is ranking[0]:
        return list(ranking)
    return [best, replace(ranking[0], distinct=True), *ranking[1:]]


def _best_after(
    change: Floats, formulas: list[Sum], rival: Entry, problem: Problem, overdue: Callable[[], float]
) -> Entry | None:
    """`change` has a row of exponents for each new variable, which takes the name of the one it replaces."""
    assert problem.units is not None
    mixed = np.flatnonzero(np.count_nonzero(change, axis=1) > 1)
    inputs = np.column_stack([values_of(tuple(row), problem.inputs) for row in change])
    if not (mixed.size and np.isfinite(inputs).all()):
        return None
    powers = problem.units.powers.copy()
    powers[mixed] = 0.0
    changed = replace(problem, inputs=inputs, whole=None, units=replace(problem.units, powers=powers))
    old = [sum_of_monomial(tuple(row), changed) for row in np.linalg.inv(change).round(15).tolist()]
    found = (attempt(partial(rebuild, formula, variable=lambda base: old[base[1]])) for formula in formulas)
    ranked = rank_formulas([formula for formula in found if formula], changed, overdue)
    if not ranked:
        return None
    groups: dict[Node, Node] = {
        Variable(problem.names[place]): problem.rules.written(
            sum_of_monomial(tuple(change[place].tolist()), problem)
        )
        for place in mixed
    }
    formula = Formula(mapped(substituted(ranked[0].formula.root, groups), _as_one_fraction))
    rows = problem.sampled_rows(TIDIED_ROWS)
    gain = bits_on(rows, rival.formula, problem) - bits_on(rows, ranked[0].formula, changed)
    return replace(ranked[0], formula=formula, size=formula.size, bits=rival.bits - gain)


def _raises_a_product(formula: Sum) -> bool:
    return any(
        sum(kind in VARIABLES and not exact(exponent) for (kind, _), exponent in product) > 1
        for inner in sums_within(formula)
        for product, _ in inner
    )


def _as_one_fraction(node: Node) -> Node:
    return (
        product_of(factors_of(node)) if isinstance(node, Call) and node.operator in ("mul", "div") else node
    )
