"""Score a program by its correlation with the target."""

import math

from eqscout.arrays import Floats, Record
from eqscout.kernels.evaluate import EVERY, evaluate
from eqscout.kernels.jit import subroutine
from eqscout.kernels.loops import summed
from eqscout.kernels.operands import new_operands, operand, value_at
from eqscout.kernels.rows import Rows

ROUNDING = 1e-26
"""Values of 1 - r**2 below this are rounding error, and tie."""
_TRUSTED = 1e-10  # below this, 1 - r**2 from dot products is mostly cancellation
_CONSTANT = 1e-22  # an output whose variance is this small a part of its square is a constant

_shifted_sums = summed(
    lambda mask, value, shift, target: (value - shift) * mask,
    lambda mask, value, shift, target: (value - shift) * (value - shift) * mask,
    lambda mask, value, shift, target: (value - shift) * mask * target,
)
_total_and_squares = summed(lambda target: target, lambda target: target * target)
_misfit = summed(
    lambda mask, value, mean, scale, target: (
        (scale * (value - mean) - target) * (scale * (value - mean) - target) * mask
    )
)


@subroutine
def correlate(program: Record, rows: Rows, values: Floats, bar: float) -> tuple[float, float, float, int]:
    """1 - r**2, the scale and offset that take the program's output to the target, and the rows scored.

    The target has mean 0 and variance 1, and each weight is 1 or 0. An output that is constant or not finite
    scores infinity. Once the blocks so far leave so much unexplained that the score must be above `bar`, the
    answer is an estimate from those blocks, which is above `bar` too.
    """
    width, last, operands = values.shape[1], program.length - 1, new_operands()
    shift = total = squares = products = target_total = target_squares = 0.0
    for start in range(0, len(rows.target), width):
        evaluate(program, rows.columns, start, values, operands, EVERY)
        if start == 0:
            shift = value_at(operands, last, 0)  # sums about a typical value do not cancel
        seen, target = start + width, rows.target[start:]
        more = _shifted_sums(rows.weights[start:seen], operand(operands, last), shift, target)
        total, squares, products = total + more[0], squares + more[1], products + more[2]
        if not squares < math.inf:
            return math.inf, 0.0, 0.0, min(seen, rows.measured)
        if seen < rows.measured:
            more_total, more_squares = _total_and_squares(target[:width])
            target_total, target_squares = target_total + more_total, target_squares + more_squares
            level = target_total / seen
            scale = _slope(products - total * level, total, squares, shift, seen)
            left = target_squares - level * target_total - scale * (products - total * level)
            if left > max(bar, _TRUSTED) * rows.measured:
                return left / seen, scale, level - scale * (shift + total / seen), seen
    scale, mean = _slope(products, total, squares, shift, rows.measured), shift + total / rows.measured
    if math.isnan(scale):
        return math.inf, 0.0, 0.0, rows.measured
    unexplained = 1.0 - scale * products / rows.measured
    if unexplained < _TRUSTED:
        unexplained = 0.0
        for start in range(0, len(rows.target), width):
            if width < len(rows.target):
                evaluate(program, rows.columns, start, values, operands, EVERY)
            mask = rows.weights[start : start + width]
            unexplained += _misfit(mask, operand(operands, last), mean, scale, rows.target[start:])
        unexplained = max(unexplained / rows.measured, ROUNDING)
    return unexplained, scale, -scale * mean, rows.measured


@subroutine
def _slope(covariance: float, total: float, squares: float, shift: float, count: int) -> float:
    """Of the target against the output, given sums over `count` rows. NaN if the output is constant."""
    spread = squares - total * (total / count)
    return covariance / spread if spread > max(_CONSTANT * count * shift * shift, 1e-290) else math.nan
