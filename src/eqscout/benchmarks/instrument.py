"""A simulated instrument: a law's values, with noise and perhaps a slipped decimal point."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.linalg import norm

from eqscout.arrays import Floats
from eqscout.benchmarks.laws import Law
from eqscout.benchmarks.records import Settings

NOISE_KINDS = ("relative", "added")

# Each has mean 0 and standard deviation 1.
_SHAPES: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    "normal": lambda rng, count: rng.standard_normal(count),
    "uniform": lambda rng, count: math.sqrt(3) * rng.uniform(-1, 1, count),
    "skewed": lambda rng, count: rng.standard_exponential(count) - 1,
}
# A run that chooses its points must meet the slip before it can stop.
_EARLY_MEASUREMENTS = 5


def root_mean_square(values: Floats) -> float:
    """SciPy's norm scales as it sums, so squares neither overflow nor vanish."""
    return float(norm(values, check_finite=False)) / math.sqrt(len(values))


class Instrument:
    """Added noise is a share of the RMS of the `typical` values."""

    def __init__(self, law: Law, settings: Settings, typical: Floats, rng: np.random.Generator) -> None:
        self.law = law
        self.noisy = bool(settings.noise or law.scatter)
        self.taken = 0
        self.slipped = int(rng.integers(settings.rows or _EARLY_MEASUREMENTS)) if settings.slip else None
        """The place of the measurement that is ten times too large or too small."""
        self._slip_factor = rng.choice([0.1, 10.0])
        self._level = settings.noise or 0.0
        self._added_to = root_mean_square(typical) if settings.noise_kind == "added" else None
        self._shape, self._scatter = law.scatter or ("normal", 0.0)
        self._rng = rng

    def read(self, points: pd.DataFrame) -> Floats:
        """Measures the points in turn."""
        places = np.arange(self.taken, self.taken + len(points), dtype=np.float64)
        self.taken += len(points)
        values = self.blurred(self.law.values(points, places))
        return np.where(places == self.slipped, self._slip_factor * values, values)

    def blurred(self, clean: Floats) -> Floats:
        return clean + self.deviation(clean) * _SHAPES[self._shape](self._rng, len(clean))

    def deviation(self, clean: Floats) -> Floats:
        """The standard deviation of the noise at each of these values."""
        signal = clean if self._added_to is None else np.full_like(clean, self._added_to)
        return np.hypot(self._level * signal, self._scatter)
