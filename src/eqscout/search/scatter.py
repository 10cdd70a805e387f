"""The noise of the measurements, learned from what a formula leaves over."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from eqscout.arrays import Floats
from eqscout.search.digits import reading_steps
from eqscout.search.noise import misfit_bits, root_mean_square
from eqscout.search.patterns import find_pattern
from eqscout.search.residuals import Residuals, Tangent

Kind: TypeAlias = Literal["none", "rounded", "constant", "proportional", "both", "error bars"]

_KNEES = 7
_QUIETEST = 1e-3
_BITS_FOR_BOTH = 3.0
_BITS_FOR_PROPORTIONAL = 0.5
_ARITHMETIC = 1e-9
_ROUNDING_SLACK = 1.25
# On a target of few levels, such as a step, almost any curve is within a rounding of every value.
_FEWEST_LEVELS = 8
_FEWEST_STEPS = 20


@dataclass(frozen=True)
class Noise:
    """A standard deviation of `hypot(floor, share * value)`."""

    kind: Kind
    floor: float = 0.0
    share: float = 0.0

    def at(self, values: Floats) -> Floats:
        if not (self.floor and self.share):  # hypot is several times slower
            return self.floor + np.abs(self.share * np.asarray(values))
        return np.hypot(self.floor, self.share * np.asarray(values))

    def __str__(self) -> str:
        floor, share = f"{self.floor:.2g}", f"{float(f'{100 * self.share:.2g}'):g}% of the value"
        size = f"{floor} and {share}, in quadrature" if self.floor and self.share else ""
        size = size or (share if self.share else floor)
        wordings = {
            "none": "none",
            "rounded": f"only the rounding of the readings, about {size}",
            "error bars": f"about {size} (the error bars, or the scatter if that is larger)",
        }
        return wordings.get(self.kind, size)


@np.errstate(all="ignore")
def learn_noise(tangent: Tangent) -> tuple[Noise, Residuals]:
    """The noise, and the residuals in units of it. Error bars and rounding are taken at their stated size."""
    problem, predicted = tangent.problem, tangent.predicted
    if problem.error_bars is not None:
        return _describing(problem.error_bars, predicted, "error bars"), tangent.weighed(problem.error_bars)
    shapes = [(shape, tangent.weighed(_deviations(shape, predicted))) for shape in _shapes(predicted)]
    shape, residuals = _likeliest(shapes, tangent)
    unit = residuals.scale * residuals.deviations
    if np.all(unit <= _ARITHMETIC * (np.abs(predicted) + np.ptp(predicted))):
        return Noise("none"), tangent.weighed(np.maximum(unit, 1e-16 * (np.abs(predicted).max() or 1.0)))
    steps = reading_steps(problem.target)
    if _is_finely_read(problem.target, steps):
        rounded = tangent.weighed(steps / np.sqrt(12))
        if rounded.scale <= _ROUNDING_SLACK:
            return _describing(rounded.deviations, predicted, "rounded"), rounded
    return Noise(shape.kind, shape.floor * residuals.scale, shape.share * residuals.scale), tangent.weighed(
        unit
    )


def deviations_of(predicted: Floats, error_bars: Floats | None, noise: Noise, sample: Residuals) -> Floats:
    """For every row of a table, given what was learned from a sample of it."""
    if error_bars is not None:
        return error_bars
    # The few predictions nearest to zero would otherwise outweigh all the rest.
    least = np.quantile(sample.deviations, 1.0 if noise.kind == "none" else _QUIETEST)
    return np.asarray(np.fmax(noise.at(predicted), least))


def _shapes(predicted: Floats) -> list[Noise]:
    """Constant first. Their sizes are of no account."""
    sizes = np.abs(predicted[predicted != 0])
    if not sizes.size or sizes.max() < 1.5 * np.abs(predicted).min():
        return [Noise("constant", float(sizes.max(initial=0)) or 1.0)]
    knees = np.geomspace(max(sizes.min(), 1e-100 * sizes.max()), sizes.max(), _KNEES + 2)[1:-1]
    both = [Noise("both", knee, 1.0) for knee in knees.tolist()]
    return [Noise("constant", float(sizes.max())), Noise("proportional", 0.0, 1.0), *both]


def _deviations(shape: Noise, predicted: Floats) -> Floats:
    """A prediction of zero is not taken to be free of noise."""
    deviations = shape.at(predicted)
    least = float(max(deviations[deviations > 0].min(), 1e-100 * deviations.max()))
    return np.maximum(deviations, least)


def _likeliest(shapes: list[tuple[Noise, Residuals]], tangent: Tangent) -> tuple[Noise, Residuals]:
    costs = {"both": _BITS_FOR_BOTH, "proportional": _BITS_FOR_PROPORTIONAL}
    shape, residuals = min(shapes, key=lambda pair: pair[1].bits + costs.get(pair[0].kind, 0.0))
    lead = shapes[0][1].bits - residuals.bits
    if lead < misfit_bits(shape.share * residuals.scale, len(residuals.gaps)) and find_pattern(
        tangent, residuals
    ):
        return shapes[0]
    return shape, residuals


def _describing(deviations: Floats, predicted: Floats, kind: Kind) -> Noise:
    """The shape nearest to the given deviations, to say what a new measurement would have."""
    shape = min(_shapes(predicted), key=lambda at: np.log(deviations / _deviations(at, predicted)).var())
    size = root_mean_square(deviations / _deviations(shape, predicted))
    return Noise(kind, shape.floor * size, shape.share * size)


def _is_finely_read(target: Floats, steps: Floats) -> bool:
    return bool(
        steps.all()
        and len(np.unique(target)) >= _FEWEST_LEVELS
        and np.ptp(target) >= _FEWEST_STEPS * np.median(steps)
    )
