"""The stopping rule. It sees measurements and a formula, never the truth."""

from dataclasses import dataclass

import numpy as np

from eqscout.design.agreement import is_new_value
from eqscout.design.coverage import nearest_distance
from eqscout.design.domain import undefined_points
from eqscout.design.evidence import Evidence
from eqscout.design.parts import untested_parts
from eqscout.formula import Formula

_MOST_CHECKS = 5
_PLATEAU_CHECKS_FOR_ONE = 3
_NEAR_AN_END = 0.05


@dataclass(frozen=True)
class Verdict:
    confirmed: bool
    reason: str


def assess(formula: Formula, fitted: int, evidence: Evidence) -> Verdict:
    """Judge a formula that was found from the first `fitted` measured points, before the others arrived."""
    total = len(evidence.values)
    misses = int(np.sum(~evidence.matches(formula)))
    if misses:
        return Verdict(
            False,
            f"The formula misses {misses} of {counted(total, 'measurement')} by more than rounding error. "
            "Either the law has not been found yet, and more points or other operators may help, or the "
            "measurements are noisy, and only exact ones can confirm a formula.",
        )
    checks, needed = _passed_checks(fitted, evidence), _checks_needed(evidence)
    if checks < needed:
        return Verdict(
            False,
            f"The formula matches every measurement, but has passed only {checks} of the {needed} checks at "
            "new, well-separated points that would confirm it. Take more measurements.",
        )
    if untested_parts(formula, fitted, evidence):
        return Verdict(
            False,
            "The formula matches every measurement, but a part of it matters only at the points that it was "
            "fitted on, so no prediction has tested that part. Take more measurements near those points.",
        )
    undefined = undefined_points(formula, evidence)
    if len(undefined):
        place = ", ".join(f"{n} = {x:.6g}" for n, x in zip(evidence.space.names, undefined[0], strict=True))
        return Verdict(
            False,
            f"The formula matches every measurement, but has no finite value near {place}, where no "
            "measurement has failed. Measure there, or narrow the ranges.",
        )
    return Verdict(
        True,
        f"The formula predicted {total - fitted} new measurements to rounding error before they were taken, "
        f"and matches all {total}.",
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def _checks_needed(evidence: Evidence) -> int:
    """One for each corner and one inside, up to a limit. Twice that while an end of a range is untested."""
    unit = evidence.space.to_unit(evidence.measured)
    ends_tested = unit.min(axis=0).max() <= _NEAR_AN_END and unit.max(axis=0).min() >= 1 - _NEAR_AN_END
    return min(_MOST_CHECKS, (1 << evidence.space.dimension) + 1) * (1 if ends_tested else 2)


def _passed_checks(fitted: int, evidence: Evidence) -> int:
    """How many of the predicted measurements were a real test."""
    unit, values = evidence.space.to_unit(evidence.measured), evidence.values
    checks: list[int] = []
    on_plateau = 0
    for row in range(fitted, len(values)):
        # The spacing shrinks as the box fills up, so that there is always room for another check.
        spacing = min(0.1, 0.25 * row ** (-1 / evidence.space.dimension))
        point = unit[row : row + 1]
        if (
            nearest_distance(point, unit[checks]) < spacing
            or nearest_distance(point, unit[:row]) < spacing / 4
        ):
            continue
        checks.append(row)
        on_plateau += not is_new_value(values[row : row + 1], values[:row])[0]
    return len(checks) - on_plateau + on_plateau // _PLATEAU_CHECKS_FOR_ONE
