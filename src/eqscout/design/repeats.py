"""Whether what a formula leaves over is noise. Only something other than the formula can show that:
repeated measurements, error bars, or the rounding of the readings.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy import special

from eqscout.arrays import Floats, Ints
from eqscout.search.problem import Problem
from eqscout.search.residuals import Residuals
from eqscout.search.scatter import Noise

REPEATS_NEEDED = 4
# Misfit as large as the noise makes the residuals sqrt(2) times the noise.
_ALLOWED_EXCESS = 1.3
_CHANCE = 0.005


class Scatter(Enum):
    UNKNOWN = auto()
    """Nothing shows how large the noise is."""
    EXPLAINED = auto()
    UNCLEAR = auto()
    EXCESSIVE = auto()


@dataclass(frozen=True)
class NoiseCheck:
    scatter: Scatter
    repeats: int
    excess: float
    """The residuals over the noise. Infinite if repeats are identical."""
    source: str


def groups_of(points: Floats) -> Ints:
    """The same number for rows at the same settings."""
    return np.asarray(np.unique(points, axis=0, return_inverse=True)[1].ravel(), dtype=np.int64)


def repeats_differ(points: Floats, values: Floats) -> bool:
    groups = groups_of(points)
    firsts = values[np.unique(groups, return_index=True)[1]][groups]
    return not np.allclose(values, firsts, rtol=1e-9, atol=0)


def check_noise(problem: Problem, noise: Noise, residuals: Residuals) -> NoiseCheck:
    groups = groups_of(problem.inputs)
    counts = np.bincount(groups)
    repeats, freedom, scale = problem.rows - len(counts), residuals.freedom, residuals.scale
    if noise.kind == "rounded":
        return NoiseCheck(Scatter.EXPLAINED, repeats, scale, "the rounding of the readings")
    if noise.kind == "error bars":
        chance = special.chdtrc(max(freedom, 1), freedom * scale**2)
        return NoiseCheck(_judged(scale, chance, enough=True), repeats, scale, "the error bars")
    source = "repeated measurements"
    if not repeats:
        return NoiseCheck(Scatter.UNKNOWN, 0, 1.0, source)
    if not repeats_differ(problem.inputs, problem.target):
        return NoiseCheck(Scatter.EXCESSIVE, repeats, np.inf, source)
    within = residuals.gaps - (np.bincount(groups, residuals.gaps) / counts)[groups]
    share = min(np.square(within / scale).sum() / max(freedom, 1), 1.0)
    excess = float(np.sqrt(repeats / max(freedom, 1) / max(share, 1e-300)))
    chance = special.betainc(repeats / 2, (freedom - repeats) / 2, share) if freedom > repeats else 1.0
    return NoiseCheck(_judged(excess, chance, repeats >= REPEATS_NEEDED), repeats, excess, source)


def _judged(excess: float, chance: float, enough: bool) -> Scatter:
    if excess <= _ALLOWED_EXCESS:
        return Scatter.EXPLAINED if enough else Scatter.UNCLEAR
    return Scatter.EXCESSIVE if chance < _CHANCE else Scatter.UNCLEAR
