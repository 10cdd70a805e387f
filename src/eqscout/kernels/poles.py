"""Find out whether a program blows up between the measured points."""

import math

from eqscout.arrays import Floats, Record
from eqscout.kernels.evaluate import EVERY, evaluate
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.loops import summed
from eqscout.kernels.operands import new_operands, write_out
from eqscout.kernels.program import CODES, DIV, MUL

_INV, _SQUARE, _TAN = CODES["inv"], CODES["square"], CODES["tan"]

_not_finite = summed(lambda value: (abs(value) < math.inf).choose(0, 1))
_signs = summed(lambda value: (value < 0).choose(-1, 1))
_branches = summed(lambda angle: (abs(angle) > math.pi / 2).choose(1, 0))


@kernel
def has_pole(program: Record, columns: Floats, values: Floats) -> bool:
    """Whether the result is not finite at one of the points, or a divisor changes its sign among them."""
    width, operands = values.shape[1], new_operands()
    for start in range(0, columns.shape[1], width):
        evaluate(program, columns, start, values, operands, EVERY)
        write_out(operands, 0, program.length, values)
        if _not_finite(values[program.length - 1]):
            return True
        for i in range(program.length):
            code = program.code[i]
            if code == _TAN and _branches(values[program.left[i]]):
                return True
            if code in (DIV, _INV) and abs(_signs(values[_root(program, program.right[i])])) < width:
                return True
    return False


@subroutine
def _root(program: Record, divisor: int) -> int:
    """A power has its zeros where its base has them."""
    while program.code[divisor] == _SQUARE or program.code[divisor] == MUL:
        divisor = int(program.right[divisor])
    return divisor
