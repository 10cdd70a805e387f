"""Data laid out for the vector loops."""

import math
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats
from eqscout.kernels.lanes import WIDTH

BLOCK = 256
"""A longer table is evaluated in blocks of at most this many rows, which stay in the processor's cache."""


class Rows(NamedTuple):
    """A table padded to whole blocks with copies of its first row, which have no weight."""

    columns: Floats  # (variables, padded rows)
    target: Floats  # (padded rows,)
    weights: Floats  # (padded rows,), which multiply the residuals
    measured: int  # rows before the padding


def make_rows(inputs: Floats, target: Floats, weights: Floats | float = 1.0) -> Rows:
    padded_weights = padded(np.broadcast_to(weights, target.shape))
    padded_weights[len(target) :] = 0.0
    return Rows(padded(inputs.T), padded(target), padded_weights, len(target))


def block_width(rows: int) -> int:
    return WIDTH * math.ceil(rows / math.ceil(rows / BLOCK) / WIDTH)


def padded(values: Floats) -> Floats:
    """A copy whose last axis, the rows, is padded to whole blocks."""
    rows = values.shape[-1]
    result = aligned_zeros(*values.shape[:-1], math.ceil(rows / BLOCK) * block_width(rows))
    result[..., :rows] = values
    result[..., rows:] = values[..., :1]
    return result


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    buffer = np.zeros(size + WIDTH)
    skip = -buffer.ctypes.data % (8 * WIDTH) // 8
    return buffer[skip : skip + size].reshape(shape)
