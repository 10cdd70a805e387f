"""What the rules take a formula apart with, and put it together with."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import TypeAlias

from eqscout.formula.algebra import Base, Sum, add, constant, from_term, function, multiply, scale

Rewrite: TypeAlias = Callable[[], Sum]
"""Builds the new form when called, since tidying often stops before it has tried them all."""

ONE = constant(1.0)


def without_terms(a: Sum, *indices: int) -> Sum:
    return tuple(term for index, term in enumerate(a) if index not in indices)


def other_factors(a: Sum, index: int, *bases: Base) -> Sum:
    product, coefficient = a[index]
    return from_term(tuple(factor for factor in product if factor[0] not in bases), coefficient)


def with_factor_replaced(a: Sum, index: int, base: Base, new: Sum) -> Sum:
    return add(without_terms(a, index), multiply(other_factors(a, index, base), new))


def distribute(a: Sum, b: Sum) -> Sum:
    return reduce(add, (multiply((left,), (right,)) for left in a for right in b), ())


def factors_of(a: Sum, *kinds: str) -> Iterator[tuple[int, Base, float]]:
    for index, (product, _) in enumerate(a):
        yield from ((index, base, exponent) for base, exponent in product if base[0] in kinds)


def of_multiple(name: str, a: Sum, times: float = 1.0) -> Sum:
    return function(name, scale(a, times))


def half_sum(a: Sum, b: Sum, sign: float) -> Sum:
    return scale(add(a, scale(b, sign)), 0.5)
