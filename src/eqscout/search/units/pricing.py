"""What a formula pays, in bits, for its constants that need a unit."""

from collections.abc import Callable, Hashable
from functools import cache

from eqscout.formula.algebra import GROUP, Base, Sum, atom
from eqscout.formula.nodes import Node, Real, call
from eqscout.formula.numbers import exact
from eqscout.formula.operators import OPERATORS
from eqscout.search.units.analysis import needs_of
from eqscout.search.units.declared import Units
from eqscout.search.units.terms import product_of, total_of

_ANY_UNIT_BITS = 12.0
_UNIT_BITS = 1.0  # little, or a power law with one such constant would beat a straight line with two
_EXACT_WITH_UNIT_BITS = 8.0  # it will be shown as a fitted constant, so it must not be cheaper than one


class UnitPrices:
    def __init__(self, units: Units, written: Callable[[Sum], Node]) -> None:
        self._units, self._written = units, cache(written)
        self._known: dict[Hashable, float] = {}

    def bits(self, formula: Sum, key: Hashable) -> float:
        """`key` is that of the formula's structure."""
        if key not in self._known:
            terms, constants = needs_of(self._tree(formula), self._units)
            count = len(terms) + constants
            self._known[key] = (
                _ANY_UNIT_BITS * bool(count) + _UNIT_BITS * count + _EXACT_WITH_UNIT_BITS * len(terms)
            )
        return self._known[key]

    def _tree(self, formula: Sum) -> Node:
        """Far quicker than the spelling that the user sees, and with the same dimensions."""
        terms = []
        for product, coefficient in formula:
            factors: list[Node] = [] if exact(coefficient) else [Real(coefficient)]
            for part, exponent in product:
                base = self._base(part)
                factors.append(base if exponent == 1 else call("pow", base, Real(exponent)))
            terms.append((product_of([(factor, 1) for factor in factors]), 1))
        return total_of(terms) if terms else Real(0.0)

    def _base(self, base: Base) -> Node:
        kind, inside = base
        if kind == GROUP:
            return self._tree(inside)
        if kind == "log" and len(inside) == 1:  # the canonical form has moved its constant out
            return call(kind, call("mul", Real(1.0), self._tree(inside)))
        if kind in OPERATORS and OPERATORS[kind].arity == 1:
            return call(kind, self._tree(inside))
        return self._written(atom(base))
