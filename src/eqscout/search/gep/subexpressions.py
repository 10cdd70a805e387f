"""The values of recent subexpressions, kept as further columns of the table.

A child has most of its subexpressions from its parents, and nearly all the time of scoring goes to sines,
exponentials and the like. Reading them back changes no digit of any result.
"""

import numpy as np

from eqscout.arrays import Floats, Ints, Record
from eqscout.kernels.jit import subroutine
from eqscout.kernels.loops import assign
from eqscout.kernels.program import ARITY, CODES, VARIABLE
from eqscout.kernels.rows import Rows, aligned_zeros

_NUMBERS_KEPT = 1 << 19  # 4 MB, beyond which nothing is gained
_MOST_COLUMNS = 4096
_IS_COSTLY = ARITY > 0
_IS_COSTLY[[CODES[name] for name in ("add", "sub", "mul", "neg", "square")]] = False


def with_spare_columns(rows: Rows) -> tuple[Rows, Ints]:
    """The table with a power of two of columns after its own, and room for the fingerprint of each."""
    variables, length = rows.columns.shape
    spare = min(1 << (_NUMBERS_KEPT // length // 2).bit_length(), _MOST_COLUMNS)
    columns = aligned_zeros(variables + spare, length)
    columns[:variables] = rows.columns
    return rows._replace(columns=columns), np.zeros(spare, np.int64)


@subroutine
def recall(program: Record, fingerprints: Ints, kept: Ints, first_spare: int, places: Ints) -> None:
    """Make a program read each kept subexpression from its column, and drop what is then unused.

    `fingerprints` has one for each instruction, and moves with them. `places` is room to work in.
    """
    for index in range(program.length):
        places[index] = index == program.length - 1
    for index in range(program.length - 1, -1, -1):
        if places[index] and program.code[index] < VARIABLE:
            slot = fingerprints[index] & len(kept) - 1
            if kept[slot] == fingerprints[index]:
                program.code[index], program.left[index] = VARIABLE, first_spare + slot
            else:
                places[program.left[index]] = places[program.right[index]] = 1
    length = 0
    for index in range(program.length):
        code, left, right, used = (
            program.code[index],
            program.left[index],
            program.right[index],
            places[index],
        )
        program.code[length], program.value[length] = code, program.value[index]
        program.left[length] = places[left] if code < VARIABLE else left
        program.right[length], fingerprints[length] = places[right], fingerprints[index]
        places[index], length = length, length + used
    program.length = length


@subroutine
def remember(program: Record, fingerprints: Ints, values: Floats, kept: Ints, spare_columns: Floats) -> None:
    """Keep the costly parts of a program that has just been evaluated on the whole table at once."""
    for index in range(program.length):
        if _IS_COSTLY[program.code[index]]:
            slot = fingerprints[index] & len(kept) - 1
            kept[slot] = fingerprints[index]
            assign(spare_columns[slot], values[index])
