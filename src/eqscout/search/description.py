"""Description length: the bits that it takes to write down a formula, and then the data given the formula."""

import math
from collections.abc import Hashable
from functools import cache, lru_cache
from typing import NamedTuple

from eqscout.formula.algebra import (
    EXTREMES,
    GROUP,
    SCALE_FREE,
    VARIABLES,
    Base,
    Sum,
    constant_part,
    is_constant,
)
from eqscout.formula.calls import scale_partners, unpacked
from eqscout.formula.definitions import definition_of, is_defined
from eqscout.formula.numbers import exact
from eqscout.formula.operators import OPERATORS

CONSTANT_BITS = 4.0
"""For a fitted constant's sign and order of magnitude. Its digits are paid for apart."""
_TERM_BITS = OPERATORS["add"].cost
_FACTOR_BITS = OPERATORS["mul"].cost
_GROUP_BITS = 2.0
_OWN_OPERATOR_BITS = 2.0  # the user expects it, however long its definition
_NESTING_BITS = 4.0  # laws seldom put one function inside another, and chance fits often do
_REPEAT_BITS = 3.0  # to point back at a constant or a subexpression
# Measured quantities have units, so beside a fitted constant a coefficient is seldom exactly 1, or exactly
# another coefficient. A law from theory may have no fitted constant at all.
_COINCIDENCE_BITS = 7.0
_ALL_EXACT_BITS = 3.0
_ALL_EXACT_COINCIDENCE_BITS = 2.0
_COMMON_POWERS = (0.5, 1.5, 2, 3, 4)
_RARE_POWERS = (1 / 3, 2 / 3, 2.5, 5)
_ODD_FUNCTIONS = {
    "tanh": 3.0,
    "atan": 3.0,
    "asin": 3.0,
    "acos": 4.0,
    "tan": 5.0,
    "sinh": 5.0,
    "cosh": 5.0,
    "asinh": 6.0,
}
_FEW_ROWS = 16
_MANY_ROWS = 64
_STEEPEST = 200  # a higher power is a step in disguise
_EVIDENCE_BITS = 24.0  # an exact fit must save this much, or a search of millions could hit it by luck


class Structure(NamedTuple):
    key: Hashable
    """The same for formulas that differ only in their fitted constants."""
    constants: int
    bits: float
    """For everything but the fitted constants."""
    operators: frozenset[str]
    """Functions and powers in it, named as in the operator table."""
    columns: frozenset[int]
    ties: int
    """How many more constants it would have if none were used twice."""
    exact_coefficients: int
    """How many more constants it would have if its exact coefficients were fitted too."""
    oddness: float
    """Bits for the parts that laws seldom have, and that chance fits use to bend a curve."""

    @property
    def length(self) -> float:
        """A measure of size that does not depend on the data."""
        return self.bits + 7 * self.constants


class _Reader:
    def __init__(self, column_bits: list[float]) -> None:
        self.column_bits = column_bits
        self.bits = self.oddness = 0.0
        self.depth = self.brackets = self.ties = self.exact_coefficients = 0
        self.fitted: set[float] = set()
        self.bases: dict[Base, int] = {}
        self.operators: set[str] = set()
        self.columns: set[int] = set()

    def read(self, a: Sum, outermost: bool = False) -> int:
        self.bits += _TERM_BITS * max(len(a) - 1, 0)
        # An offset to the whole formula is always allowed.
        if len(a) > 1 + (outermost and bool(constant_part(a))):
            self.operators.add("add")
        terms = []
        for product, coefficient in a:
            factors = sorted(
                [(self._base(base), self._exponent(exponent, base[0])) for base, exponent in product]
            )
            terms.append((factors, self._number(coefficient)))
            self.exact_coefficients += terms[-1][1] != 0
            self.bits += _FACTOR_BITS * len(product) if product else 1.0
            if len(product) > 1 and sum([exponent > 0 for _, exponent in product]) > 1:
                self.operators.add("mul")
        # Sorted anew, because the formula's own order depends on its constants.
        return hash(tuple([(*factors, number) for factors, number in sorted(terms)]))

    def _base(self, base: Base) -> int:
        kind, inside = base
        if kind in VARIABLES:
            self.bits += self.column_bits[inside]
            self.columns.add(inside)
            return hash((inside, 2))
        if base in self.bases:
            self.bits += _REPEAT_BITS
        elif kind in EXTREMES or is_defined(kind):
            self.bases[base] = self._call(kind, unpacked(inside))
        else:
            nests = kind != GROUP
            self.bits += OPERATORS[kind].cost + _NESTING_BITS * self.depth if nests else _GROUP_BITS
            self.exact_coefficients -= not nests or kind in SCALE_FREE or (kind == "log" and len(inside) == 1)
            self.oddness += _ODD_FUNCTIONS.get(kind, 0.0)
            self.depth, self.brackets = self.depth + nests, self.brackets + 1
            self.bases[base] = hash((_KINDS[kind], self.read(inside), 3))
            self.depth, self.brackets = self.depth - nests, self.brackets - 1
            self.operators.add(kind)
        return self.bases[base]

    def _call(self, kind: str, arguments: list[Sum]) -> int:
        if kind in EXTREMES:
            self.operators.add(kind)
            self.exact_coefficients -= 1
            label, cost = float(_KINDS[kind]), OPERATORS[kind].cost
        elif (definition := definition_of(kind)).name:
            # Where the order makes no difference, the first argument is the one that varies.
            label, cost = definition.tag, _OWN_OPERATOR_BITS + 0.5 * is_constant(arguments[0])
            if len(arguments) > 1:  # Its other arguments set the scale, so a bare one is no coincidence.
                self.exact_coefficients -= sum(
                    len(a) == 1 and a[0][1] == 1 for a in arguments if not is_constant(a)
                )
        else:
            # Of a template, only what was searched for is paid for. No two of its named constants are one.
            count = len(definition.constants)
            self.fitted.update(range(-count, 0))
            self.exact_coefficients -= 1 + len(scale_partners(kind))
            return hash(tuple([self.read(argument, outermost=True) for argument in arguments[count:]]))
        self.bits += cost + _NESTING_BITS * self.depth
        self.depth += 1
        keys = [self.read(argument) for argument in arguments]
        self.depth -= 1
        return hash((label, *keys, 4))

    def _exponent(self, exponent: float, kind: str) -> float:
        if exponent != 1:
            self.oddness += _oddness_of_power(abs(exponent), kind, self.depth, self.brackets > 0)
        if exponent < 0:
            self.bits += 0.5
            self.operators.add("div")
        if exponent % 1:
            self.operators.add("pow" if exponent % 0.125 else "sqrt")
        if abs(exponent) >= 2:
            self.operators.add("square" if abs(exponent) < _STEEPEST else "steep power")
        key = self._number(exponent)
        self.bits += 0.0 if key else OPERATORS["pow"].cost
        return key

    def _number(self, value: float) -> float:
        if number := exact(value):
            self.bits += number.bits
            return math.copysign(number.value, value) * 3.0  # Python hashes -1 and -2 alike
        if abs(value) in self.fitted:
            self.bits += _REPEAT_BITS
            self.ties += 1
        self.fitted.add(abs(value))
        return 0.0


