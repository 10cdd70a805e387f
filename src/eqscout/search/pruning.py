"""Edits that make a formula shorter: drop a part, make a number exact, or tie two constants into one."""

import math
from collections.abc import Iterator
from itertools import combinations

from eqscout.formula.algebra import GROUP, VARIABLES, Sum, rebuild
from eqscout.formula.nodes import JUMPS
from eqscout.formula.numbers import exact, nearby
from eqscout.formula.rewrites import attempt
from eqscout.search.editor import Edit, Opened, template

_DROP_TERM = template("r", -1, -7)
_DROP_FACTOR = template("r", 0, -4)
_DROP_FITTED_FACTOR = template("r", -1, -9)
_SNAP = template("r", -1, 4)
_SNAP_EXPONENT = template("k*g**r", -1, 0)
_TIE = template("r*g", -1, 3)
_SHARE = template("k*g", -1, -4)
_UNWRAP = template("k*g", 0, -4)
_TANGENT = template("k*(r + g)", 0, 0)
_SMALL_POWER = template("1 + p*log(g)", 0, 4)
_LARGE_POWER = template("k*exp(p*(g - s))", -1, -2)

_EXPONENT_BITS = 8.0


def coefficient_bits(error: float) -> float:
    """The dearest exact number that may stand for a coefficient: rough data can tell 2, but not pi/4."""
    return max(-math.log2(error + 1e-300) - 3.0, 0.0)


def pruning_edits(opened: Opened) -> Iterator[Edit]:
    layout, mean = opened.layout, opened.mean
    for term in layout.terms:
        if not term.alone:
            yield Edit(_DROP_TERM, term.node)
    for factor in layout.factors:
        fitted = exact(factor.exponent) is None
        yield Edit(
            _DROP_FITTED_FACTOR if fitted or factor.inner_terms else _DROP_FACTOR,
            factor.node,
            0,
            mean[factor.node],
        )
        if fitted:
            bits = max(_EXPONENT_BITS, coefficient_bits(opened.error))
            for exponent in nearby(factor.exponent, 0.6, bits, rational=True)[:2]:
                yield Edit(_SNAP_EXPONENT, factor.node, factor.base, exponent)
            if abs(factor.exponent) < 0.3:
                yield Edit(_SMALL_POWER, factor.node, factor.base, factor.exponent)
        if factor.kind == GROUP and (fitted or factor.exponent > 1) and (level := mean[factor.base]):
            yield Edit(_LARGE_POWER, factor.node, factor.base, factor.exponent / level, level)
        if factor.kind == "exp":
            yield Edit(_TANGENT, factor.base, factor.argument, 1 - mean[factor.argument])
        elif factor.kind != GROUP and factor.kind not in VARIABLES:
            yield Edit(_UNWRAP, factor.base, factor.argument)
    yield from _number_edits(opened)
    for one, other in combinations(layout.factors, 2):
        if one.inner_terms and one.kind == other.kind and one.base != other.base:
            yield Edit(_SHARE, other.base, one.base)


def _number_edits(opened: Opened) -> Iterator[Edit]:
    numbers = [(site, opened.mean[site.node]) for site in opened.layout.numbers]
    within, bits = min(0.3, 30 * opened.error + 1e-7), coefficient_bits(opened.error)
    for site, value in numbers:
        for number in nearby(value, within, max(bits, 3.0), rational=site.is_exponent)[:1]:
            yield Edit(_SNAP, site.node, 0, number)
    for (one, first), (other, second) in combinations(numbers, 2):
        # A threshold can move far at no cost, and so would tie with an outer coefficient by chance.
        is_chance = None in (one.within, other.within) and {one.within, other.within} & {*JUMPS}
        if (
            one.is_exponent == other.is_exponent
            and not is_chance
            and abs(abs(first) - abs(second)) < within * abs(first)
        ):
            yield Edit(_TIE, other.node, one.node, math.copysign(1.0, first * second))


def snapped(formula: Sum, within: float, bits: float) -> Sum | None:
    """Every number that is nearly exact made so, and those that are nearly equal made equal, in one step."""
    seen: list[float] = []

    def snap(value: float, rational: bool) -> float:
        tied = [math.copysign(size, value) for size in seen if abs(abs(value) - size) < within * size]
        seen.append(abs(value))
        return [*nearby(value, within, bits, rational=rational), *tied, value][0]

    return attempt(
        lambda: rebuild(
            formula,
            coefficient=lambda value: snap(value, rational=False),
            exponent=lambda value: 0.0 if abs(value) < within else snap(value, rational=True),
        )
    )
