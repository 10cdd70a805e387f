"""The one kind of flat program that every engine decodes to.

Instructions are in postfix order, and each names the earlier instructions that are its arguments. The last
is the result. A constant or a subexpression is shared by naming it twice.
"""

from enum import IntEnum

import numpy as np

from eqscout.arrays import Record, Records
from eqscout.formula.operators import OPERATORS, USUAL
from eqscout.kernels.jit import subroutine

MAX_LENGTH = 128

PROGRAM = np.dtype(
    [
        ("length", np.int64),
        ("code", np.uint8, MAX_LENGTH),
        ("left", np.uint16, MAX_LENGTH),  # a variable keeps its column here
        ("right", np.uint16, MAX_LENGTH),  # an operator of one argument repeats `left`
        ("value", np.float64, MAX_LENGTH),
    ],
    align=True,
)


MARK = len(OPERATORS)
"""Passes its argument on. Its `value` labels that as an argument or the result of a definition."""


class Leaf(IntEnum):
    """The codes that follow the operators'. Every code from `FREE` on is a constant to be fitted."""

    VARIABLE = MARK + 1
    FIXED = VARIABLE + 1
    FREE = VARIABLE + 2
    SCALE = VARIABLE + 3  # fitted by ratios, which suits the factor of an exponential


# Compiled code is quicker to build from plain integers than from members of an enum.
VARIABLE, FIXED, FREE, SCALE = map(int, Leaf)
CODES = {name: code for code, name in enumerate(OPERATORS)}
ADD, SUB, MUL, DIV, NEG, EXP, LOG = (
    CODES[name] for name in ("add", "sub", "mul", "div", "neg", "exp", "log")
)
ARITY = np.array([operator.arity for operator in OPERATORS.values()] + [1] + [0] * len(Leaf))
HASHED = np.array(
    [
        *range(len(USUAL)),
        *range(len(USUAL) + len(Leaf), SCALE + 1),
        *range(len(USUAL), len(USUAL) + len(Leaf)),
    ]
)
"""What stands for each code in a hash, so that a new operator changes no search that does not use it."""

Instruction = tuple[int, int, int, float]
"""Code, left, right and value."""


def new_programs(count: int) -> Records:
    return np.zeros(count, PROGRAM)


def write_program(program: Record, instructions: list[Instruction]) -> None:
    length = program["length"] = len(instructions)
    for field, column in zip(
        ("code", "left", "right", "value"), zip(*instructions, strict=True), strict=True
    ):
        program[field][:length] = column


def read_program(program: Record) -> list[Instruction]:
    length = program["length"]
    return list(
        zip(*(program[field][:length].tolist() for field in ("code", "left", "right", "value")), strict=True)
    )


@subroutine
def append(program: Record, code: int, left: int, right: int, value: float) -> int:
    """Add an instruction and return its index. The caller has made sure that there is room."""
    index: int = program.length
    program.code[index] = code
    program.left[index] = left
    program.right[index] = right
    program.value[index] = value
    program.length = index + 1
    return index
