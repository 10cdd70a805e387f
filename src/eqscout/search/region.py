"""The region that the measurements cover. Beyond it a formula is extrapolated."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.search.problem import FITTED_ROWS, spaced_rows

_SLACK = 0.01
_BLOCK = 4096
_WIDE = 0.4
_GLANCE = 256
_MANY_POINTS = 30


@dataclass(frozen=True, eq=False)
class Region:
    """Within the range of each variable, and within an ellipsoid around the points.

    The ellipsoid matters where variables moved together: each may be in range, and the combination new.
    """

    low: Floats
    high: Floats
    centre: Floats
    axes: Floats
    """Takes a point's offset from the centre, in shares of the ranges, to one of length 1 at the surface."""
    holes: Floats | None = None
    """The two ends, for each variable, of a wide stretch that has no point. Zeros if there is none."""

    @classmethod
    def around(cls, points: Floats) -> "Region":
        low, high = points.min(axis=0), points.max(axis=0)
        # A range over decades would otherwise have its whole lowest decade for slack.
        slack = _SLACK * np.minimum(high - low, 5 * np.abs([low, high]))
        low, high, centre = low - slack[0], high + slack[1], points.mean(axis=0)

        def offsets(rows: Floats) -> Iterator[Floats]:
            """Block by block, which is several times quicker for a long table."""
            return (
                _offsets(rows[at : at + _BLOCK], centre, high - low) for at in range(0, len(rows), _BLOCK)
            )

        some = points[spaced_rows(len(points), FITTED_ROWS)]
        variances, turn = np.linalg.eigh(sum(block.T @ block for block in offsets(some)) / len(some))
        axes = turn / np.sqrt(np.abs(variances) + _SLACK**2)
        # A box of independent variables reaches sqrt(3) deviations along each.
        farthest = max(np.linalg.norm(axes.T @ block.T, axis=0).max() for block in offsets(points))
        reach = max(1.2 * farthest, np.sqrt(4.5 * len(centre)))
        return cls(low, high, centre, axes / (reach or 1.0), _holes(points))

    def completed(self, points: Floats, missing: Bools) -> Floats:
        """The points with their `missing` variables at the values that go best with the others."""
        widths = self.high - self.low
        known = _offsets(points, self.centre, widths)[:, ~missing] @ self.axes[~missing]
        filled = points.copy()
        filled[:, missing] = (
            self.centre[missing] - known @ np.linalg.pinv(self.axes[missing]) * widths[missing]
        )
        return np.where(missing, np.clip(filled, self.low, self.high), points)

    def excludes(self, points: Floats) -> Bools:
        reach = np.linalg.norm(_offsets(points, self.centre, self.high - self.low) @ self.axes, axis=1)
        is_within = (self.low <= points) & (points <= self.high)
        if self.holes is not None:
            is_within &= (points <= self.holes[0]) | (self.holes[1] <= points)
        return np.asarray(~(is_within.all(axis=1) & (reach <= 1)))


@np.errstate(all="ignore")
def _holes(points: Floats) -> Floats:
    """A stretch is wide if it is so on a logarithmic scale too. A few points are expected to leave some."""
    holes = np.zeros((2, points.shape[1]))
    for place, column in enumerate(points.T if len(points) >= _MANY_POINTS else ()):
        low, span = column.min(), np.ptp(column)
        # A wide stretch takes in one of these marks, so no sorting is needed.
        for mark in low + span * np.array([1 / 3, 2 / 3]) if span else ():
            start, end = _around(mark, column[:: len(column) // _GLANCE + 1])
            if end - start > _WIDE * span:
                start, end = _around(mark, column)
            in_decades = np.log(end / start) / np.log(1 + span / low) if low > 0 else 1.0
            if _WIDE < min((end - start) / span, in_decades) < np.inf:
                holes[:, place] = start + _SLACK * span, end - _SLACK * span
    return holes


def _around(mark: float, values: Floats) -> tuple[float, float]:
    """The nearest on either side."""
    return values.max(where=values <= mark, initial=-np.inf), values.min(where=values > mark, initial=np.inf)


def _offsets(points: Floats, centre: Floats, widths: Floats) -> Floats:
    return (points - centre) / np.where(widths > 0, widths, 1.0)
