"""How the algebra holds a call with several arguments: max, min, the user's operators and templates.

Such a base has one sum inside it like any other. That sum has a term for each argument, wrapped in a base
whose kind is the argument's place, so whatever walks or rebuilds a formula needs no special case.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from eqscout.formula.definitions import definition_of
from eqscout.formula.nodes import Call, Integer, Node, Variable
from eqscout.formula.operators import OPERATORS
from eqscout.formula.prediction import predict

if TYPE_CHECKING:
    from eqscout.formula.algebra import Sum

PLACES = tuple(f"#{place:02}" for place in range(100))


def packed(arguments: Iterable["Sum"]) -> "Sum":
    return tuple(
        [((((place, argument), 1.0),), 1.0) for place, argument in zip(PLACES, arguments, strict=False)]
    )


def is_packed(inside: "Sum") -> bool:
    return bool(inside and inside[0][0]) and inside[0][0][0][0][0] == PLACES[0]


def unpacked(inside: "Sum") -> list["Sum"]:
    return [product[0][0][1] for product, _ in inside]


@lru_cache(maxsize=64)
def signless_places(key: str) -> tuple[int, ...]:
    """The arguments of a user's operator whose sign makes no difference, such as the width of a peak."""
    operator = definition_of(key)
    return tuple(at for at, name in enumerate(operator.parameters) if _parity(operator.body, name) == 1)


def _parity(node: Node, name: str) -> int:
    """1 if it is plainly even in the variable, -1 if it is plainly odd, and else 0."""
    if not isinstance(node, Call):
        return -1 if node == Variable(name) else 1
    parities = [_parity(argument, name) for argument in node.arguments]
    first, last = parities[0], parities[-1]
    match node:
        case Call("mul" | "div" | "square", _):
            return first * last
        case Call("add" | "sub" | "neg" | "inv", _):
            return first if first == last else 0
        case Call("pow", (_, Integer(exponent))):
            return first if exponent % 2 else abs(first)
    return OPERATORS[node.operator].parity if parities == [-1] else int(first == last == 1)


@lru_cache(maxsize=64)
def scale_partners(key: str) -> dict[int, tuple[int, int]]:
    """For a template's unknown function whose scale another parameter can take over, as in `A*f(x)`: the
    place of that parameter, and the power of the scale that it is then multiplied by.
    """
    template, generator = definition_of(key), np.random.default_rng(0)
    names = (*template.parameters, *template.variables)
    values = dict(zip(names, generator.uniform(0.2, 0.9, (len(names), 8)), strict=True))
    before, partners = predict(template.body, names, values), {}
    for place in range(len(template.constants), len(template.parameters)):
        for other, power in ((other, power) for other in reversed(range(place)) for power in (1, -1)):
            one, two = names[place], names[other]
            changed = values | {one: values[one] / -1.7, two: values[two] * (-1.7) ** power}
            after = predict(template.body, names, changed)
            if np.isfinite(before).any() and np.allclose(after, before, 1e-9, 0, equal_nan=True):
                partners[place] = other, power
    return partners
