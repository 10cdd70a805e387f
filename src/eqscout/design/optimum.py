"""Using the law: the settings that meet a goal, and when a campaign measures them."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.agreement import tolerance
from eqscout.design.best_settings import best_settings, borders_the_impossible
from eqscout.design.distances import squared_distances
from eqscout.design.evidence import Evidence
from eqscout.design.goal import Goal
from eqscout.design.proposing import is_new
from eqscout.design.repeats import repeats_exactly
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.search.estimate import Estimate

_SAME_PLACE = 0.02
_RUNS_UNDER_NOISE = 3
_ON_TARGET = 1e-6


@dataclass(frozen=True)
class Recommendation:
    point: dict[str, float]
    """What to set."""
    prediction: float
    low: float
    high: float
    """With `low`, an interval for the law's value at the point, if the formula's form is right."""
    measurement_low: float
    measurement_high: float
    """With `measurement_low`, an interval for one new measurement there."""
    level: float
    measured: float | None
    """The mean of the results at these settings, or at ones that a measurement cannot tell from them."""
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, with None for a bound that is not finite."""
        fields = {**asdict(self), "notes": list(self.notes)}
        return {
            key: None if isinstance(x, float) and not math.isfinite(x) else x for key, x in fields.items()
        }

    def __str__(self) -> str:
        width = self.high - self.low
        digits = 6
        if 0 < width < abs(self.prediction):
            digits = max(digits, 2 + math.ceil(math.log10(abs(self.prediction) / width)))
        if not math.isfinite(width):
            prediction = f"{self.prediction:.6g}, with too few measurements for an interval"
        elif digits > 10 or not width:
            prediction = f"{self.prediction:.10g}"
        else:
            bounds = f"{self.low:.{digits}g} to {self.high:.{digits}g}"
            prediction = f"{self.prediction:.{digits}g} ({100 * self.level:g}% interval {bounds})"
        check = (
            "Not measured there yet." if self.measured is None else f"Measured there: {self.measured:.6g}."
        )
        return "\n".join([f"Set {_listing(self.point)}.", f"Predicted: {prediction}. {check}", *self.notes])


def recommend(
    goal: Goal,
    estimate: "Estimate",
    evidence: Evidence,
    level: float = 0.95,
    fixed: Mapping[str, float] | None = None,
) -> Recommendation:
    """The best settings by the formula, with the `fixed` variables held at their values."""
    space, formula = evidence.space, estimate.formula
    point = _best(goal, estimate, evidence, fixed or {})
    row = estimate.predict(_table(point, evidence), level).iloc[0]
    results = evidence.values[_stand_for(point, evidence.measured, estimate, evidence)]
    prediction, span = float(row["prediction"]), np.ptp(evidence.values)
    notes = []
    if not isinstance(goal.aim, str) and goal.shortfall(prediction) > _ON_TARGET * (abs(goal.aim) or span):
        notes.append(f"No allowed setting was found that gives {goal.aim:.15g}. This one comes closest.")
    if not evidence.values.min() - span <= prediction <= evidence.values.max() + span:
        notes.append("The prediction is far beyond every result so far. Measure it before relying on it.")
    elif row["outside"] and not len(results):
        notes.append("These settings lie beyond the measured ones, so the formula is extrapolated.")
    if borders_the_impossible(point, evidence) and not len(results):
        notes.append("These settings are close to ones that proved impossible.")
    if not set(space.settable) & set(formula.variables):
        notes.append("The formula depends on no variable that can be set, so any settings do as well.")
    if readings := {
        n: x for n, x in _table(point, evidence).items() if n in space.recorded and n in formula.variables
    }:
        notes.append(f"This assumes {_listing(readings)}.")
    low, high, measurement_low, measurement_high = row[["low", "high", "measurement_low", "measurement_high"]]
    return Recommendation(
        point=space.settings(point),
        prediction=prediction,
        low=float(low),
        high=float(high),
        measurement_low=float(measurement_low),
        measurement_high=float(measurement_high),
        level=level,
        measured=float(results.mean()) if len(results) else None,
        notes=tuple(notes),
    )


def goal_point(goal: Goal, estimate: "Estimate", evidence: Evidence) -> Floats | None:
    """The recommended point, if it is its turn and it needs measuring. Otherwise the strategy should choose.

    Every other point is left to the strategy, since a wrong formula is never found out at its own optimum
    alone. A recommendation is measured once, or a few times under noise, and tried again if its run failed.
    """
    if len(evidence.tried) % 2 or not set(evidence.space.settable) & set(estimate.formula.variables):
        return None
    try:
        point = _best(goal, estimate, evidence, {})
    except InputError:  # This formula is undefined wherever we may measure. A later one may not be.
        return None
    if _stand_for(point, evidence.pending, estimate, evidence).any():
        return None
    runs = _stand_for(point, evidence.measured, estimate, evidence)
    wanted = _RUNS_UNDER_NOISE if _has_noise(estimate, evidence) else 1
    is_repeat = not is_new(point[None], replace(evidence, failed=evidence.failed[:0]))[0]
    return None if runs.sum() >= wanted or (is_repeat and wanted == 1) else point


def _best(goal: Goal, estimate: "Estimate", evidence: Evidence, fixed: Mapping[str, float]) -> Floats:
    """Where runs have failed twice and never succeeded, the settings count as impossible."""
    space = evidence.space
    failed, measured = space.positions(evidence.failed), space.positions(evidence.measured)
    failures, successes = (
        (squared_distances(failed, others) < _SAME_PLACE**2).sum(axis=1) for others in (failed, measured)
    )
    hopeless = evidence.failed[(failures > 1) & (successes == 0)]
    evidence = replace(evidence, impossible=np.vstack([evidence.impossible, hopeless]))
    return best_settings(goal, estimate.formula, evidence, space.holding(fixed))


def _stand_for(point: Floats, others: Floats, estimate: "Estimate", evidence: Evidence) -> Bools:
    """Which of the others are so near the point that a measurement could not tell the law there apart."""
    space = evidence.space
    near = np.abs(space.positions(others) - space.positions(point[None])).max(axis=1) <= _SAME_PLACE
    here = evidence.predict(estimate.formula, point[None])
    there = evidence.predict(estimate.formula, space.completed(others[:, space.is_settable]))
    error = np.hypot(estimate.deviation(_table(point, evidence)), estimate.noise.at(here))
    return np.asarray(near & (np.abs(there - here) <= np.fmax(error, tolerance(here, evidence.values))))


def _has_noise(estimate: "Estimate", evidence: Evidence) -> bool:
    """A formula that misses may simply be wrong. Repeats that agree with each other show that it is."""
    if evidence.matches(estimate.formula).all():
        return False
    return not repeats_exactly(evidence.problem)


def _table(point: Floats, evidence: Evidence) -> dict[str, float]:
    return {name: float(column[0]) for name, column in evidence.table(point[None]).items()}


def _listing(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} = {value:.7g}" for name, value in values.items())
