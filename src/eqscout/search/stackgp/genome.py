"""The model form (section 3.3.1): a stack of operators and a stack of terminals.

Index 0 is the top of a stack, where evaluation begins. A model has one terminal more than it has binary
operators, and that makes every list of operators valid.
"""

import math

import numpy as np

from eqscout.arrays import Ints, Record
from eqscout.kernels.hashing import MIXER, mix
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.program import ARITY, FIXED, FREE, HASHED, VARIABLE
from eqscout.kernels.random import Generator, below
from eqscout.search.stackgp.settings import LARGEST_MODEL

POP = VARIABLE
"""The operator that moves a terminal to the work stack. The others have their codes in a program."""
MAX_OPERATORS = 128
MAX_TERMINALS = (LARGEST_MODEL + 1) // 2

MODEL = np.dtype(
    [
        ("error", np.float64),  # 1 - r**2
        ("complexity", np.int64),
        ("scale", np.float64),
        ("offset", np.float64),
        ("fingerprint", np.int64),  # equal for models that decode to the same program
        ("operator_count", np.int64),
        ("terminal_count", np.int64),
        ("operators", np.uint8, MAX_OPERATORS),
        ("terminals", np.int32, MAX_TERMINALS),
    ],
    align=True,
)

# A terminal is one integer, which keeps a population in the processor's cache. From 0 up it is a variable's
# column. From -1 down come the exact constants, and after them the reals from -10 to 10 in fine steps.
EXACT_CONSTANTS = np.array([math.pi, math.e, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0])
_FIRST_REAL = len(EXACT_CONSTANTS)
_REALS = 1 << 30


@subroutine
def random_terminal(variables: int, generator: Generator) -> int:
    """Each variable, pi, e, an integer and a real are equally likely."""
    choice = below(generator, variables + 4)
    if choice < variables + 2:
        return choice - 2
    if choice == variables + 2:
        return -3 - below(generator, _FIRST_REAL - 2)
    return -1 - _FIRST_REAL - below(generator, _REALS)


@kernel
def decode(model: Record, program: Record, work_stack: Ints) -> None:
    """Write a model as a program, and note its complexity and fingerprint."""
    length = depth = taken = 0
    fingerprint = MIXER
    for position in range(model.operator_count):
        code = model.operators[position]
        arity = ARITY[code]
        for _ in range(min(1, model.terminal_count - taken) if code == POP else arity - depth):
            terminal = model.terminals[taken]
            _write_terminal(program, length, terminal)
            fingerprint = mix(fingerprint, terminal << 8 | HASHED[POP])
            work_stack[depth] = length
            length, depth, taken = length + 1, depth + 1, taken + 1
        if code != POP:
            program.code[length] = code
            program.left[length], program.right[length] = work_stack[depth - arity], work_stack[depth - 1]
            fingerprint = mix(fingerprint, HASHED[code])
            work_stack[depth - arity] = length
            length, depth = length + 1, depth - arity + 1
    program.length = model.complexity = length
    model.fingerprint = fingerprint


@subroutine
def _write_terminal(program: Record, index: int, terminal: int) -> None:
    constant = -1 - terminal
    program.left[index], program.right[index] = max(terminal, 0), 0
    if terminal >= 0:
        program.code[index], program.value[index] = VARIABLE, 0.0
    elif constant < _FIRST_REAL:
        program.code[index], program.value[index] = FIXED, EXACT_CONSTANTS[constant]
    else:
        program.code[index], program.value[index] = FREE, (constant - _FIRST_REAL) * (20.0 / _REALS) - 10.0
