"""Constants that place a step. They have no slope, so they are found by trying each gap between the rows."""

import numpy as np

from eqscout.arrays import Floats, Record
from eqscout.kernels.evaluate import predict
from eqscout.kernels.program import CODES, FIXED, FREE, VARIABLE, new_programs, read_program

JUMPS = {CODES["step"]: 0.0, CODES["sign"]: -1.0}
"""The value of each below its jump. Above it, that is 1."""


def move_thresholds(program: Record, inputs: Floats, target: Floats, weights: Floats) -> bool:
    """Put each constant in a step's argument in the middle of its best gap. True if a row changed sides."""
    reached: list[set[int]] = []
    moved = False
    for place, (code, left, right, _) in enumerate(read_program(program)):
        reached.append(
            reached[left] | reached[right] if code < VARIABLE else {place} if code >= FREE else set()
        )
        if code in JUMPS:
            for slot in sorted(reached[place]):
                moved |= _move(program, place, slot, inputs, target, weights)
    return moved


@np.errstate(all="ignore")
def _move(program: Record, jump: int, slot: int, inputs: Floats, target: Floats, weights: Floats) -> bool:
    value = float(program["value"][slot])
    nudge = 1e-4 * abs(value) or 1e-4
    trials = new_programs(4)
    trials[:] = program
    trials["length"][:2] = program["left"][jump] + 1
    trials["value"][1, slot] += nudge
    trials["code"][2:, jump], trials["value"][2:, jump] = FIXED, (JUMPS[program["code"][jump]], 1.0)
    argument, nudged, below, above = predict(trials, inputs)
    slope = (nudged - argument) / nudge
    crossings = value - argument / slope
    rows = np.flatnonzero(np.isfinite(crossings))
    rows = rows[np.argsort(crossings[rows], kind="stable")]
    rises = np.sign(slope) * (((target - above) * weights) ** 2 - ((target - below) * weights) ** 2)
    crossings, losses = crossings[rows], np.cumsum(rises[rows])[:-1]
    gaps = np.flatnonzero((np.diff(crossings) > 1e-9 * np.abs(crossings[1:])) & np.isfinite(losses))
    if not len(gaps):
        return False
    best = gaps[np.argmin(losses[gaps])]
    # Off the exact middle, which on a grid is a round number and would no longer count as fitted.
    program["value"][slot] = crossings[best] + 0.5000001 * (crossings[best + 1] - crossings[best])
    return not crossings[best] < value < crossings[best + 1]
