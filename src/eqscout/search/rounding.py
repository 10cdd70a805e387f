"""Round each fitted constant to the digits that the data supports, so that the text is the formula."""

import math

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.nodes import Node
from eqscout.formula.numbers import apparent_digits, rounded
from eqscout.formula.sensitivity import fitted_constants, with_constants
from eqscout.kernels.program import FIXED, FREE, Instruction, read_program
from eqscout.search.fitter import Fitter
from eqscout.search.residuals import least_squares
from eqscout.search.translation import instructions_of

_FULL_DIGITS = 17
_NOISY_DIGITS = 3
_MANY_DIGITS = 6
_TWO_ERRORS = 4.0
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
        if not exact and digits > _MANY_DIGITS:
            looser = allowed * (1 + 0.5 * _TWO_ERRORS / rows)
            fewer, shorter = _fewest_digits(program, slot, 1, looser, fitter)
            if _is_round(fewer, digits):
                kept, allowed = (
                    shorter,
                    max(allowed, fitter.fit_fully(shorter) * (1 + 0.5 * _CHI_SQUARE / rows)),
                )
        program = kept
    return with_constants(root, {size: program[slot][3] for size, slot in slots.items()})


def rounded_values(formula: Formula, triangle: Floats) -> Floats:
    """The same for constants that were fitted to a long table, where `triangle` stands in for its rows.

    A threshold has no slope, and is left as it is.
    """
    fitted = np.array(fitted_constants(formula))
    values, is_free, allowed = fitted, np.asarray(triangle.any(axis=0)), _CHI_SQUARE

    def fixed_at(place: int, value: float) -> tuple[float, Floats]:
        trial = np.where(is_free, fitted, values)
        trial[place] = value
        trial[is_free] -= least_squares(triangle[:, is_free], triangle @ (trial - fitted))
        is_apart = len(set(np.abs(trial))) == len(trial)  # Equal constants count as one.
        return float(np.square(triangle @ (trial - fitted)).sum()) if is_apart else math.inf, trial

    for place in np.flatnonzero(is_free).tolist():
        is_free[place] = False
        options = {n: fixed_at(place, rounded(values[place], n)) for n in range(1, _FULL_DIGITS + 1)}
        digits = next((n for n in options if n >= _NOISY_DIGITS and options[n][0] <= allowed), _FULL_DIGITS)
        fewer = next((n for n in options if options[n][0] <= allowed + _TWO_ERRORS), digits)
        rise, values = options[fewer if _is_round(fewer, digits) else digits]
        allowed = rise + _CHI_SQUARE if allowed < rise < math.inf else allowed
    return values


def _is_round(fewer: int, digits: int) -> bool:
    """4.9049995 is 4.905, if that is within two standard errors."""
    return digits > _MANY_DIGITS and fewer <= digits - 3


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
