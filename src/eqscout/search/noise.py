"""The shapes of noise that a search tries: how much each row's error counts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eqscout.arrays import Floats
from eqscout.search.digits import last_places
from eqscout.search.problem import Problem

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
    deviations: Floats | None = None
    """The standard deviation of each row, if that is known. `knee` is then infinite."""
    emphasis: Floats | float = 1.0
    """From the user's weights, as in `Problem`."""
    is_absolute: bool = False
    """The error is the mean size of the gaps, and not their root mean square."""

    @cached_property
    def weights(self) -> Floats:
        return self.weights_at(self.target)

    def weights_at(self, values: Floats) -> Floats:
        """The weights, had the rows these values."""
        return self._typical / self._profile(values) / self.unit * self.emphasis

    @cached_property
    def rounding(self) -> float:
        """Errors below this are the arithmetic's own."""
        return 1e-13 + 2e-15 * root_mean_square(self.weights * self.target)

    @cached_property
    def last_digit(self) -> float:
        """The typical error of having written the target down with as few digits as it has."""
        places = last_places(self.target)[self.target != 0]
        if not (places.size and places.all()):
            return 0.0
        return float(np.exp(np.log(places).mean() + np.log(self.weights).mean()) / np.sqrt(12))

    def for_rows(self, problem: Problem) -> "NoiseShape":
        """The same shape on other rows of the table."""
        bars = problem.error_bars if self.knee == np.inf else None
        return replace(self, target=problem.target, deviations=bars, emphasis=problem.emphasis)

    def is_rounding(self, error: float) -> bool:
        return error <= _CANCELLATION + 4 * self.rounding

    def credited(self, error: float) -> float:
        """The error that a formula gets credit for."""
        # To hit 3.9 exactly is to get two digits right, not sixteen.
        if self.is_rounding(error):
            return max(error, self.last_digit / 64)
        # Within known error bars, a closer fit gains only what it takes off chi-square.
        if self.deviations is not None and error < (stated := self._typical / self.unit):
            error = stated * float(np.exp(((error / stated) ** 2 - 1) / 2))
        return max(error, self.last_digit / 4)

    def handicap(self, error: float, rows: int) -> float:
        """The bits by which this shape must beat constant noise."""
        if self.knee == np.inf or self.is_rounding(error):
            return 0.0
        return 3.0 + misfit_bits(error * self.unit / self._typical / self.knee, rows)

    def error(self, predictions: Floats) -> float:
        if self.is_absolute:
            return root_mean_square(np.sqrt(np.abs(self.gaps(predictions)) * self.emphasis)) ** 2
        return root_mean_square(self.gaps(predictions))

    def gaps(self, predictions: Floats) -> Floats:
        """Residuals on the scale on which this noise is constant. Small ones are the weighted residuals."""
        if self.knee == np.inf:
            return (self.target - predictions) * self.weights
        return (self._flattened - np.arcsinh(predictions / self.knee)) * (
            self._typical * self.knee / self.unit * self.emphasis
        )

    def _profile(self, values: Floats) -> Floats:
        return np.hypot(1.0, values / self.knee) if self.deviations is None else self.deviations

    @cached_property
    def _flattened(self) -> Floats:
        return np.arcsinh(self.target / self.knee)

    @cached_property
    def _typical(self) -> float:
        return float(np.exp(np.mean(np.log(self._profile(self.target)))))


def misfit_bits(share: float, rows: int) -> float:
    """What counts against noise that is this share of the target, where the residuals may be misfit.

    A relative error of tens of per cent is more often misfit than noise, and weighting by it would spoil
    the fit where the target is large. Then only a target that spans decades can make up for it.
    """
    return 2.5 * rows * min(share / 0.1, 1.0) ** 2


def noise_shapes(problem: Problem) -> list[NoiseShape]:
    """That of the user's loss or error bars, or else those worth trying, from constant to proportional."""
    target, bars = problem.target, problem.error_bars
    sizes = np.abs(target[target != 0])
    knees = [np.inf]
    if problem.knowledge.loss == "relative" and sizes.size:
        # A zero has no relative error, and counts like the smallest of the other values.
        knees, bars = (
            [max(float(sizes.min()), 1e-100 * float(sizes.max())) * (1e-4 if target.all() else 1)],
            None,
        )
    elif (
        problem.knowledge.loss != "squared"
        and bars is None
        and sizes.size
        and sizes.max() > _DISTINCT * np.abs(target).min()
    ):
        knees.append(0.3 * float(np.median(sizes)))
        least = 0.3 * max(float(sizes.min()), 1e-100 * float(sizes.max()))
        if np.abs(target).min() < 0.2 * np.median(sizes):
            knees.append(least)
    middle = np.full_like(target, np.median(target))
    spread = min(NoiseShape(target, knee, 1.0, bars, problem.emphasis).error(middle) for knee in knees)
    unit = spread or float(np.abs(target).max()) or 1.0
    return [NoiseShape(target, knee, unit, bars, problem.emphasis) for knee in knees]


def loss_shapes(problem: Problem) -> list[NoiseShape]:
    """For the final fit and ranking. The search itself is by least squares, even for the absolute loss."""
    shapes = noise_shapes(problem)
    return [replace(shapes[0], is_absolute=True)] if problem.knowledge.loss == "absolute" else shapes


@np.errstate(all="ignore")
def table_error(predictions: Floats, problem: Problem) -> float:
    """The root-mean-square error that a formula is shown with."""
    return root_mean_square((predictions - problem.target) * problem.emphasis)


def root_mean_square(values: Floats) -> float:
    """Safe from overflow and underflow; infinity if any value is not finite."""
    largest = float(np.abs(values).max())
    if not 0 < largest < np.inf:
        return 0.0 if largest == 0 else np.inf
    scaled = values / largest
    return largest * float(np.sqrt(scaled @ scaled / len(scaled)))
