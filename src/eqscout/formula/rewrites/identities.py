"""Identities of logarithms, and of circular and hyperbolic functions."""

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import combinations

from eqscout.formula.algebra import (
    Base,
    Sum,
    add,
    atom,
    constant,
    constant_part,
    divide,
    from_term,
    function,
    multiply,
    power,
    scale,
)
from eqscout.formula.rewrites.parts import (
    ONE,
    Rewrite,
    distribute,
    factors_of,
    half_sum,
    of_multiple,
    other_factors,
    with_factor_replaced,
    without_terms,
)


def _logarithms(a: Sum) -> Iterator[Rewrite]:
    def rescaled(index: int, base: Base, exponent: float, size: float) -> Sum:
        new = add(constant(math.log(size)), function("log", scale(base[1], 1 / size)))
        return with_factor_replaced(a, index, base, power(new, exponent))

    def split(index: int, base: Base) -> Sum:
        logs = (scale(function("log", from_term(((b, 1.0),), 1.0)), times) for b, times in base[1][0][0])
        return add(without_terms(a, index), distribute(other_factors(a, index, base), reduce(add, logs)))

    def merged(first: tuple[int, Base], second: tuple[int, Base]) -> Sum:
        ratio = round(a[second[0]][1] / a[first[0]][1], 9)
        new = function("log", multiply(first[1][1], power(second[1][1], ratio)))
        return add(without_terms(a, first[0], second[0]), multiply(other_factors(a, *first), new))

    logs = list(factors_of(a, "log"))
    for index, base, exponent in logs:
        if len(base[1]) > 1:
            sizes = [abs(coefficient) for _, coefficient in base[1]]
            if len(a[index][0]) == 1 and 0 < abs(shift := constant_part(a) / a[index][1]) < 100:
                sizes.append(math.exp(-shift))
            yield from (partial(rescaled, index, base, exponent, size) for size in sizes if size != 1)
        elif exponent == 1 and len(base[1][0][0]) > 1:
            yield partial(split, index, base)
    plain = [(index, base) for index, base, exponent in logs if exponent == 1]
    for first, second in combinations(plain, 2):
        (i, one), (j, other) = first, second
        if i != j and {*a[i][0]} - {(one, 1.0)} == {*a[j][0]} - {(other, 1.0)}:
            yield from (partial(merged, first, second), partial(merged, second, first))


def _angle_sum(name: str, a: Sum) -> Sum:
    first, rest = a[:1], a[1:]
    other, sign = ("cos", 1.0) if name == "sin" else ("sin", -1.0)
    return add(
        multiply(of_multiple(name, first), of_multiple("cos", rest)),
        scale(multiply(of_multiple(other, first), of_multiple("sin", rest)), sign),
    )


# What a function, or its square, is equal to.
_IDENTITIES: dict[tuple[str, int], tuple[Callable[[Sum], Sum], ...]] = {
    ("sin", 2): (
        lambda u: add(ONE, scale(power(of_multiple("cos", u), 2), -1)),
        lambda u: half_sum(ONE, of_multiple("cos", u, 2), -1),
    ),
    ("cos", 2): (
        lambda u: add(ONE, scale(power(of_multiple("sin", u), 2), -1)),
        lambda u: half_sum(ONE, of_multiple("cos", u, 2), 1),
    ),
    ("tanh", 2): (lambda u: add(ONE, scale(power(of_multiple("cosh", u), -2), -1)),),
    ("sin", 1): (
        lambda u: scale(multiply(of_multiple("sin", u, 0.5), of_multiple("cos", u, 0.5)), 2),
        lambda u: multiply(of_multiple("tan", u), of_multiple("cos", u)),
        partial(_angle_sum, "sin"),
    ),
    ("cos", 1): (
        lambda u: add(ONE, scale(power(of_multiple("sin", u, 0.5), 2), -2)),
        lambda u: add(constant(-1), scale(power(of_multiple("cos", u, 0.5), 2), 2)),
        lambda u: divide(of_multiple("sin", u, 2), scale(of_multiple("sin", u), 2)),
        partial(_angle_sum, "cos"),
    ),
    ("tan", 1): (lambda u: divide(of_multiple("sin", u), of_multiple("cos", u)),),
    ("sinh", 1): (
        lambda u: half_sum(of_multiple("exp", u), of_multiple("exp", u, -1), -1),
        lambda u: multiply(of_multiple("tanh", u), of_multiple("cosh", u)),
    ),
    ("cosh", 1): (lambda u: half_sum(of_multiple("exp", u), of_multiple("exp", u, -1), 1),),
    ("tanh", 1): (
        lambda u: add(constant(-1), scale(power(add(ONE, of_multiple("exp", u, -2)), -1), 2)),
        lambda u: add(ONE, scale(power(add(ONE, of_multiple("exp", u, 2)), -1), -2)),
        lambda u: divide(of_multiple("sinh", u), of_multiple("cosh", u)),
    ),
    ("erf", 1): (
        lambda u: add(ONE, scale(of_multiple("erfc", u), -1)),
        lambda u: add(constant(-1), of_multiple("erfc", u, -1)),
    ),
    ("erfc", 1): (lambda u: add(ONE, scale(of_multiple("erf", u), -1)),),
    ("abs", 2): (lambda u: power(u, 2),),
    ("asin", 1): (lambda u: add(constant(math.pi / 2), scale(of_multiple("acos", u), -1)),),
    ("acos", 1): (lambda u: add(constant(math.pi / 2), scale(of_multiple("asin", u), -1)),),
    ("atan", 1): (lambda u: add(constant(math.pi / 2), scale(of_multiple("atan", power(u, -1)), -1)),),
}


