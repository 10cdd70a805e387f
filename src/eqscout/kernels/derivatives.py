"""Exact derivatives of a program by every instruction, in one backward pass."""

from collections.abc import Callable
from typing import Any

from eqscout.arrays import Floats, Record
from eqscout.formula.operators import OPERATORS, Operator
from eqscout.kernels.jit import subroutine
from eqscout.kernels.loops import assign, switched
from eqscout.kernels.program import ARITY


def _chain_rule(operator: Operator, side: int) -> Callable[..., Any]:
    if side >= operator.arity:
        return lambda so_far, adjoint, a, b, value: so_far
    slope = operator.slopes[side]
    return lambda so_far, adjoint, a, b, value: so_far + adjoint * slope(*(a, b)[: operator.arity], value)


_RULES = [_chain_rule(operator, side) for operator in OPERATORS.values() for side in (0, 1)]
_accumulate = switched([*_RULES, lambda so_far, adjoint, a, b, value: so_far + adjoint])  # then for a mark


@subroutine
def differentiate(program: Record, values: Floats, weights: Floats, adjoints: Floats, wanted: Any) -> None:
    """Fill `adjoints[i]` with the weighted derivative of the result by instruction i, row by row.

    Whatever uses a `wanted` instruction must be wanted too.
    """
    last = program.length - 1
    for i in range(last):
        if wanted[i]:
            assign(adjoints[i], 0.0)
    assign(adjoints[last], weights)
    for i in range(last, 0, -1):
        if not wanted[i]:
            continue
        code, left, right = program.code[i], program.left[i], program.right[i]
        for side in range(ARITY[code]):
            argument = right if side else left
            if wanted[argument]:
                into = adjoints[argument]
                _accumulate(2 * code + side, into, into, adjoints[i], values[left], values[right], values[i])
