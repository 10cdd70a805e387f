"""Rules for functions with a kink or a jump."""

from collections.abc import Callable, Iterator
from functools import partial

from eqscout.formula.algebra import EXTREMES, Base, Sum, add, applied, constant, scale
from eqscout.formula.calls import unpacked
from eqscout.formula.rewrites.parts import (
    ONE,
    Rewrite,
    distribute,
    factors_of,
    half_sum,
    of_multiple,
    other_factors,
    without_terms,
)


def _kinks(a: Sum) -> Iterator[Rewrite]:
    """abs, max and min each give the others, step gives sign, and a term may move into or out of a max."""

    def rewritten(index: int, base: Base, form: Callable[..., Sum], *parts: object) -> Sum:
        return add(without_terms(a, index), distribute(other_factors(a, index, base), form(*parts)))

    for index, base, exponent in factors_of(a, *_KINK_FORMS):
        if exponent != 1:
            continue
        kind, arguments = base[0], unpacked(base[1]) if base[0] in EXTREMES else [base[1]]
        yield from (partial(rewritten, index, base, form, *arguments) for form in _KINK_FORMS[kind])
        if kind in EXTREMES:
            shifts: list[Sum] = [(term,) for argument in arguments for term in argument]
            if len(a[index][0]) == 1:
                shifts += [scale((term,), -1 / a[index][1]) for term in without_terms(a, index)]
            yield from (
                partial(rewritten, index, base, _shifted_extreme, kind, arguments, by) for by in shifts
            )


def _shifted_extreme(name: str, arguments: list[Sum], by: Sum) -> Sum:
    return add(by, applied(name, [add(argument, scale(by, -1.0)) for argument in arguments]))


def _by_distance(sign: float, u: Sum, v: Sum) -> Sum:
    return add(half_sum(u, v, 1), scale(of_multiple("abs", half_sum(u, v, -1)), sign))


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
        lambda u: add(ONE, scale(of_multiple("step", u, -1), -1)),
        lambda u: half_sum(ONE, of_multiple("sign", u), 1),
    ),
    "sign": (lambda u: add(constant(-1), scale(of_multiple("step", u), 2)),),
}


RULES = (_kinks,)
