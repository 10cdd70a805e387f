"""Other ways to write the same function.

Those with roots, logarithms or `atan` hold only where some part is positive, so callers check on data.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from eqscout.formula.algebra import (
    VARIABLES,
    Base,
    Sum,
    add,
    applied,
    constant,
    constant_part,
    function,
    is_constant,
    power,
)
from eqscout.formula.calls import is_packed, unpacked
from eqscout.formula.definitions import definition_of, is_defined
from eqscout.formula.rewrites import algebraic, identities, kinks
from eqscout.formula.rewrites.parts import Rewrite, with_factor_replaced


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
    return with_factor_replaced(a, index, base, power(function(base[0], inner()), exponent))


def _rearrange_arguments(a: Sum) -> Iterator[Rewrite]:
    """A user's operator may not care about the order of two arguments, or may take only their difference.

    The data must then bear that out.
    """

    def swapped(arguments: list[Sum], place: int) -> None:
        arguments[0], arguments[place] = arguments[place], arguments[0]

    def shifted(arguments: list[Sum], place: int) -> None:
        offset = constant(-constant_part(arguments[0]))
        arguments[0], arguments[place] = add(arguments[0], offset), add(arguments[place], offset)

    def rearranged(index: int, base: Base, exponent: float, move: Callable[..., None], place: int) -> Sum:
        move(arguments := unpacked(base[1]), place)
        return with_factor_replaced(a, index, base, power(applied(base[0], arguments), exponent))

    for index, (product, _) in enumerate(a):
        for base, exponent in product:
            if is_defined(base[0]) and definition_of(base[0]).name:
                first = unpacked(base[1])[0]
                if move := swapped if is_constant(first) else shifted if constant_part(first) else None:
                    for place in range(1, len(base[1])):
                        yield partial(rearranged, index, base, exponent, move, place)


_RULES = (*algebraic.RULES, *identities.RULES, *kinks.RULES, _rearrange_arguments)
