"""Changes to a formula that bring in several constants at once."""

import math
from collections.abc import Callable, Collection
from random import Random

from eqscout.formula.algebra import (
    VARIABLES,
    Base,
    Sum,
    Term,
    add,
    atom,
    constant,
    function,
    multiply,
    power,
    rebuild,
    scale,
    sums_within,
)
from eqscout.formula.numbers import exact


def with_free_powers(formula: Sum, variables: list[Base], most: int, random: Random) -> Sum | None:
    """Multiply up to `most` terms by a fitted power, nearly 0, of every variable."""
    terms = [term for inner in sums_within(formula) for term in inner if term[0] or len(inner) > 1]
    if most < 1:
        return None

    def loosened(term: Sum) -> Sum:
        return multiply(term, ((tuple((base, 1e-6 * random.random()) for base in variables), 1.0),))

    return _changed(formula, random.sample(terms, min(len(terms), random.randint(1, most))), loosened)


def with_rounded_powers(formula: Sum) -> Sum:
    def rounded(value: float) -> float:
        return round(value) if abs(value - round(value)) < 0.35 else round(2 * value) / 2

    return rebuild(formula, exponent=rounded)


def with_twin_term(formula: Sum, random: Random) -> Sum | None:
    """Split a term into two of one form, with other inner constants: a second peak, decay or resonance."""
    terms = [term for inner in sums_within(formula) for term in inner if _has_inner_constants(term)]
    if not terms:
        return None
    spread = math.exp(random.uniform(-4, 0.7))

    def moved(value: float) -> float:
        return value if exact(value) else value * math.exp(random.gauss(0, spread))

    def twins(term: Sum) -> Sum:
        return scale(add(term, rebuild(term, moved, moved)), 0.5)

    return _changed(formula, [random.choice(terms)], twins)


def _has_inner_constants(term: Term) -> bool:
    inside = (part for inner in sums_within(((term[0], 1.0),)) for part in inner)
    return any(not exact(number) for product, c in inside for number in (c, *(times for _, times in product)))


def _changed(a: Sum, chosen: Collection[Term], change: Callable[[Sum], Sum]) -> Sum:
    total: Sum = ()
    for product, coefficient in a:
        term = constant(coefficient)
        for base, exponent in product:
            inner = (
                atom(base) if base[0] in VARIABLES else function(base[0], _changed(base[1], chosen, change))
            )
            term = multiply(term, power(inner, exponent))
        total = add(total, change(term) if (product, coefficient) in chosen else term)
    return total
