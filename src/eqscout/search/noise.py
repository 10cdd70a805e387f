"""How the scatter of the target may depend on its size."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np

from eqscout.arrays import Floats

_DISTINCT = 1.5  # noise whose size varies less than this over the rows is as good as constant
_CANCELLATION = 2e-11  # what a law's own arithmetic may lose


@dataclass(frozen=True, eq=False)
class NoiseShape:
    """Scatter that is constant where the target is below `knee`, and proportional to it above.

    Errors are stated in `unit`, which all the shapes of one target share. The weights have the same
    geometric mean under each, so the shape with the lower error is the likelier one.
    """

    target: Floats
    knee: float
    unit: float

    @cached_property
    def weights(self) -> Floats:
        return self._typical / np.hypot(1.0, self.target / self.knee) / self.unit

    @cached_property
    def rounding(self) -> float:
        """Errors below this are the arithmetic's own."""
        return 1e-13 + 2e-15 * root_mean_square(self.weights * self.target)

    @cached_property
    def last_digit(self) -> float:
        """The typical error of having written the target down with as few digits as it has."""
        values = self.target[np.flatnonzero(self.target)[:: len(self.target) // 256 + 1]]
        if not values.size:
            return 0.0
        written = [Decimal(repr(value)).normalize() for value in values.tolist()]
        digits = max(len(number.as_tuple().digits) for number in written)
        finest = min(number.adjusted() - len(number.as_tuple().digits) + 1 for number in written)
        places = np.mean([max(finest, number.adjusted() - digits + 1) for number in written])
        return float(np.exp(places * np.log(10) + np.log(self.weights).mean()) / np.sqrt(12))

    def for_target(self, target: Floats) -> "NoiseShape":
        """The same shape on other rows of the table."""
        return replace(self, target=target)

    def is_rounding(self, error: float) -> bool:
        return error <= _CANCELLATION + 4 * self.rounding

    def handicap(self, error: float, rows: int) -> float:
        """The bits by which this shape must beat constant noise.

        A relative error of tens of per cent is more often misfit than noise, and weighting by it would spoil
        the fit where the target is large. Then only a target that spans decades can make up the handicap.
        """
        if self.knee == np.inf or self.is_rounding(error):
            return 0.0
        relative = error * self.unit / self._typical / self.knee
        return 3.0 + 2.5 * rows * min(relative / 0.1, 1.0) ** 2

    def error(self, predictions: Floats) -> float:
        """The RMS error on the scale on which this noise is constant. For small errors, the weighted one."""
        if self.knee == np.inf:
            return root_mean_square((predictions - self.target) / self.unit)
        gaps = np.arcsinh(predictions / self.knee) - self._flattened
        return root_mean_square(gaps) * self._typical * self.knee / self.unit

    @cached_property
    def _flattened(self) -> Floats:
        return np.arcsinh(self.target / self.knee)

    @cached_property
    def _typical(self) -> float:
        return float(np.exp(np.mean(np.log(np.hypot(1.0, self.target / self.knee)))))


def noise_shapes(target: Floats) -> list[NoiseShape]:
    """The shapes worth trying, from constant to proportional."""
    sizes = np.abs(target[target != 0])
    knees = [np.inf]
    if sizes.size and sizes.max() > _DISTINCT * np.abs(target).min():
        knees.append(0.3 * float(np.median(sizes)))
        least = 0.3 * max(float(sizes.min()), 1e-100 * float(sizes.max()))
        if np.abs(target).min() < 0.2 * np.median(sizes):
            knees.append(least)
    middle = np.full_like(target, np.median(target))
    spread = min(NoiseShape(target, knee, 1.0).error(middle) for knee in knees)
    unit = spread or float(np.abs(target).max()) or 1.0
    return [NoiseShape(target, knee, unit) for knee in knees]


def root_mean_square(values: Floats) -> float:
    """Safe from overflow and underflow; infinity if any value is not finite."""
    largest = float(np.abs(values).max())
    if not 0 < largest < np.inf:
        return 0.0 if largest == 0 else np.inf
    scaled = values / largest
    return largest * float(np.sqrt(scaled @ scaled / len(scaled)))
