"""A status, with its reason in plain words."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.appraisal import Appraisal
from eqscout.design.repeats import Scatter
from eqscout.search.patterns import ONE_IS_FAR
from eqscout.search.problem import Problem

_FAR_BELOW = 0.5
_NO_DEPENDENCE = (
    "The results show no dependence on the variables that stands out from their scatter. Wider ranges, "
    "less noise or another variable may show one."
)


class Need(Enum):
    """The kind of measurement that would bring a formula nearer to being confirmed."""

    ANY = auto()
    REPEAT = auto()
    CHECK = auto()


@dataclass(frozen=True)
class Verdict:
    confirmed: bool
    reason: str
    need: Need = Need.ANY
    points_to_separate: int | None = None
    switches: Floats | None = None
    """Points of which one should be measured next, to locate an abrupt change."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def described(names: tuple[str, ...], point: Floats) -> str:
    return ", ".join(f"{name} = {value:.6g}" for name, value in zip(names, point, strict=True))


def far_off(problem: Problem, row: int) -> str:
    return (
        f"The result {problem.target[row]:.6g} at {described(problem.names, problem.inputs[row])} is too far "
        "off to be noise like the rest. Measure near it, or give error bars if the noise is uneven."
    )


def unlocated_switch(fits: str, names: tuple[str, ...], points: Floats) -> Verdict:
    reason = (
        f"{fits}, but it changes abruptly near {described(names, points[0])}, and no measurement shows "
        "just where. Measure there. If the law has a kink or a step, allow abs, max or step as operators."
    )
    return Verdict(False, reason, switches=points)


def fault_in_residuals(appraisal: Appraisal) -> str | None:
    """Why what the formula leaves over cannot be taken for noise, if there is a reason."""
    check, remedy = appraisal.noise_check, "More measurements, or other operators, may find the law."
    if check.excess == float("inf"):
        return (
            "The formula misses the measurements by more than rounding error, and a repeated measurement "
            "gave the same value. So that is not noise, unless a result was entered twice or the instrument "
            f"was at its limit. {remedy}"
        )
    if check.scatter is Scatter.EXCESSIVE:
        return (
            f"The formula misses the measurements by {check.excess:.2g} times the noise shown by "
            f"{check.source}. {remedy}"
        ) + (" Or the error bars may be too small." if appraisal.noise.kind == "error bars" else "")
    if appraisal.pattern == ONE_IS_FAR:
        worst = int(np.argmax(np.abs(appraisal.residuals.gaps)))
        return far_off(appraisal.tangent.problem, worst)
    if appraisal.pattern:
        cause = (
            "Look for something unrecorded that changes with time." if "drift" in appraisal.pattern else ""
        )
        return f"What the formula leaves over is not just noise: the residuals {appraisal.pattern}. " + (
            cause or remedy
        )
    return None if appraisal.formula.variables else _NO_DEPENDENCE


def on_the_form(appraisal: Appraisal) -> str:
    generous = appraisal.noise.kind == "error bars" and appraisal.residuals.scale < _FAR_BELOW
    caveat = " The scatter is far below the error bars, so a misfit within them would not show." * generous
    if appraisal.rivals:
        others = counted(len(appraisal.rivals), "other formula")
        return f"Its form is not settled: the noise hides the difference from {others}.{caveat}"
    if appraisal.has_few_levels:
        return f"Its form is not settled: a variable has too few values to show it.{caveat}"
    return f"No other form that the search found fits as well.{caveat}"
