"""Dimensional analysis of a formula: which of its numbers need a unit, and which unit.

Each fitted constant has an unknown unit, and so has each term's exact coefficient, even an unwritten 1. The
formula gives linear equations for their powers. Then each in turn is made a pure number, if it still can be.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.nodes import Call, Node, Real, Variable, is_fitted, walk
from eqscout.search.units.declared import TINY, Units
from eqscout.search.units.notation import write_unit
from eqscout.search.units.terms import as_power, factors_of, is_exact, is_sum, terms_of

_KEEP_THE_UNIT = ("abs", "min", "max")
_TAKE_ANY_UNIT = ("sign", "step")
_ABSOLUTE = {273.15: "K", 459.67: "degR"}


class Needs(NamedTuple):
    """The numbers of a formula that have a dimension."""

    terms: list[Node]
    """The very nodes of the terms whose exact coefficient has one."""
    constants: int
    """How many fitted constants have one. One that has two counts twice."""


def needs_of(root: Node, units: Units) -> Needs:
    analysis = _Analysis(root, units)
    needy = [term for term, unknown in analysis.coefficients if not analysis.make_pure(unknown)]
    terms = [term for term in needy if not _has_given_number(term)]
    twins = analysis.tie()
    constants = [unknown for _, unknown in analysis.constants if unknown not in twins]
    return Needs(terms, sum(not analysis.make_pure(unknown) for unknown in constants))


def constant_units(root: Node, units: Units) -> dict[float, str]:
    """By the magnitude of each fitted constant that is not a pure number, its unit in the user's symbols.

    `[x]` stands for the unit of a column x that was given none.
    """
    analysis = _Analysis(root, units)
    for _, unknown in analysis.coefficients:
        analysis.make_pure(unknown)
    analysis.name_unknown_units()
    analysis.tie()
    for _, unknown in analysis.constants:
        analysis.make_pure(unknown)
    found: dict[float, dict[str, None]] = {}
    for size, unknown in analysis.constants:
        found.setdefault(size, {})[analysis.text(unknown)] = None
    return {size: "; ".join(text or "1" for text in texts) for size, texts in found.items() if any(texts)}


def _has_given_number(term: Node) -> bool:
    """A decimal that the user wrote, such as 9.81 in a template, has whatever unit it needs."""
    return any(isinstance(factor, Real) and factor.given for factor, _ in factors_of(term))


class _Analysis:
    """A unit is a vector: powers of the symbols, of the missing columns' units, and of the unknowns."""

    def __init__(self, root: Node, units: Units) -> None:
        self._units, nodes = units, list(walk(root))
        self._rows = {name: row for row, name in enumerate(units.names)}
        used = {self._rows[node.name] for node in nodes if isinstance(node, Variable)} | {len(units.names)}
        missing = [row for row in units.unknown if row in used]
        self._first = self._next = len(units.symbols) + len(missing)
        self._width = self._first + len(missing) + 2 * len(nodes)
        self._missing = {row: self._new_unknown() for row in missing}
        self._solved: list[tuple[int, Floats]] = []
        self._ranked: list[tuple[int, int, Node]] = []
        self._has_zeros = bool(units.zeros.any())
        self._is_absolute = False
        self.constants: list[tuple[float, int]] = []
        self._require(self._sum(root) - self._column(len(units.names)))
        self.coefficients = [
            (term, unknown) for _, unknown, term in sorted(self._ranked, key=lambda r: r[:2])
        ]

    def make_pure(self, unknown: int) -> bool:
        return self._require(self._axis(unknown))

    def tie(self) -> set[int]:
        """Give the uses of one constant one unit where they can have it, and return the later uses."""
        return {
            later
            for (size, first), (same, later) in combinations(self.constants, 2)
            if size == same and self._require(self._axis(first) - self._axis(later))
        }

    def name_unknown_units(self) -> None:
        for place, unknown in enumerate(self._missing.values(), len(self._units.symbols)):
            self._require(self._axis(unknown) - self._axis(place))

    def text(self, unknown: int) -> str:
        units, powers = self._units, self._reduced(self._axis(unknown))[: self._first].round(9)
        given, missing = np.split(powers, [len(units.symbols)])
        powers = np.r_[units.simplest(given), missing]
        texts = [
            _ABSOLUTE.get(symbol.zero, symbol.text) if self._is_absolute else symbol.text
            for symbol in units.symbols
        ]
        texts += [f"[{(*units.names, units.target)[row]}]" for row in self._missing]
        totals = dict.fromkeys(texts, 0.0)
        for text, power in zip(texts, powers.tolist(), strict=True):
            totals[text] += power
        return write_unit(totals)

    def _sum(self, node: Node) -> Floats:
        return self._alike([self._term(term) for term, _ in terms_of(node)])

    def _alike(self, parts: list[Floats]) -> Floats:
        for part in parts[1:]:
            self._require(part - parts[0])
        return parts[0]

    def _term(self, term: Node) -> Floats:
        unknown, factors = self._new_unknown(), factors_of(term)
        # An exact number may be a conversion or the zero of a scale, so the terms without one come first.
        numbers = sum(is_exact(factor) for factor, _ in factors)
        self._ranked.append((bool(numbers) + (0 < numbers == len(factors)), unknown, term))
        self._is_absolute |= self._has_zeros and isinstance(term, Real) and term.given
        return self._axis(unknown) + self._product(term)

    def _product(self, node: Node) -> Floats:
        return sum((side * self._factor(factor) for factor, side in factors_of(node)), np.zeros(self._width))

    def _factor(self, node: Node) -> Floats:
        if isinstance(node, Variable):
            return self._column(self._rows[node.name])
        if is_fitted(node):
            self.constants.append((abs(node.value), self._new_unknown()))
            return self._axis(self.constants[-1][1])
        if isinstance(node, Call) and not is_exact(node):
            if is_sum(node):
                return self._sum(node)
            if power := as_power(node):
                base = self._sum(power[0])
                is_converted = any(is_exact(factor) for factor, _ in factors_of(power[0]))
                if is_converted and is_fitted(node.arguments[-1]) and self._is_pure(base):
                    self._require(base)  # a group under a fitted power holds its own conversion
                return power[1] * base
            arguments = list(map(self._sum, node.arguments))
            if node.operator in _KEEP_THE_UNIT:
                return self._alike(arguments)
            if node.operator not in _TAKE_ANY_UNIT:
                self._alike([np.zeros(self._width), *arguments])
        return np.zeros(self._width)

    def _column(self, row: int) -> Floats:
        if row in self._missing:
            return self._axis(self._missing[row])
        unit = np.zeros(self._width)
        unit[: len(self._units.symbols)] = self._units.powers[row]
        return unit

    def _new_unknown(self) -> int:
        self._next += 1
        return self._next - 1

    def _axis(self, place: int) -> Floats:
        unit = np.zeros(self._width)
        unit[place] = 1.0
        return unit

    def _require(self, unit: Floats) -> bool:
        """Add the equation that this is no unit at all. False if it is bound to have a dimension."""
        unit = self._reduced(unit)
        pivot = self._first + int(np.abs(unit[self._first :]).argmax())
        if abs(unit[pivot]) < TINY:
            return self._is_pure(unit)
        self._solved.append((pivot, unit / unit[pivot]))
        return True

    def _reduced(self, unit: Floats) -> Floats:
        for pivot, equation in self._solved:
            if share := unit[pivot]:
                unit = unit - share * equation
        return unit

    def _is_pure(self, unit: Floats) -> bool:
        dimension = unit[: len(self._units.symbols)] @ self._units.symbol_dimensions
        return bool((np.abs(dimension) < TINY).all())
