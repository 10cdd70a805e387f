"""Rules of sums, products, fractions and roots."""

from collections.abc import Iterator
from functools import partial, reduce
from itertools import combinations

from eqscout.formula.algebra import GROUP, Base, Product, Sum, add, divide, from_term, multiply, power, scale
from eqscout.formula.rewrites.parts import (
    ONE,
    Rewrite,
    distribute,
    factors_of,
    other_factors,
    with_factor_replaced,
    without_terms,
)


def _multiply_out(a: Sum) -> Iterator[Rewrite]:
    def expanded(index: int, base: Base, exponent: float) -> Sum:
        terms = reduce(distribute, [base[1]] * int(exponent))
        return add(without_terms(a, index), distribute(other_factors(a, index, base), terms))

    def joined(index: int, first: Base, second: Base, exponent: float) -> Sum:
        both = power(distribute(first[1], second[1]), exponent)
        return add(without_terms(a, index), multiply(other_factors(a, index, first, second), both))

    groups = list(factors_of(a, GROUP))
    yield from (partial(expanded, *group) for group in groups if group[2] in (1, 2, 3))
    for (index, first, exponent), (other, second, same) in combinations(groups, 2):
        if (index, exponent) == (other, same):
            yield partial(joined, index, first, second, exponent)


def _take_out(a: Sum, indices: tuple[int, ...], common: Product) -> Sum:
    factor = ((common, 1.0),)
    inner: Sum = reduce(add, (divide((a[index],), factor) for index in indices), ())
    return add(without_terms(a, *indices), multiply(inner, factor))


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
        inside = distribute(group[1], power(from_term(((base, 1.0),), 1.0), times / exponent))
        return add(
            without_terms(a, index), multiply(other_factors(a, index, group, base), power(inside, exponent))
        )

    for index, group, exponent in factors_of(a, GROUP):
        for base, times in a[index][0]:
            if base != group and (times / exponent) % 1 == 0:
                yield partial(moved, index, group, exponent, base, times)


def _common_denominator(a: Sum) -> Iterator[Rewrite]:
    def over(base: Base) -> Sum:
        top: Sum = ()
        for index, (product, _) in enumerate(a):
            below = (base, -1.0) in product
            top = add(top, other_factors(a, index, base) if below else distribute((a[index],), base[1]))
        return divide(top, base[1])

    def divided(index: int, top: Base | None, bottom: Base, lead: int) -> Sum:
        """One step of long division."""
        others = other_factors(a, index, bottom, top or bottom)
        numerator, others = (top[1], others) if top else (others, ONE)
        quotient = divide((numerator[lead],), (bottom[1][lead],))
        remainder = add(numerator, scale(distribute(quotient, bottom[1]), -1.0))
        return add(without_terms(a, index), distribute(others, add(quotient, divide(remainder, bottom[1]))))

    for index, bottom, exponent in factors_of(a, GROUP):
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
        whole = add(power(add(root, half), 2.0), scale(distribute(half, half), -1.0))
        return add(without_terms(a, square, cross), scale(whole, coefficient))

    for square, (product, _) in enumerate(a):
        if product and all(exponent % 2 == 0 for _, exponent in product):
            for cross, (other, _) in enumerate(a):
                if cross != square and any((base, exponent / 2) in other for base, exponent in product):
                    yield partial(completed, square, cross)


def _split_roots(a: Sum) -> Iterator[Rewrite]:
    """(u*v)**p is u**p * v**p wherever both are positive, which the data must then bear out."""

    def split(index: int, base: Base, exponent: float, sign: float) -> Sum:
        roots = (power(from_term(((inner, 1.0),), sign), times * exponent) for inner, times in base[1][0][0])
        return with_factor_replaced(a, index, base, reduce(multiply, roots))

    for index, base, exponent in factors_of(a, GROUP):
        if len(base[1]) == 1:
            yield from (partial(split, index, base, exponent, sign) for sign in (1.0, -1.0))


RULES = (_multiply_out, _factor_out, _take_in, _common_denominator, _complete_square, _split_roots)
