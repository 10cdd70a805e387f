"""A finite list of settings: a pool of candidates, or what the constraints leave of a grid."""

from functools import cached_property

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.distances import nearest_rows
from eqscout.design.regions.region import Region
from eqscout.design.regions.rules import Rules


class Rows(Region):
    def __init__(self, rules: Rules, rows: Floats) -> None:
        super().__init__(rules)
        self._rows = rows
        self._shares = rules.to_unit(rows)

    @property
    def is_empty(self) -> bool:
        return not len(self._rows)

    @property
    def rows(self) -> Floats:
        return self._rows

    @cached_property
    def vertices(self) -> Floats:
        return np.unique([self._rows[np.argmax(self._shares @ way)] for way in self._directions()], axis=0)

    @cached_property
    def reach(self) -> tuple[Floats, Floats]:
        return self._shares.min(axis=0), self._shares.max(axis=0)

    def sample(self, count: int, rng: np.random.Generator, margin: float) -> Floats:
        return rng.choice(self._rows, min(count, len(self._rows)), replace=False)

    def corners(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.permutation(self.vertices)[:count]

    def nearest(self, points: Floats) -> Floats:
        return self._rows[nearest_rows(self.rules.to_unit(points), self._shares)]
