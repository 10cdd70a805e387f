"""Take a tree apart into terms and factors, and put it together again."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import partial, reduce
from typing import TypeAlias

from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable, call, is_fitted, walk
from eqscout.formula.numbers import apparent_digits, rounded

Signed: TypeAlias = tuple[Node, int]
"""A term with its sign, or a factor with 1 above the fraction bar and -1 below it."""

_LARGEST_INTEGER = 10**12
_SHORT = 6
_FIXED_POWERS = {"square": 2.0, "sqrt": 0.5, "inv": -1.0}


def terms_of(node: Node, sign: int = 1) -> list[Signed]:
    match node:
        case Call("add" | "sub" as name, (left, right)):
            return terms_of(left, sign) + terms_of(right, sign if name == "add" else -sign)
        case Call("neg", (inside,)):
            return terms_of(inside, -sign)
    return [(node, sign)]


def factors_of(node: Node, side: int = 1) -> list[Signed]:
    match node:
        case Call("mul" | "div" as name, (left, right)):
            return factors_of(left, side) + factors_of(right, side if name == "mul" else -side)
        case Integer(1):
            return []
    return [(node, side)]


def is_sum(node: Node) -> bool:
    return terms_of(node) != [(node, 1)]


def total_of(terms: Iterable[Signed]) -> Node:
    (total, sign), *others = terms
    total = total if sign > 0 else call("neg", total)
    for term, sign in others:
        total = call("add" if sign > 0 else "sub", total, term)
    return total


def product_of(factors: list[Signed]) -> Node:
    above, below = ([factor for factor, side in factors if side == wanted] for wanted in (1, -1))
    times = partial(reduce, partial(call, "mul"))
    top: Node = times(above or [Integer(1)])
    return call("div", top, times(below)) if below else top


def as_power(node: Node) -> tuple[Node, float] | None:
    """The base and exponent of a power whose exponent is a number."""
    match node:
        case Call(name, (base,)) if name in _FIXED_POWERS:
            return base, _FIXED_POWERS[name]
        case Call("pow", (base, exponent)) if not any(isinstance(n, Variable) for n in walk(exponent)):
            return base, value_of(exponent)
    return None


def is_exact(node: Node) -> bool:
    return not any(isinstance(part, Variable) or is_fitted(part) for part in walk(node))


def value_of(number: Node) -> float:
    if isinstance(number, Integer | Real):
        return float(number.value)
    return float(Formula(number).predict({"": [0.0]})[0])


def exact_factors(size: float) -> list[Signed] | None:
    """A positive number in a short, exact form such as 1/3.6 or pi/180, if it can be written so."""
    if not 1 / _LARGEST_INTEGER <= size <= _LARGEST_INTEGER:
        return None
    for pi_power in 0, 1, -1, 2, -2:
        rest = size / math.pi**pi_power
        decade = Fraction(10) ** math.floor(math.log10(rest))
        ratio = Fraction(rest / decade).limit_denominator(20_000) * decade
        if math.isclose(ratio, rest, rel_tol=4e-14):
            if not pi_power and min(ratio.numerator, ratio.denominator) > 1:
                for decimal, side in (size, 1), (1 / size, -1):
                    if apparent_digits(decimal) <= _SHORT:
                        return [(Real(rounded(decimal, _SHORT), given=True), side)]
            whole = [
                (Integer(n), side) for n, side in [(ratio.numerator, 1), (ratio.denominator, -1)] if n > 1
            ]
            pi = Pi() if abs(pi_power) == 1 else call("square", Pi())
            return [*whole, (pi, 1 if pi_power > 0 else -1)] if pi_power else [*whole]
    return None
