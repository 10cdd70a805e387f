"""What constraints leave of a box that cannot be listed.

That may be a sliver (seven fractions with a sum of at most 1 fill 1/5040 of their box) or have no volume at
all, so drawing from the box and rejecting is not enough. Points then come from a random walk whose steps are
differences between other walkers. Those take the region's own shape, and keep to its straight equalities.
"""

from functools import cached_property, partial

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.distances import nearest_rows
from eqscout.design.regions.box import Box
from eqscout.design.regions.moves import descended, restored, settled
from eqscout.design.regions.region import CORNER_INSET, Region

_WALKERS = 512
_SPREADING_STEPS_PER_VARIABLE = 25
_KICKS_PER_VARIABLE = 4
_WEAKEST_KICK = 1e-9
_FRESHENING_STEPS = 16
_SHORTEST_STRIDE = 0.05
_DRAWS_PER_POINT = 8
_VERTEX_TOLERANCE = 1e-7


class CutBox(Region):
    @property
    def is_empty(self) -> bool:
        return not len(self._found)

    @cached_property
    def vertices(self) -> Floats:
        return self._allowed(settled(self.rules, self._outermost))

    @cached_property
    def reach(self) -> tuple[Floats, Floats]:
        shares = self.rules.to_unit(np.vstack([self.vertices, self._found]))
        return shares.min(axis=0), shares.max(axis=0)

    def sample(self, count: int, rng: np.random.Generator, margin: float) -> Floats:
        drawn = Box(self.rules).sample(_DRAWS_PER_POINT * count, rng, margin)
        drawn = drawn[self.rules.hold(drawn)]
        if len(drawn) >= count:
            return np.asarray(drawn[:count])
        walkers = rng.choice(self._walkers, count)
        for _ in range(_FRESHENING_STEPS):
            walkers = self._stepped(walkers, self._walkers, rng)
        return self._allowed(settled(self.rules, walkers))[:count]

    def corners(self, count: int, rng: np.random.Generator) -> Floats:
        outer, inner = rng.choice(self._outermost, count), rng.choice(self._walkers, count)
        inset = rng.uniform(*CORNER_INSET, (count, 1))
        return self._allowed(settled(self.rules, outer + inset * (inner - outer)))[:count]

    def nearest(self, points: Floats) -> Floats:
        result = self.rules.rounded(points)
        off = ~self.rules.hold(result)
        if off.any():
            result[off] = settled(self.rules, self.rules.to_unit(points[off]))
            lost = ~self.rules.hold(result)
            known = self.rules.to_unit(self._found)
            result[lost] = self._found[nearest_rows(self.rules.to_unit(points[lost]), known)]
        return result

    @cached_property
    def _found(self) -> Floats:
        """Allowed points, mostly on the boundary. A second, larger attempt comes before giving up."""
        rng = np.random.default_rng(0)
        for count in (_WALKERS, 8 * _WALKERS):
            points = settled(self.rules, rng.random((count, len(self.rules.variables))))
            found = points[self.rules.hold(points)]
            if len(found):
                break
        return np.asarray(found)

    @cached_property
    def _walkers(self) -> Floats:
        """Shares that are spread evenly over the region. They are always the same."""
        rng, dimension = np.random.default_rng(0), len(self.rules.variables)
        walkers = rng.choice(self.rules.to_unit(self._found), _WALKERS)
        # The points found may all lie on one face, and steps between them would never leave it.
        for column in np.tile(np.arange(dimension), _KICKS_PER_VARIABLE):
            kicked, strengths = walkers.copy(), _WEAKEST_KICK ** (rng.random(_WALKERS) ** 2)
            kicked[:, column] += strengths * (rng.integers(2, size=_WALKERS) - kicked[:, column])
            walkers = self._moved(walkers, kicked)
        # Nearly every step from where many faces meet leads outside, so the walkers first move inwards.
        for _ in range(dimension.bit_length() + 1):
            walkers = self._moved(walkers, (walkers + rng.permutation(walkers)) / 2)
        for _ in range(_SPREADING_STEPS_PER_VARIABLE * dimension):
            walkers = self._stepped(walkers, walkers, rng)
        return walkers

    @cached_property
    def _outermost(self) -> Floats:
        """The shares that go furthest in each of a fixed set of directions."""
        widths = np.ptp(self._walkers, axis=0)
        widths[widths < 1e-12] = np.inf
        found = []
        for way in self._directions() / widths:
            start = self._walkers[np.argmax(self._walkers @ way)]
            end = descended(self.rules, partial(np.inner, -way), start, _VERTEX_TOLERANCE)
            found.append(self._moved(start[None], restored(self.rules, end[None]))[0])
        return np.array(found)[np.unique(np.round(np.array(found) / widths, 4), axis=0, return_index=True)[1]]

    def _stepped(self, walkers: Floats, guides: Floats, rng: np.random.Generator) -> Floats:
        strides = _SHORTEST_STRIDE ** rng.random((len(walkers), 1))
        one, other = rng.choice(guides, (2, len(walkers)))
        return self._moved(walkers, walkers + strides * (one - other))

    def _moved(self, walkers: Floats, targets: Floats) -> Floats:
        """Each walker at its target, put back on the equalities, if that is allowed."""
        rows = np.flatnonzero(np.all((targets >= 0) & (targets <= 1), axis=1))
        targets = targets[rows]
        allowed = self.rules.hold(self.rules.from_unit(targets))
        if self.rules.having("=").any() and not allowed.all():
            targets[~allowed] = restored(self.rules.equalities, targets[~allowed])
            allowed = self.rules.hold(self.rules.from_unit(targets))
        moved = walkers.copy()
        moved[rows[allowed]] = targets[allowed]
        return moved

    def _allowed(self, points: Floats) -> Floats:
        """Rounding to steps can break a constraint. If it does so every time, known points stand in."""
        allowed = points[self.rules.hold(points)]
        return np.asarray(allowed if len(allowed) else self._found)
