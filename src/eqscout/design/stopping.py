"""The stopping rule. It sees measurements and formulas, never the truth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eqscout.design.agreement import is_new_value
from eqscout.design.appraisal import Appraisal
from eqscout.design.challenge import untried_corners
from eqscout.design.distances import nearest_distance
from eqscout.design.domain import undefined_points, unlocated_switches
from eqscout.design.evidence import Evidence
from eqscout.design.information import Information
from eqscout.design.parts import untested_parts
from eqscout.design.proposing import is_used_up, same_settings
from eqscout.design.repeats import Scatter
from eqscout.design.verdict import (
    Need,
    Verdict,
    counted,
    described,
    fault_in_residuals,
    on_the_form,
    unlocated_switch,
)
from eqscout.formula import Formula
from eqscout.search.noise import root_mean_square

_MOST_CHECKS = 5
_PLATEAU_CHECKS_FOR_ONE = 3
_NEAR_AN_END = 0.05
_CHECKS_OF_A_FULL_GRID = 2
_SETTING_ERROR = 0.01
_SPARE_POINTS = 12
_MOST_UNCERTAINTY = 0.5
_WORTH_MEASURING = 2.0  # nats against a rival
_COSTS = (1, 2, 3, 5, 8, 12, 20, 30)
_A_FEW = 3


def judge(appraisal: Appraisal, fitted: int, evidence: Evidence) -> Verdict:
    """Judge a formula that has stood since the first `fitted` measured points, before the others arrived."""
    suspects = appraisal.outcome.suspects
    if doubted := unrepeated(suspects, evidence):
        place = described(evidence.space.names, evidence.measured[doubted[0]])
        return Verdict(
            False,
            f"The result {evidence.values[doubted[0]]:.6g} at {place} is far from what the others suggest, "
            "and is left out of the fit. Correct it if it was mistyped, or measure it again: it may be real.",
        )
    trusted, fitted = evidence.without(suspects), fitted - sum(row < fitted for row in suspects)
    if trusted.matches(appraisal.formula).all():
        verdict = assess(appraisal.formula, fitted, trusted)
    else:
        verdict = _assess_noisy(appraisal, fitted, trusted)
    left_out = f" That leaves out {counted(len(suspects), 'suspect result')}, contradicted by a repeat."
    return replace(verdict, reason=verdict.reason + left_out) if suspects else verdict


def unrepeated(rows: Sequence[int], evidence: Evidence) -> list[int]:
    """Those of the measured rows whose settings have no other result.

    A user may report the settings reached, so a later result very close by counts, and so do two close by.
    """
    space, measured = evidence.space, evidence.measured

    def is_repeated(row: int) -> bool:
        later = nearest_distance(
            space.positions(measured[row + 1 :]), space.positions(measured[row : row + 1])
        )
        is_close = (later < _SETTING_ERROR / 5).any() or (later < _SETTING_ERROR).sum() > 1
        return bool(is_close or same_settings(measured[row], measured, space).sum() > 1)

    return [row for row in rows if not is_repeated(row)]


def assess(formula: Formula, fitted: int, evidence: Evidence) -> Verdict:
    """The rule for measurements without noise."""
    total = len(evidence.values)
    if misses := int(np.sum(~evidence.matches(formula))):
        missed = f"{misses} of {counted(total, 'measurement')}"
        return Verdict(False, f"The formula misses {missed} by more than rounding error.")
    if len(switches := unlocated_switches(formula, evidence)):
        return unlocated_switch("The formula matches every measurement", evidence.space.names, switches)
    if lack := _lack_of_checks(formula, fitted, evidence):
        return Verdict(False, f"The formula matches every measurement, but {lack}", Need.CHECK)
    return Verdict(
        True,
        f"The formula predicted {total - fitted} new measurements to rounding error before they were taken, "
        f"and matches all {total}.",
    )


def _assess_noisy(appraisal: Appraisal, fitted: int, evidence: Evidence) -> Verdict:
    formula, check, total = appraisal.formula, appraisal.noise_check, len(evidence.values)
    if check.scatter is Scatter.UNKNOWN:
        remedy = "Give" if evidence.space.recorded else "Take more measurements, a repeat among them, or give"
        return Verdict(
            False,
            "The formula misses the measurements by more than rounding error, and nothing shows yet whether "
            f"that is noise. {remedy} error bars.",
        )
    if fault := fault_in_residuals(appraisal):
        return Verdict(False, fault)
    fits, information = "The formula fits to within the noise, but", Information(appraisal, evidence)
    fewest = _SPARE_POINTS + 2 * (len(appraisal.estimate.constants) + evidence.space.dimension)
    if total < fewest or _uncertainty(appraisal, information, evidence) > _MOST_UNCERTAINTY:
        return Verdict(False, f"{fits} {total} noisy measurements are too few to pin it down. Take more.")
    cost, rival = _nearest_separation(appraisal, information, evidence)
    if cost and cost <= _A_FEW:
        return Verdict(False, f"{fits} so does {rival}. A few more measurements can tell them apart.")
    if check.scatter is Scatter.UNCLEAR:
        return Verdict(
            False,
            f"The formula may fit to within the noise, but {check.source} do not show that clearly yet. "
            "Take more measurements.",
            Need.ANY if appraisal.noise.kind == "error bars" else Need.REPEAT,
        )
    if len(switches := unlocated_switches(formula, evidence, appraisal.estimate.noise)):
        return unlocated_switch("The formula fits to within the noise", evidence.space.names, switches)
    if lack := _lack_of_checks(formula, fitted, evidence):
        return Verdict(False, f"{fits} {lack}", Need.CHECK)
    return Verdict(
        True,
        f"The last {total - fitted} measurements were predicted to within the noise before they were taken, "
        f"and what the formula leaves over shows no pattern. {on_the_form(appraisal)}"
        + (f" About {cost} more measurements could tell it from {rival}." if cost else ""),
        points_to_separate=cost,
    )


def _nearest_separation(
    appraisal: Appraisal, information: Information, evidence: Evidence
) -> tuple[int | None, Formula | None]:
    """The fewest measurements that would tell the formula from one of its rivals, and which."""
    if not appraisal.rivals:
        return None, None
    points = np.vstack([information.probes, evidence.space.corners(64, np.random.default_rng(0))])
    repeats = np.array(_COSTS)[:, None]
    nats = np.array(
        [information.separation(rival, points, repeats).max(axis=1) for rival in appraisal.rivals]
    )
    for place, rival in np.argwhere(nats.T >= _WORTH_MEASURING)[:1]:
        return _COSTS[place], appraisal.rivals[rival].formula
    return None, None


def _uncertainty(appraisal: Appraisal, information: Information, evidence: Evidence) -> float:
    """The standard error of predictions across the box, as a share of the noise."""
    noise = information.noise(information.probes)
    deviation = appraisal.estimate.deviation(evidence.table(information.probes))
    return max(root_mean_square(deviation) / root_mean_square(noise), root_mean_square(deviation / noise))


def _lack_of_checks(formula: Formula, fitted: int, evidence: Evidence) -> str | None:
    space = evidence.space
    if space.size is not None and not space.recorded and is_used_up(evidence.without_pending()):
        # Nowhere is left for the formula to be wrong, but it must still have predicted something.
        if len(evidence.values) - fitted >= _CHECKS_OF_A_FULL_GRID:
            return None
        return "every setting has been tried, and too few came after the formula was found to test it."
    checks, needed = _passed_checks(fitted, evidence), _checks_needed(evidence)
    if checks < needed:
        return (
            f"has passed only {checks} of the {needed} checks at new, well-separated points that would "
            "confirm it. Take more measurements."
        )
    if untested_parts(formula, fitted, evidence):
        return (
            "a part of it matters only at the points that it was fitted on, so no prediction has tested "
            "that part. Take more measurements near those points."
        )
    if len(undefined := undefined_points(formula, evidence)):
        return (
            f"has no finite value near {described(evidence.space.names, undefined[0])}, where no measurement "
            "has failed. Measure there, or narrow the ranges."
        )
    if len(corners := untried_corners(formula, evidence)):
        place = described(space.settable, corners[0, space.is_settable])
        return f"has not been tried at the corner near {place}. Take more measurements."
    return None


def _checks_needed(evidence: Evidence) -> int:
    """One for each corner and one inside, up to a limit. Twice that while an end of a range is untested."""
    ends_tested = evidence.space.ends(evidence.measured, _NEAR_AN_END).any(axis=0).all()
    return min(_MOST_CHECKS, (1 << evidence.space.freedom) + 1) * (1 if ends_tested else 2)


def _passed_checks(fitted: int, evidence: Evidence) -> int:
    """How many of the predicted measurements were a real test."""
    unit, values = evidence.space.to_unit(evidence.measured), evidence.values
    checks: list[int] = []
    on_plateau = 0
    for row in range(fitted, len(values)):
        # The spacing shrinks as the box fills up, so that there is always room for another check.
        spacing = min(0.1, 0.25 * row ** (-1 / evidence.space.freedom))
        point = unit[row : row + 1]
        if (
            nearest_distance(point, unit[checks]) < spacing
            or nearest_distance(point, unit[:row]) < spacing / 4
        ):
            continue
        checks.append(row)
        on_plateau += not is_new_value(values[row : row + 1], values[:row])[0]
    return len(checks) - on_plateau + on_plateau // _PLATEAU_CHECKS_FOR_ONE
