"""The measurements that the plots draw, and how each compares with the formula."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eqscout.arrays import Bools, Floats, Ints
from eqscout.campaign.result import Result

MOST_DRAWN = 1500
_WORST_DRAWN = 10
_SUSPECTS_DRAWN = 100
_DECADES_FOR_LOG = 1.3


@dataclass(frozen=True, eq=False)
class Rows:
    """All of a result's rows, or a sample that keeps the suspects, the extremes and the largest misses."""

    places: Ints
    """Where they are in `Result.points`."""
    inputs: dict[str, Floats]
    measured: Floats
    predicted: Floats
    suspect: Bools
    error_bars: Floats | None
    fitted: Bools
    """For every row of `Result.points`, drawn or not, whether it has a value that is not suspect."""

    @classmethod
    def of(cls, result: Result) -> "Rows":
        points = result.points
        inputs = {name: points[name].to_numpy(float) for name in points.columns if name != result.target}
        measured = points[result.target].to_numpy(float)
        predicted = result.formula.predict(points) if result.formula else np.full(len(points), np.nan)
        with np.errstate(all="ignore"):
            is_relative = result.noise and result.noise.share
            unit = result.noise.at(predicted) if result.noise and is_relative else 1.0
            misses = np.nan_to_num(np.abs(measured - predicted) / unit)
        suspect = _suspect(result, misses)
        places = _sample([*inputs.values(), measured], misses, suspect)
        drawn = {name: values[places] for name, values in inputs.items()}
        bars = None if result.error_bars is None else result.error_bars[places]
        fitted = ~np.isnan(measured) & ~suspect
        return cls(places, drawn, measured[places], predicted[places], suspect[places], bars, fitted)

    @property
    def failed(self) -> Bools:
        return np.isnan(self.measured)

    @property
    def trusted(self) -> Bools:
        return self.fitted[self.places]

    def varies(self, name: str) -> bool:
        return len(np.unique(self.inputs[name][np.isfinite(self.inputs[name])])) > 1

    @cached_property
    def central(self) -> dict[str, float]:
        """The settings of a row near the middle of them all.

        Medians would not do: together they may break a constraint, or make the formula zero or undefined.
        """
        ranks = pd.DataFrame(self.inputs).rank(pct=True)
        distances = ((ranks - ranks.mean()) ** 2).sum(axis=1)
        is_usable = self.trusted & np.isfinite(self.predicted)
        row = np.lexsort((distances, self.predicted == 0, ~is_usable))[0]
        return {name: float(values[row]) for name, values in self.inputs.items()}


def wants_log(values: Floats) -> bool:
    """Whether they are positive, span decades, and are spread more evenly by their logarithms."""
    ordered = np.unique(values[np.isfinite(values)])
    if len(ordered) < 3 or ordered[0] <= 0:
        return False
    logs = np.log10(ordered)

    def unevenness(scale: Floats) -> float:
        return float(np.abs((scale - scale[0]) / np.ptp(scale) - np.linspace(0, 1, len(scale))).mean())

    return bool(np.ptp(logs) >= _DECADES_FOR_LOG) and unevenness(logs) < unevenness(ordered)


def _suspect(result: Result, misses: Floats) -> Bools:
    """Where rows share a label, as after `concat`, the suspects are those of them that miss by most."""
    suspect = np.zeros(len(misses), dtype=bool)
    if result.suspects:
        labels = result.points.index
        named = np.flatnonzero(labels.isin(result.suspects))
        named = named[np.argsort(-misses[named], kind="stable")]
        waiting = Counter(result.suspects)
        for row, label in zip(named, labels[named], strict=True):
            suspect[row] = waiting[label] > 0
            waiting[label] -= 1
    return suspect


def _sample(columns: list[Floats], misses: Floats, suspect: Bools) -> Ints:
    count = len(misses)
    if count <= MOST_DRAWN:
        return np.arange(count)
    extremes = [np.argmax(np.nan_to_num(sign * each, nan=-np.inf)) for each in columns for sign in (1, -1)]
    worst = np.argpartition(np.where(suspect, 0, misses), -_WORST_DRAWN)[-_WORST_DRAWN:]
    kept = np.concatenate([extremes, worst, np.flatnonzero(suspect)[:_SUSPECTS_DRAWN]])
    others = np.random.default_rng(0).choice(count, MOST_DRAWN, replace=False)
    return np.sort(pd.unique(np.concatenate([kept, others]))[:MOST_DRAWN])