def _identities(a: Sum) -> Iterator[Rewrite]:
    def replaced(index: int, base: Base, times: float, identity: Callable[[Sum], Sum]) -> Sum:
        new = power(identity(base[1]), times)
        return add(without_terms(a, index), distribute(other_factors(a, index, base), new))

    for (name, degree), identities in _IDENTITIES.items():
        for index, base, exponent in factors_of(a, name):
            if exponent % degree == 0:
                yield from (
                    partial(replaced, index, base, exponent / degree, identity) for identity in identities
                )


def _hyperbolic_pairs(a: Sum) -> Iterator[Rewrite]:
    """exp(u) and exp(-u) make a cosh and a sinh, of which one often cancels."""

    def paired(*members: tuple[int, Base, float]) -> Sum:
        total = without_terms(a, *(index for index, _, _ in members))
        for index, base, _ in members:
            both = add(of_multiple("cosh", base[1]), of_multiple("sinh", base[1]))
            total = add(total, distribute(other_factors(a, index, base), both))
        return total

    def shifted(first: int, second: int, base: Base) -> Sum:
        """Unequal coefficients shift the argument."""
        ratio = a[first][1] / a[second][1]
        argument = add(base[1], constant(0.5 * math.log(abs(ratio))))
        both = scale(function("cosh" if ratio > 0 else "sinh", argument), 2 / math.sqrt(abs(ratio)))
        return add(without_terms(a, first, second), multiply(other_factors(a, first, base), both))

    for first, second in combinations(factors_of(a, "exp"), 2):
        (i, rising, _), (j, falling, _) = first, second
        if not add(rising[1], falling[1]):
            yield partial(paired, first, second)
            if {*a[i][0]} - {(rising, 1.0)} == {*a[j][0]} - {(falling, 1.0)}:
                yield partial(shifted, i, j, rising)


# f(g(u)) = u**m * (1 + s*u**2)**n
_COMPOSED = {
    ("sin", "asin"): (1, -1, 0), ("cos", "asin"): (0, -1, 0.5), ("tan", "asin"): (1, -1, -0.5),
    ("sin", "acos"): (0, -1, 0.5), ("cos", "acos"): (1, -1, 0), ("tan", "acos"): (-1, -1, 0.5),
    ("sin", "atan"): (1, 1, -0.5), ("cos", "atan"): (0, 1, -0.5), ("tan", "atan"): (1, 1, 0),
    ("sinh", "asinh"): (1, 1, 0), ("cosh", "asinh"): (0, 1, 0.5), ("tanh", "asinh"): (1, 1, -0.5),
}  # fmt: skip


def _inverse_functions(a: Sum) -> Iterator[Rewrite]:
    """A circular or hyperbolic function of an inverse one is algebraic."""

    def replaced(index: int, base: Base, exponent: float, inner: Base) -> Sum:
        above, sign, times = _COMPOSED[base[0], inner[0]]
        root = power(add(ONE, scale(power(inner[1], 2.0), sign)), times)
        return with_factor_replaced(a, index, base, power(multiply(power(inner[1], above), root), exponent))

    for index, base, exponent in factors_of(a, "sin", "cos", "tan", "sinh", "cosh", "tanh"):
        inner = base[1][0][0][0][0] if base[1][0][0] else None
        if inner and base[1] == atom(inner) and (base[0], inner[0]) in _COMPOSED:
            yield partial(replaced, index, base, exponent, inner)


RULES = (_logarithms, _identities, _hyperbolic_pairs, _inverse_functions)
