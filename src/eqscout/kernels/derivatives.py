"""Exact derivatives of a program by every instruction, in one backward pass."""

from collections.abc import Callable
from typing import Any

from eqscout.arrays import Floats, Record
from eqscout.formula.operators import OPERATORS, Operator
from eqscout.kernels.jit import subroutine
from eqscout.kernels.loops import switched
from eqscout.kernels.operands import operand, set_constant, set_multiple, set_row
from eqscout.kernels.program import ADD, ARITY, MARK, MUL, NEG, SUB


def _chain_rule(operator: Operator, side: int) -> Callable[..., Any]:
    if side >= operator.arity:
        return lambda so_far, adjoint, a, b, value: so_far
    slope = operator.slopes[side]
    return lambda so_far, adjoint, a, b, value: so_far + adjoint * slope(*(a, b)[: operator.arity], value)


_RULES = [_chain_rule(operator, side) for operator in OPERATORS.values() for side in (0, 1)]
_accumulate = switched([*_RULES, lambda so_far, adjoint, a, b, value: so_far + adjoint])  # then for a mark


@subroutine
def differentiate(
    program: Record, values: Record, weights: Floats, room: Floats, adjoints: Record, wanted: Any
) -> None:
    """Make operand i of `adjoints` the weighted derivative of the result by instruction i, row by row.

    `values` are the operands that `evaluate` gave. Whatever uses a `wanted` instruction must be wanted too.
    """
    last = program.length - 1
    for i in range(last):
        set_constant(adjoints, i, 0.0)
    set_row(adjoints, last, weights)
    for i in range(last, 0, -1):
        if not wanted[i]:
            continue
        code, left, right = program.code[i], program.left[i], program.right[i]
        for side in range(ARITY[code]):
            argument, other = (right, left) if side else (left, right)
            if not wanted[argument]:
                continue
            is_first = adjoints.stride[argument] == 0
            if is_first and code in (ADD, SUB, NEG, MARK):
                set_multiple(adjoints, argument, i, -1.0 if code == (SUB if side else NEG) else 1.0)
            elif is_first and code == MUL and values.stride[other] == 0:
                set_multiple(adjoints, argument, i, values.factor[other])
            else:
                _accumulate(
                    2 * code + side,
                    room[argument],
                    operand(adjoints, argument),
                    operand(adjoints, i),
                    operand(values, left),
                    operand(values, right),
                    operand(values, i),
                )
                set_row(adjoints, argument, room[argument])
