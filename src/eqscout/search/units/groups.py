"""Dimensionless groups, by Buckingham's method of repeating variables."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice
from typing import NamedTuple, TypeAlias

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.algebra import Sum
from eqscout.formula.numbers import without_rounding_error
from eqscout.search.problem import Problem
from eqscout.search.units.declared import TINY

Monomial: TypeAlias = tuple[float, ...]
"""The exponent of each variable."""

_MOST_CHOICES = 300


class Reduction(NamedTuple):
    """A law with no constant that has a unit is `scale` times a function of the `groups`."""

    repeating: tuple[int, ...]
    groups: tuple[Monomial, ...]
    """One for each variable that does not repeat, in their order."""
    scale: Monomial | None
    """It has the target's dimension. None if no product of the variables has."""


def reductions(problem: Problem) -> list[Reduction]:
    """One for each choice of repeating variables, the smallest exponents first."""
    assert problem.units is not None
    dimensions = problem.units.dimensions
    dimensional = np.flatnonzero(np.abs(dimensions[:-1]).sum(axis=1) > TINY).tolist()
    found = []
    for repeating in islice(_choices(dimensions, dimensional), _MOST_CHOICES):
        shares = np.zeros((len(dimensions), len(problem.names)))
        shares[:, repeating] = dimensions @ np.linalg.pinv(dimensions[repeating])
        others = [place for place in range(len(problem.names)) if place not in repeating]
        groups = tuple(_whole(row) for row in (np.eye(len(problem.names)) - shares[:-1])[others])
        is_reached = np.abs(shares[-1] @ dimensions[:-1] - dimensions[-1]).sum() < TINY
        scale = tuple(map(float, _fractions(shares[-1]))) if is_reached else None
        found.append(Reduction(tuple(repeating), groups, scale))
    return sorted(found, key=lambda each: sum(map(_weight, [*each.groups, each.scale or ()])))


def _weight(monomial: Monomial) -> float:
    """How unlikely it is to be a part of a law."""
    return sum(1 + abs(exponent) + bool(exponent % 1) for exponent in monomial if exponent)


def values_of(monomial: Monomial, inputs: Floats) -> Floats:
    used = np.flatnonzero(monomial)
    with np.errstate(all="ignore"):
        return np.asarray(np.prod(inputs[:, used] ** np.take(monomial, used), axis=1))


def sum_of_monomial(monomial: Monomial, problem: Problem) -> Sum:
    powers = zip(problem.columns.bases, map(without_rounding_error, monomial), strict=False)
    return ((tuple(sorted(factor for factor in powers if factor[1])), 1.0),)


def _choices(dimensions: Floats, dimensional: list[int]) -> Iterator[list[int]]:
    """Sets of variables that are independent, and span the dimensions of all."""
    rank = _rank(dimensions[dimensional])
    kinds: dict[bytes, list[int]] = {}
    for place in dimensional:
        kinds.setdefault(dimensions[place].tobytes(), []).append(place)
    # In a wide table, the first few variables of each dimension stand for the rest.
    candidates = sorted(place for places in kinds.values() for place in places[:3])
    for choice in islice(combinations(candidates, rank), 10 * _MOST_CHOICES):
        if _rank(dimensions[list(choice)]) == rank:
            yield list(choice)


def _rank(matrix: Floats) -> int:
    return int(np.linalg.matrix_rank(matrix, tol=TINY)) if matrix.size else 0


def _fractions(exponents: Floats) -> list[Fraction]:
    return [Fraction(each).limit_denominator(1000) if each else Fraction(0) for each in exponents.tolist()]


def _whole(exponents: Floats) -> Monomial:
    fractions = _fractions(exponents)
    multiple = math.lcm(*(fraction.denominator for fraction in fractions))
    return tuple(float(fraction * multiple) for fraction in fractions)
