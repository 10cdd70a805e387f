"""The evaluator: each instruction is one vector loop over a block of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eqscout.arrays import Floats, Record, Records
from eqscout.formula.operators import OPERATORS, Operator
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.loops import InTwoPasses, assign, prefetch, switched
from eqscout.kernels.operands import new_operands, operand, set_constant, set_multiple, set_row
from eqscout.kernels.program import MAX_LENGTH, MUL, NEG, VARIABLE
from eqscout.kernels.rows import aligned_zeros, block_width, padded
from eqscout.kernels.vector_maths import log_of_power, power_from_log


def _value(operator: Operator) -> Callable[..., Any] | InTwoPasses:
    if operator.value is np.power:
        return InTwoPasses(log_of_power, power_from_log)
    return lambda a, b: operator.value(*(a, b)[: operator.arity])


_apply = switched([*map(_value, OPERATORS.values()), lambda a, b: a])  # the last is for a mark


def new_values(rows: int) -> Floats:
    """Room for the value of every instruction on one block of a table."""
    return aligned_zeros(MAX_LENGTH, block_width(rows))


@subroutine
def evaluate(
    program: Record, columns: Floats, start: int, values: Floats, operands: Record, wanted: Any
) -> None:
    """Make operand i the value of instruction i on the rows from `start`, for each i that is `wanted`.

    Every operator but a product and a negation is sure to have its value in `values[i]`.
    """
    for i in range(program.length):
        if not wanted[i]:
            continue
        code, left, right = program.code[i], program.left[i], program.right[i]
        if code > VARIABLE:
            set_constant(operands, i, program.value[i])
        elif code == VARIABLE:
            set_row(operands, i, columns[left][start:])
        elif code == NEG:
            set_multiple(operands, i, left, -1.0)
        # A product of two factors would be rounded otherwise than the program says.
        elif code == MUL and operands.stride[left] == 0 and operands.factor[right] == 1.0:
            set_multiple(operands, i, right, operands.factor[left])
        else:
            _apply(code, values[i], operand(operands, left), operand(operands, right))
            set_row(operands, i, values[i])


EVERY = np.ones(MAX_LENGTH, np.uint8)


def predict(programs: Records, inputs: Floats) -> Floats:
    """The value of each program at each row of `inputs`, with shape (programs, rows)."""
    rows = len(inputs)
    if rows == 0:
        return np.empty((len(programs), 0))
    columns = padded(inputs.T)
    predictions = aligned_zeros(len(programs), columns.shape[1])
    predict_into(np.ascontiguousarray(programs), columns, new_values(rows), predictions)
    return predictions[:, :rows]


@kernel
def predict_into(programs: Records, columns: Floats, values: Floats, predictions: Floats) -> None:
    """`columns` (variables, rows) and `predictions` (programs, rows) are padded to whole blocks."""
    width, operands = values.shape[1], new_operands()
    for index in range(len(programs)):
        program = programs[index]
        for start in range(0, columns.shape[1], width):
            block = predictions[index][start : start + width]
            prefetch(block)
            evaluate(program, columns, start, values, operands, EVERY)
            assign(block, operand(operands, program.length - 1))
