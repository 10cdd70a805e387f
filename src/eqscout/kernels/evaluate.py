"""The evaluator: each instruction is one vector loop over a block of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eqscout.arrays import Floats, Record, Records
from eqscout.formula.operators import OPERATORS, Operator
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.loops import assign, switched
from eqscout.kernels.program import MAX_LENGTH, VARIABLE
from eqscout.kernels.rows import aligned_zeros, block_width, padded


def _value(operator: Operator) -> Callable[..., Any]:
    return lambda a, b: operator.value(*(a, b)[: operator.arity])


_apply = switched([*map(_value, OPERATORS.values()), lambda a, b: a])  # the last is for a mark


def new_values(rows: int) -> Floats:
    """Room for the value of every instruction on one block of a table."""
    return aligned_zeros(MAX_LENGTH, block_width(rows))


@subroutine
def evaluate(program: Record, columns: Floats, start: int, values: Floats, wanted: Any) -> None:
    """Fill `values[i]` with instruction i on the rows from `start`, for each i that is `wanted`."""
    for i in range(program.length):
        if not wanted[i]:
            continue
        code = program.code[i]
        if code < VARIABLE:
            _apply(code, values[i], values[program.left[i]], values[program.right[i]])
        elif code == VARIABLE:
            assign(values[i], columns[program.left[i]][start:])
        else:
            assign(values[i], program.value[i])


EVERY = np.ones(MAX_LENGTH, np.uint8)


def predict(programs: Records, inputs: Floats) -> Floats:
    """The value of each program at each row of `inputs`, with shape (programs, rows)."""
    rows = len(inputs)
    if rows == 0:
        return np.empty((len(programs), 0))
    columns = padded(inputs.T)
    predictions = aligned_zeros(len(programs), columns.shape[1])
    _predict(np.ascontiguousarray(programs), columns, new_values(rows), predictions)
    return predictions[:, :rows]


@kernel
def _predict(programs: Records, columns: Floats, values: Floats, predictions: Floats) -> None:
    width = values.shape[1]
    for index in range(len(programs)):
        program = programs[index]
        for start in range(0, columns.shape[1], width):
            evaluate(program, columns, start, values, EVERY)
            assign(predictions[index][start : start + width], values[program.length - 1])
