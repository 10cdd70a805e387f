"""Small dense least squares, by modified Gram-Schmidt.

The normal equations would square the condition number, and an exact law is told from a good approximation
only in the last few digits.
"""

import math

from eqscout.arrays import Floats
from eqscout.kernels.jit import subroutine
from eqscout.kernels.loops import dot, multiply, stored_and_summed

DEPENDENT = 1e-26
"""A column adds nothing if this share of its square, or less, is left beside the earlier ones."""

_take_and_dot = stored_and_summed(
    lambda row, unit, share, _: row - share * unit, lambda rest, *others: rest * others[-1]
)
_take_and_square = stored_and_summed(
    lambda row, unit, share: row - share * unit, lambda rest, *_: rest * rest
)


@subroutine
def project_out(basis: Floats, first: int, stop: int, vector: Floats, shares: Floats) -> float:
    """Take from `vector` its part along each of `basis[first:stop]`, and note that part in `shares`.

    Returns the square of what is left. The pass that takes one part away measures the next.
    """
    if first == stop:
        return dot(vector, vector)
    shares[first] = dot(basis[first], vector)
    for k in range(first, stop - 1):
        shares[k + 1] = _take_and_dot(vector, vector, basis[k], shares[k], basis[k + 1])
    return _take_and_square(vector, vector, basis[stop - 1], shares[stop - 1])


@subroutine
def orthonormalise(basis: Floats, index: int, triangle: Floats, dependent: float) -> bool:
    """Make `basis[index]` orthonormal to the earlier rows; `triangle[index]` rebuilds it from them.

    A row that adds nothing, or is not finite, is made zero, and the result is false.
    """
    vector = basis[index]
    before = after = project_out(basis, 0, index, vector, triangle[index])
    for k in range(index):
        before += triangle[index, k] ** 2
    if after > dependent * before and 1e-290 < after < math.inf:
        triangle[index, index] = math.sqrt(after)
        multiply(vector, vector, 1.0 / triangle[index, index])
        return True
    for k in range(index + 1):
        triangle[index, k] = 0.0
    for row in range(len(vector)):
        vector[row] = 0.0
    return False


@subroutine
def back_substitute(triangle: Floats, first: int, stop: int, shares: Floats) -> None:
    """Turn `shares[first:stop]` from parts along the basis into coefficients of the original rows."""
    for k in range(stop - 1, first - 1, -1):
        shares[k] = shares[k] / triangle[k, k] if triangle[k, k] != 0.0 else 0.0
        for earlier in range(first, k):
            shares[earlier] -= shares[k] * triangle[k, earlier]


@subroutine
def damped_step(
    triangle: Floats, shares: Floats, first: int, stop: int, damping: float, work: Floats, step: Floats
) -> None:
    """Marquardt's step for the unknowns from `first` to `stop`. Givens rotations fold the damping in."""
    spare = work[len(work) - 1]
    for k in range(first, stop):
        step[k] = shares[k]
        for earlier in range(first, k + 1):
            work[k, earlier] = triangle[k, earlier]
    for k in range(first, stop):
        size = 0.0
        for earlier in range(first, k + 1):
            size += triangle[k, earlier] ** 2
        for later in range(k, stop):
            spare[later] = 0.0
        spare[k], spare_share = math.sqrt(damping * size), 0.0
        for j in range(k, stop):
            if spare[j] == 0.0:
                continue
            inverse = 1.0 / math.sqrt(work[j, j] ** 2 + spare[j] ** 2)
            cos, sin = work[j, j] * inverse, spare[j] * inverse
            for later in range(j, stop):
                upper, lower = work[later, j], spare[later]
                work[later, j], spare[later] = cos * upper + sin * lower, cos * lower - sin * upper
            step[j], spare_share = cos * step[j] + sin * spare_share, cos * spare_share - sin * step[j]
    back_substitute(work, first, stop, step)
