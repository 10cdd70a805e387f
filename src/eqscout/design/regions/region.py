"""What every shape of region offers."""

from abc import ABC, abstractmethod

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.regions.rules import Rules

CORNER_INSET = (2e-4, 2e-3)
"""On round bounds different formulas often agree, so corners are tried this far inside."""

_SLANTED_DIRECTIONS = 32


class Region(ABC):
    """Every point that a method returns can be set, and the same generator gives the same points."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    @property
    def is_empty(self) -> bool:
        return False

    @property
    def rows(self) -> Floats | None:
        """All of its points, if they can be listed."""
        return None

    @property
    @abstractmethod
    def vertices(self) -> Floats | None:
        """Its outermost points, or None if they are the corners of the box."""

    @property
    @abstractmethod
    def reach(self) -> tuple[Floats, Floats]:
        """The lowest and the highest share of each variable's range that any of its points has."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator, margin: float) -> Floats:
        """From one to `count` points, spread evenly."""

    @abstractmethod
    def corners(self, count: int, rng: np.random.Generator) -> Floats:
        """From one to `count` points at or just inside its vertices."""

    @abstractmethod
    def nearest(self, points: Floats) -> Floats:
        """For each point, itself if it can be set, or else one close by that can."""

    def _directions(self) -> Floats:
        """Both ways along each axis, and towards some corners. A little tilt breaks ties along faces."""
        rng, axes = np.random.default_rng(0), np.eye(len(self.rules.variables))
        shape = (_SLANTED_DIRECTIONS, len(axes))
        slanted = rng.choice([-1.0, 1.0], shape) * rng.uniform(0.2, 1, shape)
        return np.vstack(
            [np.vstack([axes, -axes]) + rng.normal(0, 1e-7, (2 * len(axes), len(axes))), slanted]
        )
