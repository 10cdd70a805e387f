"""Score a program by its correlation with the target."""

import math

from eqscout.arrays import Floats, Record
from eqscout.kernels.evaluate import EVERY, evaluate
from eqscout.kernels.jit import subroutine
from eqscout.kernels.loops import summed
from eqscout.kernels.rows import Rows

ROUNDING = 1e-26
"""Values of 1 - r**2 below this are rounding error, and tie."""
_TRUSTED = 1e-10  # below this, 1 - r**2 from dot products is mostly cancellation
_CONSTANT = 1e-22  # an output whose variance is this small a part of its square is a constant

_shifted = summed(lambda value, shift, mask: (value - shift) * mask)
_shifted_square = summed(lambda value, shift, mask: (value - shift) * (value - shift) * mask)
_shifted_dot = summed(lambda value, shift, mask, target: (value - shift) * mask * target)
_misfit = summed(
    lambda value, mean, scale, mask, target: (
        (scale * (value - mean) - target) * (scale * (value - mean) - target) * mask
    )
)


@subroutine
def correlate(program: Record, rows: Rows, values: Floats) -> tuple[float, float, float]:
    """1 - r**2, and the scale and offset that take the program's output to the target.

    The target has mean 0 and variance 1, and each weight is 1 or 0. An output that is constant or not finite
    scores infinity.
    """
    width, output = values.shape[1], values[program.length - 1]
    shift = total = squares = products = 0.0
    for start in range(0, len(rows.target), width):
        evaluate(program, rows.columns, start, values, EVERY)
        if start == 0:
            shift = output[0]  # sums about a typical value do not cancel
        total += _shifted(output, shift, rows.weights[start:])
        squares += _shifted_square(output, shift, rows.weights[start:])
        products += _shifted_dot(output, shift, rows.weights[start:], rows.target[start:])
        if not squares < math.inf:
            return math.inf, 0.0, 0.0
    spread = squares - total * (total / rows.measured)
    if not spread > max(_CONSTANT * rows.measured * shift * shift, 1e-290):
        return math.inf, 0.0, 0.0
    scale, mean = products / spread, shift + total / rows.measured
    unexplained = 1.0 - scale * products / rows.measured
    if unexplained < _TRUSTED:
        unexplained = 0.0
        for start in range(0, len(rows.target), width):
            if width < len(rows.target):
                evaluate(program, rows.columns, start, values, EVERY)
            unexplained += _misfit(output, mean, scale, rows.weights[start:], rows.target[start:])
        unexplained = max(unexplained / rows.measured, ROUNDING)
    return unexplained, scale, -scale * mean
