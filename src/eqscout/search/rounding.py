"""Round each fitted constant to the digits that the data supports, so that the text is the formula."""

import math

from eqscout.formula.nodes import Node
from eqscout.formula.numbers import apparent_digits, rounded
from eqscout.formula.sensitivity import with_constants
from eqscout.kernels.program import FIXED, FREE, Instruction, read_program
from eqscout.search.fitter import Fitter
from eqscout.search.translation import instructions_of

_FULL_DIGITS = 17
_NOISY_DIGITS = 3
_CHI_SQUARE = 0.01  # the rise allowed in all: a tenth of a standard error


def with_rounded_constants(root: Node, fitter: Fitter) -> Node:
    """Fit the tree's constants, then fix them one by one, refitting the rest to make up for each rounding."""
    program = instructions_of(root, {name: index for index, name in enumerate(fitter.columns.names)})
    slots = {value: index for index, (code, _, _, value) in enumerate(program) if code == FREE}
    error = fitter.fit_fully(program, patience=200, gain=1e-10)
    if error == math.inf:
        return root
    program = read_program(fitter.program)
    exact, rows = fitter.noise.is_rounding(error), max(fitter.rows.measured, 20)
    allowed = max(2 * error, fitter.noise.rounding) if exact else error * (1 + 0.5 * _CHI_SQUARE / rows)
    for slot in sorted(slots.values(), key=lambda slot: apparent_digits(program[slot][3])):
        digits, kept = _fewest_digits(program, slot, 1 if exact else _NOISY_DIGITS, allowed, fitter)
        if not exact and digits > 6:
            # 4.9049995 is 4.905, if that is within two standard errors.
            looser = allowed * (1 + 2 / rows)
            fewer, shorter = _fewest_digits(program, slot, 1, looser, fitter)
            if fewer <= digits - 3:
                kept, allowed = (
                    shorter,
                    max(allowed, fitter.fit_fully(shorter) * (1 + 0.5 * _CHI_SQUARE / rows)),
                )
        program = kept
    return with_constants(root, {size: program[slot][3] for size, slot in slots.items()})


def _fewest_digits(
    program: list[Instruction], slot: int, low: int, allowed: float, fitter: Fitter
) -> tuple[int, list[Instruction]]:
    """The digits that one constant needs to keep the error `allowed`, and the program with it fixed so."""

    def fixed_at(value: float) -> list[Instruction]:
        return [*program[:slot], (FIXED, 0, 0, value), *program[slot + 1 :]]

    value, high = program[slot][3], _FULL_DIGITS
    kept = fixed_at(value)
    # Equal constants count as one, and those that a template names must stay apart.
    is_apart = fitter.columns.template and low > 1
    taken = {abs(number) for code, _, _, number in program if code == FIXED} if is_apart else set()
    while low < high:
        digits = (low + high) // 2
        short = rounded(value, digits)
        if abs(short) not in taken and fitter.fit_fully(fixed_at(short), patience=10, gain=1e-10) <= allowed:
            high, kept = digits, read_program(fitter.program)
        else:
            low = digits + 1
    return high, kept
