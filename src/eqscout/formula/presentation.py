"""Turn a canonical formula into the tree that a textbook would print.

One function has many spellings: `1 + x/K` or `K + x`, `exp(-k*t)` or `exp(-t/tau)`. The one with the fewest
symbols and digits is taken, which is usually the one in which the law was stated.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from itertools import product as every_choice

from eqscout.formula.algebra import (
    EXTREMES,
    GROUP,
    VARIABLES,
    Base,
    Product,
    Sum,
    Term,
    add,
    atom,
    constant,
    constant_part,
    power,
    scale,
)
from eqscout.formula.calls import packed, scale_partners, unpacked
from eqscout.formula.definitions import definition_of, is_defined, written_out
from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable, call, walk
from eqscout.formula.numbers import apparent_digits, exact, without_rounding_error
from eqscout.formula.readability import reading_effort

_Factor = tuple[Base, float]
_MOST_SPELLINGS = 40


def present(
    a: Sum, columns: Sequence[tuple[str, float]], operators: Sequence[str], plain: bool = False
) -> Node:
    """`columns` gives each column's variable, and the origin that it is measured from.

    `plain` takes each product as it stands, which is far quicker than comparing its spellings.
    """
    return written_out(_Writer(columns, operators, plain).sum(a, outermost=True))


def _easiest(spellings: Iterable[Node]) -> Node:
    """Mostly they are all the same, and then there is nothing to weigh."""
    first, *others = dict.fromkeys(spellings)
    return min(first, *others, key=reading_effort) if others else first


def _is_negation(node: Node) -> bool:
    return isinstance(node, Call) and node.operator == "neg"


def _falling_degree(term: Term) -> tuple[bool, float]:
    return not term[0], -sum(exponent for base, exponent in term[0] if base[0] in VARIABLES)


def _times(factors: Sequence[Node]) -> Node:
    return reduce(lambda left, right: call("mul", left, right), factors) if factors else Integer(1)


def _quotient(above: Sequence[Node], below: Sequence[Node]) -> Node:
    return call("div", _times(above), _times(below)) if below else _times(above)


def _raised(base: Node, exponent: Node) -> Node:
    if exponent == Integer(1):
        return base
    if exponent == Integer(2):
        return call("square", base)
    return (
        call("sqrt", base) if exponent == call("div", Integer(1), Integer(2)) else call("pow", base, exponent)
    )


def _number(size: float) -> tuple[list[Node], list[Node]]:
    """A positive number, as the factors above and below a fraction bar."""
    number = exact(size)
    if number is None:
        return [Real(size)], []
    sides: list[list[Node]] = []
    for integer, pi_power in (
        (number.fraction.numerator, number.pi_power),
        (number.fraction.denominator, -number.pi_power),
    ):
        factors: list[Node] = [Integer(integer)] if integer > 1 else []
        if pi_power > 0:
            factors.append(_raised(Pi(), Integer(pi_power)))
        sides.append([call("sqrt", _times(factors))] if number.root and factors else factors)
    return sides[0], sides[1]


def _bundled(product: Product) -> list[_Factor]:
    """Factors under like roots or fitted powers go under one: sqrt(a*b/c), (x/y)**0.37."""
    factors, bundles = [], dict[float, list[_Factor]]()
    for base, exponent in product:
        if exponent % 1:
            bundles.setdefault(abs(exponent), []).append((base, math.copysign(1.0, exponent)))
        else:
            factors.append((base, exponent))
    for size, members in bundles.items():
        sign = max(direction for _, direction in members)
        inside = tuple((base, direction * sign) for base, direction in members)
        factors.append((members[0][0] if len(members) == 1 else (GROUP, ((inside, 1.0),)), size * sign))
    return sorted(factors, key=lambda factor: (factor[0][0] not in VARIABLES, factor[0][0] != GROUP))


def _rescalings(factor: _Factor) -> list[tuple[_Factor, float]]:
    """Ways to write a factor, each with the number that it then leaves outside."""
    (kind, inside), exponent = factor
    if kind == "log" and len(inside) == 1 and len(inside[0][0]) > 1 and exponent == 1:
        return [(factor, 1.0), (((kind, power(inside, -1.0)), 1.0), -1.0)]
    if exponent % 1 and exponent < 0 and (kind != GROUP or len(inside) == 1):
        whole = inside if kind == GROUP else atom(factor[0])
        return [(factor, 1.0), (((GROUP, power(whole, -1.0)), -exponent), 1.0)]
    if kind in EXTREMES and exponent == 1:
        sizes = dict.fromkeys(
            abs(coefficient) for argument in unpacked(inside) for _, coefficient in argument
        )
        return [(_stretched(factor, size), size) for size in sizes]
    if kind != GROUP or len(inside) == 1:
        return [(factor, 1.0)]
    leads = [coefficient if exponent % 1 == 0 else abs(coefficient) for _, coefficient in inside]
    return [(((GROUP, _divided(inside, lead)), exponent), lead**exponent) for lead in dict.fromkeys(leads)]


def _divided(a: Sum, divisor: float) -> Sum:
    return tuple((product, without_rounding_error(coefficient / divisor)) for product, coefficient in a)


def _stretched(factor: _Factor, divisor: float) -> _Factor:
    (kind, inside), exponent = factor
    return (kind, packed(_divided(argument, divisor) for argument in unpacked(inside))), exponent


def _leading_constant(node: Node) -> tuple[float, Node] | None:
    """A product as its first factor, if that is a fitted constant, and the rest."""
    match node:
        case Real(value):
            return value, Integer(1)
        case Call("neg" | "mul" | "div" as name, (first, *others)) if split := _leading_constant(first):
            if name == "neg":
                return -split[0], split[1]
            return split[0], others[0] if (name, split[1]) == ("mul", Integer(1)) else call(
                name, split[1], *others
            )
    return None


def _absorbing(factor: _Factor, size: float) -> _Factor | None:
    """The factor with a positive number taken inside it."""
    (kind, inside), exponent = factor
    if kind == "exp":
        return (kind, add(inside, constant(math.log(size)))), exponent
    if kind in EXTREMES and exponent == 1:
        return _stretched(factor, 1 / size)
    if kind != GROUP and exponent % 1 == 0:
        return None
    whole = inside if kind == GROUP else atom(factor[0])
    return (GROUP, _divided(whole, size ** (-1 / exponent))), exponent


@dataclass
class _Writer:
    columns: Sequence[tuple[str, float]]
    operators: Sequence[str]
    plain: bool = False
    absorbs: bool = True
    """A coefficient may move into one of its factors."""
    _written: dict[Sum, Node] = field(default_factory=dict)

    def sum(self, a: Sum, outermost: bool = False) -> Node:
        if a not in self._written:
            self._written[a] = _easiest(self._sum_spellings(a, outermost))
        return self._written[a]

    def _sum_spellings(self, a: Sum, outermost: bool) -> Iterator[Node]:
        offset = constant_part(a)
        if offset and len(a) == 2:
            product, slope = a[1]
            (kind, column), exponent = product[0]
            if len(product) == 1 and kind in VARIABLES and exponent == 1:
                name, origin = self.columns[column]
                zero = origin - offset / slope
                if origin or not outermost or apparent_digits(zero) + 2 < apparent_digits(offset):
                    yield self._with_coefficient(slope, [self._shifted(name, zero)], [])
                if origin:
                    return
        ordered = sorted(a, key=_falling_degree) if outermost else a
        terms = [self._term(*term) for term in ordered] or [Integer(0)]
        first = next((index for index, term in enumerate(terms) if not _is_negation(term)), 0)
        total = terms.pop(first)
        for term in terms:
            negative = isinstance(term, Call) and _is_negation(term) and term.arguments[0]
            total = call("sub", total, negative) if negative else call("add", total, term)
        yield total

    def _shifted(self, name: str, origin: float) -> Node:
        if not origin:
            return Variable(name)
        return call("sub" if origin > 0 else "add", Variable(name), _quotient(*_number(abs(origin))))

    def _term(self, product: Product, coefficient: float) -> Node:
        if self.plain:
            return self._product(_bundled(product), coefficient)
        return _easiest(self._term_spellings(_bundled(product), coefficient))

    def _term_spellings(self, factors: list[_Factor], coefficient: float) -> Iterator[Node]:
        yield self._product(factors, coefficient)
        with suppress(ArithmeticError, ValueError):
            for choice in islice(every_choice(*map(_rescalings, factors)), _MOST_SPELLINGS):
                rescaled = [factor for factor, _ in choice]
                outside = coefficient * math.prod(number for _, number in choice)
                if not 1e-300 < abs(outside) < 1e300:
                    continue
                yield self._product(rescaled, outside)
                for index, factor in enumerate(rescaled):
                    if self.absorbs and abs(outside) != 1 and (taken := _absorbing(factor, abs(outside))):
                        others = rescaled[:index], rescaled[index + 1 :]
                        yield self._product([*others[0], taken, *others[1]], math.copysign(1.0, outside))

    def _product(self, factors: list[_Factor], coefficient: float) -> Node:
        above: list[Node] = []
        below: list[Node] = []
        for base, exponent in factors:
            (above if exponent > 0 else below).append(
                _raised(self._base(base), _quotient(*_number(abs(exponent))))
            )
        return self._with_coefficient(coefficient, above, below)

    def _with_coefficient(self, coefficient: float, above: list[Node], below: list[Node]) -> Node:
        size = abs(coefficient)
        top, bottom = _number(size)
        if above and not exact(size) and apparent_digits(1 / size) < apparent_digits(size):
            top, bottom = [], [Real(1 / size)]
        node = _quotient(top + above, bottom + below)
        return call("neg", node) if coefficient < 0 else node

    def _base(self, base: Base) -> Node:
        kind, inside = base
        if kind in VARIABLES:
            return self._shifted(*self.columns[inside])
        if kind == GROUP:
            return self.sum(inside)
        if kind == "exp" and "pow" in self.operators:
            return self._variable_power(inside) or _easiest(self._exponentials(inside))
        if kind in ("sin", "cos") and kind not in self.operators:
            other, phase = ("cos", -math.pi / 2) if kind == "sin" else ("sin", math.pi / 2)
            return call(other, self.sum(add(inside, constant(phase))))
        if is_defined(kind) and not definition_of(kind).name:
            return self._template(kind, unpacked(inside))
        if kind in EXTREMES and kind not in self.operators and EXTREMES[kind] in self.operators:
            return call("neg", call(EXTREMES[kind], *(self.sum(scale(a, -1.0)) for a in unpacked(inside))))
        if kind in EXTREMES or is_defined(kind):
            return call(kind, *map(self.sum, unpacked(inside)))
        return call(kind, self.sum(inside))

    def _template(self, key: str, arguments: list[Sum]) -> Node:
        """Named constants are always fitted ones. That in front of an unknown function may respell it."""
        count = len(definition_of(key).constants)
        values = [constant_part(argument) for argument in arguments[:count]]
        unknowns = [self.sum(argument, outermost=True) for argument in arguments[count:]]
        for place, (partner, times) in scale_partners(key).items():
            if partner < count and values[partner]:
                # A scale with all its digits, which no spelling turns into a fraction or a divisor.
                writer = _Writer(self.columns, self.operators, self.plain, absorbs=False)
                split = _leading_constant(writer.sum(scale(arguments[place], math.e), outermost=True))
                if split and Real(abs(split[0])) not in walk(split[1]):
                    values[partner] *= (split[0] / math.e) ** times
                    unknowns[place - count] = split[1]
        return call(key, *map(Real, values), *unknowns)

    def _exponentials(self, argument: Sum) -> Iterator[Node]:
        """exp(k*t) is b**t, which shows when b is a round number: 2, 10, or 1.05 for 5% a year."""
        yield call("exp", self.sum(argument))
        rate = abs(argument[-1][1])
        if any(apparent_digits(coefficient) > 7 for _, coefficient in argument):
            growth = [math.exp(rate)] if 1e-4 < rate < 5 and apparent_digits(math.exp(rate)) < 6 else []
            for base in (2.0, 10.0, *growth):
                exponent = _divided(argument, math.log(base))
                if any(
                    min(apparent_digits(c), apparent_digits(1 / c)) < 7 for product, c in exponent if product
                ):
                    yield call("pow", _quotient(*_number(base)), self.sum(exponent))

    def _variable_power(self, argument: Sum) -> Node | None:
        """exp(y*log(x)) is x**y."""
        for factor in argument[0][0]:
            if factor[0][0] == "log" and factor[1] == 1 and all(factor in product for product, _ in argument):
                exponent = tuple((tuple(f for f in product if f != factor), c) for product, c in argument)
                return call("pow", self.sum(factor[0][1]), self.sum(tuple(sorted(exponent))))
        return None
