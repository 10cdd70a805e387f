"""Whether what a formula leaves over is noise. Only something other than the formula can show that:
repeated measurements, error bars, or the rounding of the readings.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy import special

from eqscout.arrays import Floats, Ints
from eqscout.search.patterns import nearest_others
from eqscout.search.problem import Problem
from eqscout.search.residuals import Residuals
from eqscout.search.scatter import Noise

REPEATS_NEEDED = 4
# Misfit as large as the noise makes the residuals sqrt(2) times the noise.
_ALLOWED_EXCESS = 1.3
_EXCESS_FOR_A_REPEAT = 0.05
_NO_NOISE = 30.0
_CHANCE = 0.005
_CLOSE = 0.01
_DECADES = 30
_MOST_PAIRED = 5000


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
    is_direct: bool = True
    """False if it rests on rows that are close together, but not at the very same settings."""


def groups_of(points: Floats) -> Ints:
    """The same number for rows at the same settings."""
    return np.asarray(np.unique(points, axis=0, return_inverse=True)[1].ravel(), dtype=np.int64)


def repeat_groups(points: Floats) -> Ints:
    """The same, but a row with no exact repeat pairs up with one very close to it.

    Users report the settings that they reached, and a dense table has such pairs of its own accord. One
    pair alone is ignored, so that a campaign still asks for its first exact repeat.
    """
    groups = groups_of(points)
    alone = np.flatnonzero(np.bincount(groups)[groups] == 1)
    if len(alone) < 2:
        return groups
    low, high = points.min(axis=0), points.max(axis=0)
    scaled = np.log(points, out=points.copy(), where=(low > 0) & (high > _DECADES * low))
    places = (scaled / np.where(low < high, np.ptp(scaled, axis=0), 1.0))[alone][:_MOST_PAIRED]
    rows = np.arange(len(places))
    nearest = nearest_others(places, rows, 1, _CLOSE * np.sqrt(places.shape[1]))[:, 0]
    is_close = np.abs(places - places[nearest]).max(axis=1) < _CLOSE
    paired = np.flatnonzero(is_close & (nearest[nearest] == rows) & (rows < nearest))
    if len(paired) > 1 or len(alone) < len(points):
        groups[alone[paired]] = groups[alone[nearest[paired]]]
    return groups_of(groups[:, None].astype(np.float64))


def repeats_exactly(problem: Problem) -> bool:
    """Whether there are exact repeats, and each gave the same value."""
    groups = groups_of(problem.inputs)
    firsts = problem.target[np.unique(groups, return_index=True)[1]]
    return len(firsts) < problem.rows and np.allclose(problem.target, firsts[groups], rtol=1e-9, atol=0)


def check_noise(problem: Problem, noise: Noise, residuals: Residuals) -> NoiseCheck:
    groups = repeat_groups(problem.inputs)
    counts = np.bincount(groups)
    repeats, freedom, scale = problem.rows - len(counts), residuals.freedom, residuals.scale
    if noise.kind == "rounded":
        return NoiseCheck(Scatter.EXPLAINED, repeats, scale, "the rounding of the readings")
    if noise.kind == "error bars":
        chance = special.chdtrc(max(freedom, 1), freedom * scale**2)
        return NoiseCheck(_judged(scale, chance, enough=True), repeats, scale, "the error bars")
    is_direct = problem.rows - groups_of(problem.inputs).max() - 1 >= min(repeats, REPEATS_NEEDED)
    source = "repeated measurements" if is_direct else "measurements at nearly the same settings"
    if not (repeats and scale):
        return NoiseCheck(Scatter.UNKNOWN, repeats, 1.0, source)
    if repeats_exactly(problem):
        return NoiseCheck(Scatter.EXCESSIVE, repeats, np.inf, source)
    within = residuals.gaps - (np.bincount(groups, residuals.gaps) / counts)[groups]
    share = min(np.square(within / scale).sum() / max(freedom, 1), 1.0)
    excess = float(np.sqrt(repeats / max(freedom, 1) / max(share, 1e-300)))
    chance = special.betainc(repeats / 2, (freedom - repeats) / 2, share) if freedom > repeats else 1.0
    if not is_direct and excess > _NO_NOISE:
        return NoiseCheck(Scatter.UNKNOWN, repeats, 1.0, source)
    # Few repeats give a rough figure, so the excess that they may show is less.
    limit = 1 + _EXCESS_FOR_A_REPEAT * (repeats - REPEATS_NEEDED)
    enough = repeats >= REPEATS_NEEDED and excess <= limit
    return NoiseCheck(_judged(excess, chance, enough), repeats, excess, source, bool(is_direct))


def _judged(excess: float, chance: float, enough: bool) -> Scatter:
    if excess <= _ALLOWED_EXCESS:
        return Scatter.EXPLAINED if enough else Scatter.UNCLEAR
    return Scatter.EXCESSIVE if chance < _CHANCE else Scatter.UNCLEAR
