"""Round each fitted constant to the digits that the data supports, so that the text is the formula."""

import math

from eqscout.formula.nodes import Call, Node, Real
from eqscout.formula.numbers import apparent_digits, rounded
from eqscout.kernels.program import FIXED, FREE, read_program
from eqscout.search.fitter import Fitter
from eqscout.search.translation import instructions_of

_FULL_DIGITS = 17
_NOISY_DIGITS = 3
_CHI_SQUARE = 0.01  # the rise allowed in all: a tenth of a standard error


def with_rounded_constants(root: Node, fitter: Fitter) -> Node:
    """Fit the tree's constants, then fix them one by one, refitting the rest to make up for each rounding."""
    program = instructions_of(root, {name: index for index, name in enumerate(fitter.columns.names)})
    slots = {value: index for index, (code, _, _, value) in enumerate(program) if code == FREE}
    error = fitter.fit(program, patience=200, gain=1e-10)
    if error == math.inf:
        return root
    program = read_program(fitter.program)
    if fitter.noise.is_rounding(error):
        allowed, fewest = max(2 * error, fitter.noise.rounding), 1
    else:
        allowed, fewest = error * (1 + 0.5 * _CHI_SQUARE / max(fitter.rows.measured, 20)), _NOISY_DIGITS
    for slot in sorted(slots.values(), key=lambda slot: apparent_digits(program[slot][3])):
        value, low, high = program[slot][3], fewest, _FULL_DIGITS
        kept = [*program[:slot], (FIXED, 0, 0, value), *program[slot + 1 :]]
        while low < high:
            digits = (low + high) // 2
            program[slot] = (FIXED, 0, 0, rounded(value, digits))
            if fitter.fit(program, patience=10, gain=1e-10) <= allowed:
                high, kept = digits, read_program(fitter.program)
            else:
                low = digits + 1
        program = kept
    return _with_values(root, {size: program[slot][3] for size, slot in slots.items()})


def _with_values(node: Node, values: dict[float, float]) -> Node:
    if isinstance(node, Real):
        return Real(math.copysign(1.0, node.value) * values[abs(node.value)])
    if isinstance(node, Call):
        return Call(node.operator, tuple(_with_values(argument, values) for argument in node.arguments))
    return node
