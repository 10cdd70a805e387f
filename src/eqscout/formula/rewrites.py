"""Other ways to write the same function.

Those with roots, logarithms or `atan` hold only where some part is positive, so callers check on data.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import combinations
from typing import TypeAlias

from eqscout.formula.algebra import (
    EXTREMES,
    GROUP,
    VARIABLES,
    Base,
    Product,
    Sum,
    add,
    applied,
    atom,
    constant,
    constant_part,
    divide,
    from_term,
    function,
    is_constant,
    multiply,
    power,
    scale,
)
from eqscout.formula.calls import is_packed, unpacked
from eqscout.formula.definitions import definition_of, is_defined

Rewrite: TypeAlias = Callable[[], Sum]
"""Builds the new form when called, since tidying often stops before it has tried them all."""

_ONE = constant(1.0)


def rewrites(a: Sum) -> list[Rewrite]:
    """Each rule, applied in each place where it can be."""
    found = [rewrite for rule in (() if is_packed(a) else _RULES) for rewrite in rule(a)]
    for index, (product, _) in enumerate(a):
        for base, exponent in product:
            if base[0] not in VARIABLES:
                found += [partial(_inside, a, index, base, exponent, inner) for inner in rewrites(base[1])]
    return found


def attempt(rewrite: Rewrite) -> Sum | None:
    with suppress(ArithmeticError, ValueError):
        return rewrite()
    return None


def _inside(a: Sum, index: int, base: Base, exponent: float, inner: Rewrite) -> Sum:
    return _replace(a, index, base, power(function(base[0], inner()), exponent))


def _without(a: Sum, *indices: int) -> Sum:
    return tuple(term for index, term in enumerate(a) if index not in indices)


def _other_factors(a: Sum, index: int, *bases: Base) -> Sum:
    product, coefficient = a[index]
    return from_term(tuple(factor for factor in product if factor[0] not in bases), coefficient)


def _replace(a: Sum, index: int, base: Base, new: Sum) -> Sum:
    return add(_without(a, index), multiply(_other_factors(a, index, base), new))


def _distribute(a: Sum, b: Sum) -> Sum:
    return reduce(add, (multiply((left,), (right,)) for left in a for right in b), ())


def _factors(a: Sum, *kinds: str) -> Iterator[tuple[int, Base, float]]:
    for index, (product, _) in enumerate(a):
        yield from ((index, base, exponent) for base, exponent in product if base[0] in kinds)


def _multiply_out(a: Sum) -> Iterator[Rewrite]:
    def expanded(index: int, base: Base, exponent: float) -> Sum:
        terms = reduce(_distribute, [base[1]] * int(exponent))
        return add(_without(a, index), _distribute(_other_factors(a, index, base), terms))

    def joined(index: int, first: Base, second: Base, exponent: float) -> Sum:
        both = power(_distribute(first[1], second[1]), exponent)
        return add(_without(a, index), multiply(_other_factors(a, index, first, second), both))

    groups = list(_factors(a, GROUP))
    yield from (partial(expanded, *group) for group in groups if group[2] in (1, 2, 3))
    for (index, first, exponent), (other, second, same) in combinations(groups, 2):
        if (index, exponent) == (other, same):
            yield partial(joined, index, first, second, exponent)


def _take_out(a: Sum, indices: tuple[int, ...], common: Product) -> Sum:
    factor = ((common, 1.0),)
    inner: Sum = reduce(add, (divide((a[index],), factor) for index in indices), ())
    return add(_without(a, *indices), multiply(inner, factor))


def _factor_out(a: Sum) -> Iterator[Rewrite]:
    """Take out what some terms have in common, or any one factor from all of them."""
    if len(a) < 2:
        return
    exponents = [dict(product) for product, _ in a]
    everything = tuple(range(len(a)))
    choices: dict[tuple[tuple[int, ...], Product], None] = {}
    for base in {base: None for powers in exponents for base in powers}:
        holders = tuple(index for index in everything if base in exponents[index])
        if len(holders) > 1:
            shared = [known for known in exponents[holders[0]] if all(known in exponents[i] for i in holders)]
            choices[holders, tuple((b, min((exponents[i][b] for i in holders), key=abs)) for b in shared)] = (
                None
            )
        for index in holders:
            choices[everything, ((base, exponents[index][base]),)] = None
    choices |= {(everything, product): None for product, _ in a if product}
    yield from (partial(_take_out, a, *choice) for choice in choices)


def _take_in(a: Sum) -> Iterator[Rewrite]:
    """Move a factor into a group beside it."""

    def moved(index: int, group: Base, exponent: float, base: Base, times: float) -> Sum:
        inside = _distribute(group[1], power(from_term(((base, 1.0),), 1.0), times / exponent))
        return add(
            _without(a, index), multiply(_other_factors(a, index, group, base), power(inside, exponent))
        )

    for index, group, exponent in _factors(a, GROUP):
        for base, times in a[index][0]:
            if base != group and (times / exponent) % 1 == 0:
                yield partial(moved, index, group, exponent, base, times)


def _common_denominator(a: Sum) -> Iterator[Rewrite]:
    def over(base: Base) -> Sum:
        top: Sum = ()
        for index, (product, _) in enumerate(a):
            below = (base, -1.0) in product
            top = add(top, _other_factors(a, index, base) if below else _distribute((a[index],), base[1]))
        return divide(top, base[1])

    def divided(index: int, top: Base | None, bottom: Base, lead: int) -> Sum:
        """One step of long division."""
        others = _other_factors(a, index, bottom, top or bottom)
        numerator, others = (top[1], others) if top else (others, _ONE)
        quotient = divide((numerator[lead],), (bottom[1][lead],))
        remainder = add(numerator, scale(_distribute(quotient, bottom[1]), -1.0))
        return add(_without(a, index), _distribute(others, add(quotient, divide(remainder, bottom[1]))))

    for index, bottom, exponent in _factors(a, GROUP):
        if exponent == -1:
            if len(a) > 1:
                yield partial(over, bottom)
            tops: list[Base | None] = [base for base, times in a[index][0] if base[0] == GROUP and times == 1]
            for top in tops or [None]:
                yield from (partial(divided, index, top, bottom, lead) for lead in (0, -1))


def _complete_square(a: Sum) -> Iterator[Rewrite]:
    """p*u**2 + q*u*v becomes p*(u + q*v/(2*p))**2, less the square of its second term."""

    def completed(square: int, cross: int) -> Sum:
        product, coefficient = a[square]
        root = ((tuple((base, exponent / 2) for base, exponent in product), 1.0),)
        half = scale(divide((a[cross],), root), 0.5 / coefficient)
        whole = add(power(add(root, half), 2.0), scale(_distribute(half, half), -1.0))
        return add(_without(a, square, cross), scale(whole, coefficient))

    for square, (product, _) in enumerate(a):
        if product and all(exponent % 2 == 0 for _, exponent in product):
            for cross, (other, _) in enumerate(a):
                if cross != square and any((base, exponent / 2) in other for base, exponent in product):
                    yield partial(completed, square, cross)


def _split_roots(a: Sum) -> Iterator[Rewrite]:
    """(u*v)**p is u**p * v**p wherever both are positive, which the data must then bear out."""

    def split(index: int, base: Base, exponent: float, sign: float) -> Sum:
        roots = (power(from_term(((inner, 1.0),), sign), times * exponent) for inner, times in base[1][0][0])
        return _replace(a, index, base, reduce(multiply, roots))

    for index, base, exponent in _factors(a, GROUP):
        if len(base[1]) == 1:
            yield from (partial(split, index, base, exponent, sign) for sign in (1.0, -1.0))


def _logarithms(a: Sum) -> Iterator[Rewrite]:
    def rescaled(index: int, base: Base, exponent: float, size: float) -> Sum:
        new = add(constant(math.log(size)), function("log", scale(base[1], 1 / size)))
        return _replace(a, index, base, power(new, exponent))

    def split(index: int, base: Base) -> Sum:
        logs = (scale(function("log", from_term(((b, 1.0),), 1.0)), times) for b, times in base[1][0][0])
        return add(_without(a, index), _distribute(_other_factors(a, index, base), reduce(add, logs)))

    def merged(first: tuple[int, Base], second: tuple[int, Base]) -> Sum:
        ratio = round(a[second[0]][1] / a[first[0]][1], 9)
        new = function("log", multiply(first[1][1], power(second[1][1], ratio)))
        return add(_without(a, first[0], second[0]), multiply(_other_factors(a, *first), new))

    logs = list(_factors(a, "log"))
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


def _call(name: str, a: Sum, times: float = 1.0) -> Sum:
    return function(name, scale(a, times))


def _half(a: Sum, b: Sum, sign: float) -> Sum:
    return scale(add(a, scale(b, sign)), 0.5)


def _angle_sum(name: str, a: Sum) -> Sum:
    first, rest = a[:1], a[1:]
    other, sign = ("cos", 1.0) if name == "sin" else ("sin", -1.0)
    return add(
        multiply(_call(name, first), _call("cos", rest)),
        scale(multiply(_call(other, first), _call("sin", rest)), sign),
    )


# What a function, or its square, is equal to.
_IDENTITIES: dict[tuple[str, int], tuple[Callable[[Sum], Sum], ...]] = {
    ("sin", 2): (
        lambda u: add(_ONE, scale(power(_call("cos", u), 2), -1)),
        lambda u: _half(_ONE, _call("cos", u, 2), -1),
    ),
    ("cos", 2): (
        lambda u: add(_ONE, scale(power(_call("sin", u), 2), -1)),
        lambda u: _half(_ONE, _call("cos", u, 2), 1),
    ),
    ("tanh", 2): (lambda u: add(_ONE, scale(power(_call("cosh", u), -2), -1)),),
    ("sin", 1): (
        lambda u: scale(multiply(_call("sin", u, 0.5), _call("cos", u, 0.5)), 2),
        lambda u: multiply(_call("tan", u), _call("cos", u)),
        partial(_angle_sum, "sin"),
    ),
    ("cos", 1): (
        lambda u: add(_ONE, scale(power(_call("sin", u, 0.5), 2), -2)),
        lambda u: add(constant(-1), scale(power(_call("cos", u, 0.5), 2), 2)),
        lambda u: divide(_call("sin", u, 2), scale(_call("sin", u), 2)),
        partial(_angle_sum, "cos"),
    ),
    ("tan", 1): (lambda u: divide(_call("sin", u), _call("cos", u)),),
    ("sinh", 1): (
        lambda u: _half(_call("exp", u), _call("exp", u, -1), -1),
        lambda u: multiply(_call("tanh", u), _call("cosh", u)),
    ),
    ("cosh", 1): (lambda u: _half(_call("exp", u), _call("exp", u, -1), 1),),
    ("tanh", 1): (
        lambda u: add(constant(-1), scale(power(add(_ONE, _call("exp", u, -2)), -1), 2)),
        lambda u: add(_ONE, scale(power(add(_ONE, _call("exp", u, 2)), -1), -2)),
        lambda u: divide(_call("sinh", u), _call("cosh", u)),
    ),
    ("erf", 1): (
        lambda u: add(_ONE, scale(_call("erfc", u), -1)),
        lambda u: add(constant(-1), _call("erfc", u, -1)),
    ),
    ("erfc", 1): (lambda u: add(_ONE, scale(_call("erf", u), -1)),),
    ("abs", 2): (lambda u: power(u, 2),),
    ("asin", 1): (lambda u: add(constant(math.pi / 2), scale(_call("acos", u), -1)),),
    ("acos", 1): (lambda u: add(constant(math.pi / 2), scale(_call("asin", u), -1)),),
    ("atan", 1): (lambda u: add(constant(math.pi / 2), scale(_call("atan", power(u, -1)), -1)),),
}


def _identities(a: Sum) -> Iterator[Rewrite]:
    def replaced(index: int, base: Base, times: float, identity: Callable[[Sum], Sum]) -> Sum:
        new = power(identity(base[1]), times)
        return add(_without(a, index), _distribute(_other_factors(a, index, base), new))

    for (name, degree), identities in _IDENTITIES.items():
        for index, base, exponent in _factors(a, name):
            if exponent % degree == 0:
                yield from (
                    partial(replaced, index, base, exponent / degree, identity) for identity in identities
                )


def _hyperbolic_pairs(a: Sum) -> Iterator[Rewrite]:
    """exp(u) and exp(-u) make a cosh and a sinh, of which one often cancels."""

    def paired(*members: tuple[int, Base, float]) -> Sum:
        total = _without(a, *(index for index, _, _ in members))
        for index, base, _ in members:
            both = add(_call("cosh", base[1]), _call("sinh", base[1]))
            total = add(total, _distribute(_other_factors(a, index, base), both))
        return total

    def shifted(first: int, second: int, base: Base) -> Sum:
        """Unequal coefficients shift the argument."""
        ratio = a[first][1] / a[second][1]
        argument = add(base[1], constant(0.5 * math.log(abs(ratio))))
        both = scale(function("cosh" if ratio > 0 else "sinh", argument), 2 / math.sqrt(abs(ratio)))
        return add(_without(a, first, second), multiply(_other_factors(a, first, base), both))

    for first, second in combinations(_factors(a, "exp"), 2):
        (i, rising, _), (j, falling, _) = first, second
        if not add(rising[1], falling[1]):
            yield partial(paired, first, second)
            if {*a[i][0]} - {(rising, 1.0)} == {*a[j][0]} - {(falling, 1.0)}:
                yield partial(shifted, i, j, rising)


def _inverse_functions(a: Sum) -> Iterator[Rewrite]:
    """A circular or hyperbolic function of an inverse one is algebraic."""

    def replaced(index: int, base: Base, exponent: float, inner: Base) -> Sum:
        above, sign, times = _COMPOSED[base[0], inner[0]]
        root = power(add(_ONE, scale(power(inner[1], 2.0), sign)), times)
        return _replace(a, index, base, power(multiply(power(inner[1], above), root), exponent))

    for index, base, exponent in _factors(a, "sin", "cos", "tan", "sinh", "cosh", "tanh"):
        inner = base[1][0][0][0][0] if base[1][0][0] else None
        if inner and base[1] == atom(inner) and (base[0], inner[0]) in _COMPOSED:
            yield partial(replaced, index, base, exponent, inner)


def _kinks(a: Sum) -> Iterator[Rewrite]:
    """abs, max and min each give the others, step gives sign, and a term may move into or out of a max."""

    def rewritten(index: int, base: Base, form: Callable[..., Sum], *parts: object) -> Sum:
        return add(_without(a, index), _distribute(_other_factors(a, index, base), form(*parts)))

    for index, base, exponent in _factors(a, *_KINK_FORMS):
        if exponent != 1:
            continue
        kind, arguments = base[0], unpacked(base[1]) if base[0] in EXTREMES else [base[1]]
        yield from (partial(rewritten, index, base, form, *arguments) for form in _KINK_FORMS[kind])
        if kind in EXTREMES:
            shifts: list[Sum] = [(term,) for argument in arguments for term in argument]
            if len(a[index][0]) == 1:
                shifts += [scale((term,), -1 / a[index][1]) for term in _without(a, index)]
            yield from (
                partial(rewritten, index, base, _shifted_extreme, kind, arguments, by) for by in shifts
            )


def _shifted_extreme(name: str, arguments: list[Sum], by: Sum) -> Sum:
    return add(by, applied(name, [add(argument, scale(by, -1.0)) for argument in arguments]))


def _by_distance(sign: float, u: Sum, v: Sum) -> Sum:
    return add(_half(u, v, 1), scale(_call("abs", _half(u, v, -1)), sign))


def _by_the_other(name: str, u: Sum, v: Sum) -> Sum:
    return add(add(u, v), scale(applied(name, [u, v]), -1.0))


def _by_extreme(name: str, u: Sum) -> Sum:
    first, rest = u[-1:], scale(u[:-1], -1.0)
    twice = add(scale(applied(name, [first, rest]), 2.0), scale(add(first, rest), -1.0))
    return scale(twice, 1.0 if name == "max" else -1.0)


_KINK_FORMS: dict[str, tuple[Callable[..., Sum], ...]] = {
    "max": (partial(_by_distance, 1.0), partial(_by_the_other, "min")),
    "min": (partial(_by_distance, -1.0), partial(_by_the_other, "max")),
    "abs": (partial(_by_extreme, "max"), partial(_by_extreme, "min")),
    "step": (
        lambda u: add(_ONE, scale(_call("step", u, -1), -1)),
        lambda u: _half(_ONE, _call("sign", u), 1),
    ),
    "sign": (lambda u: add(constant(-1), scale(_call("step", u), 2)),),
}


def _reorder_arguments(a: Sum) -> Iterator[Rewrite]:
    """A user's operator may not care about the order of two arguments, which the data must then bear out."""

    def swapped(index: int, base: Base, exponent: float, place: int) -> Sum:
        arguments = unpacked(base[1])
        arguments[0], arguments[place] = arguments[place], arguments[0]
        return _replace(a, index, base, power(applied(base[0], arguments), exponent))

    for index, (product, _) in enumerate(a):
        for base, exponent in product:
            if is_defined(base[0]) and definition_of(base[0]).name and is_constant(unpacked(base[1])[0]):
                yield from (
                    partial(swapped, index, base, exponent, place) for place in range(1, len(base[1]))
                )


# f(g(u)) = u**m * (1 + s*u**2)**n
_COMPOSED = {
    ("sin", "asin"): (1, -1, 0), ("cos", "asin"): (0, -1, 0.5), ("tan", "asin"): (1, -1, -0.5),
    ("sin", "acos"): (0, -1, 0.5), ("cos", "acos"): (1, -1, 0), ("tan", "acos"): (-1, -1, 0.5),
    ("sin", "atan"): (1, 1, -0.5), ("cos", "atan"): (0, 1, -0.5), ("tan", "atan"): (1, 1, 0),
    ("sinh", "asinh"): (1, 1, 0), ("cosh", "asinh"): (0, 1, 0.5), ("tanh", "asinh"): (1, 1, -0.5),
}  # fmt: skip

_RULES = (
    _multiply_out,
    _factor_out,
    _take_in,
    _common_denominator,
    _complete_square,
    _split_roots,
    _logarithms,
    _identities,
    _hyperbolic_pairs,
    _inverse_functions,
    _kinks,
    _reorder_arguments,
)
