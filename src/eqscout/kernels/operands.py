"""Rows that are read where they lie.

A vector loop is bound by what it stores. So a variable, a constant, a multiple and a negation are never
written out: each is the address of a row that exists already, and a factor that costs its reader nothing.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype
from numba.core import cgutils, types
from numba.extending import intrinsic

from eqscout.arrays import Floats, Record
from eqscout.kernels.jit import subroutine
from eqscout.kernels.lanes import WIDTH
from eqscout.kernels.loops import assign
from eqscout.kernels.program import MAX_LENGTH

Operand: TypeAlias = tuple[int, int, float]
"""An address, the bytes from one vector to the next (0 for a constant), and a factor."""

_OPERANDS = np.dtype(
    [("address", np.int64, MAX_LENGTH), ("stride", np.int64, MAX_LENGTH), ("factor", np.float64, MAX_LENGTH)]
)
_ONES = np.ones(WIDTH)
_STRIDE = _ONES.nbytes


@intrinsic  # type: ignore[untyped-decorator]
def new_operands(_: Any) -> Any:
    """A record with an operand for each instruction. It is on the stack, and ends with the caller."""
    kind = from_dtype(_OPERANDS)

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(kind))

    return kind(), write


@intrinsic  # type: ignore[untyped-decorator]
def _number_at(_: Any, address: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.DoubleType().as_pointer()))

    return types.float64(types.int64), write


@subroutine
def operand(operands: Record, index: int) -> Operand:
    return operands.address[index], operands.stride[index], operands.factor[index]


@subroutine
def value_at(operands: Record, index: int, row: int) -> float:
    address, stride, factor = operand(operands, index)
    return float(factor * _number_at(address + row * (stride // WIDTH)))


@subroutine
def set_row(operands: Record, index: int, row: Floats) -> None:
    operands.address[index], operands.stride[index], operands.factor[index] = row.ctypes.data, _STRIDE, 1.0


@subroutine
def set_constant(operands: Record, index: int, value: float) -> None:
    operands.address[index], operands.stride[index], operands.factor[index] = _ONES.ctypes.data, 0, value


@subroutine
def set_multiple(operands: Record, index: int, of: int, factor: float) -> None:
    operands.address[index], operands.stride[index] = operands.address[of], operands.stride[of]
    operands.factor[index] = factor * operands.factor[of]


@subroutine
def write_out(operands: Record, first: int, stop: int, rows: Floats) -> None:
    """Put each of these operands into its own one of `rows`, unless it is there."""
    for index in range(first, stop):
        if operands.address[index] != np.int64(rows[index].ctypes.data):
            assign(rows[index], operand(operands, index))
