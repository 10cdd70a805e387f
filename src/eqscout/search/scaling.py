"""For engines that score a formula g by its correlation with the target, and report scale*g + offset."""

import math
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints, Records
from eqscout.kernels.jit import kernel
from eqscout.kernels.program import ADD, FREE, MUL, append

_TELLING_VALUES = 4
"""Scale and offset fit any two values of the target, and a third leaves a single check."""
_GENERATIONS_TO_SHRINK = 300


class ScaledTarget(NamedTuple):
    """The target is `values*spread + mean`."""

    values: Floats
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def standardised(cls, target: Floats) -> "ScaledTarget":
        unit = np.abs(target).max() or 1.0  # squares of the target itself might overflow
        centred = target / unit - (target / unit).mean()
        centred -= centred.mean()  # what rounding left of a large mean
        spread = centred.std() or 1.0
        return cls(centred / spread, unit * (target / unit).mean(), unit * spread)

    def align(self, programs: Records, scales: Floats, offsets: Floats) -> None:
        """Make each program predict the target, given the scale and offset that take it to `values`."""
        with np.errstate(over="ignore"):
            _append_lines(programs, scales * self.spread, offsets * self.spread + self.mean)


class EarlyEnd:
    """A search may end once its shortest exact fit has stopped getting shorter."""

    def __init__(self, target: Floats) -> None:
        self._allowed = len(np.unique(target)) >= _TELLING_VALUES
        self._shortest, self._shrunk_at = math.inf, math.inf

    def is_due(self, generation: int, exact_sizes: Ints) -> bool:
        if (shortest := min(exact_sizes, default=math.inf)) < self._shortest:
            self._shortest, self._shrunk_at = shortest, generation
        return self._allowed and generation >= self._shrunk_at + _GENERATIONS_TO_SHRINK


@kernel
def _append_lines(programs: Records, scales: Floats, offsets: Floats) -> None:
    for index in range(len(programs)):
        program = programs[index]
        result = program.length - 1
        scaled = append(program, MUL, append(program, FREE, 0, 0, scales[index]), result, 0.0)
        append(program, ADD, scaled, append(program, FREE, 0, 0, offsets[index]), 0.0)