@lru_cache(maxsize=1024)
def _oddness_of_power(size: float, kind: str, depth: int, enclosed: bool) -> float:
    """Bits for raising a base of this kind, inside `depth` functions, to plus or minus `size`.

    A base is `enclosed` in any brackets, those of a function included.
    """
    if size == 1:
        return 2.0 if kind in _ODD_FUNCTIONS or kind in ("sin", "cos") else 0.0
    bits = 3.0 if depth and size % 1 else 0.0
    if exact(size) and size not in _COMMON_POWERS:
        bits += 2.0 if size in _RARE_POWERS else 5.0
    if kind in VARIABLES and enclosed and exact(size) and size not in (0.5, 2):
        bits += 3.0
    if kind == GROUP:
        return bits + (0.0 if size in (0.5, 2) else 2.0)
    return bits + (0.0 if kind in VARIABLES else 1.0 if size == 2 else 5.0)


_KINDS = {kind: index for index, kind in enumerate([GROUP, *OPERATORS])}  # a string's hash varies by process


def structure_of(a: Sum, column_bits: list[float]) -> Structure:
    reader = _Reader(column_bits)
    key = reader.read(a, outermost=True)
    count = len(reader.fitted)
    operators = frozenset(reader.operators - {GROUP})
    return Structure(
        (key, count),
        count,
        reader.bits,
        operators,
        frozenset(reader.columns),
        reader.ties,
        reader.exact_coefficients,
        reader.oddness,
    )


_IMPLIED = {
    "sub": ["add"],
    "mul": ["square"],
    "inv": ["div"],
    "pow": ["square", "sqrt", "div"],
    "sin": ["cos"],
    "cos": ["sin"],
    "max": ["min"],
    "min": ["max"],
}


@cache
def expressible(operators: tuple[str, ...]) -> frozenset[str]:
    """What a structure may use when a formula may use only `operators`."""
    return frozenset(operators).union(*(_IMPLIED.get(name, ()) for name in operators))


def description_bits(
    structure: Structure, error: float, rows: int, *, noisy: bool, misfit: float = 1.0
) -> float:
    """The length of formula and data together, less that of the data alone.

    A formula whose relative error is `error` saves log2(1/error) bits on each row. Each fitted constant
    needs the same precision, so it costs a row's saving: three constants on three rows explain nothing.
    `misfit` is as in `Focus`.
    """
    saving = -math.log2(error)
    form = structure.bits + structure.constants * (CONSTANT_BITS + 0.5 * math.log2(rows))
    if noisy:
        # On a few rough rows most forms draw the same curve, so the choice of one is not paid for in full.
        form *= max(rows / (rows + _FEW_ROWS), 0.35)
        form *= rows / independent_rows(rows, misfit)
        coincidences = structure.exact_coefficients + structure.ties
        if structure.constants:
            form += _COINCIDENCE_BITS * coincidences
        else:
            form += _ALL_EXACT_BITS + _ALL_EXACT_COINCIDENCE_BITS * coincidences
        form += structure.oddness
    return form + structure.constants * max(saving, 0.0) - rows * saving


def independent_rows(rows: int, misfit: float = 1.0) -> float:
    """Residuals that are misfit are not independent, and on many rows overstate the evidence for detail."""
    return float(rows / max(rows / _MANY_ROWS, 1.0) ** min(0.1 + misfit, 0.4))


def is_convincing(bits: float) -> bool:
    return bits < -_EVIDENCE_BITS
