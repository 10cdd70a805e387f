"""Variables that are set independently of each other."""

from functools import cached_property

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.regions.region import CORNER_INSET, Region


class Box(Region):
    @cached_property
    def rows(self) -> Floats | None:
        return self.rules.grid()

    @property
    def vertices(self) -> None:
        return None

    @cached_property
    def reach(self) -> tuple[Floats, Floats]:
        half_width = np.where(self.rules.counts > 1, 0.5, 0.0)
        return 0.5 - half_width, 0.5 + half_width

    def sample(self, count: int, rng: np.random.Generator, margin: float) -> Floats:
        # Draws overhang a stepped range by half a step, so that its ends are as likely as other values.
        margins = np.where(self.rules.discrete, -0.5 / np.maximum(self.rules.counts - 1, 1), margin)
        return self.nearest(self.rules.from_unit(rng.uniform(margins, 1 - margins, (count, len(margins)))))

    def corners(self, count: int, rng: np.random.Generator) -> Floats:
        inset = rng.uniform(*CORNER_INSET, (count, len(self.rules.variables))) * ~self.rules.discrete
        return self.nearest(self.rules.from_unit(np.where(rng.random(inset.shape) < 0.5, inset, 1 - inset)))

    def nearest(self, points: Floats) -> Floats:
        return self.rules.rounded(points)
