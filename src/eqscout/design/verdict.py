"""A status, with its reason in plain words."""

from dataclasses import dataclass
from enum import Enum, auto

from eqscout.arrays import Floats
from eqscout.design.appraisal import Appraisal
from eqscout.design.repeats import Scatter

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
            f"gave the same value, so that is not noise. {remedy}"
        )
    if check.scatter is Scatter.EXCESSIVE:
        return (
            f"The formula misses the measurements by {check.excess:.2g} times the noise shown by "
            f"{check.source}. {remedy}"
        )
    if appraisal.pattern:
        cause = (
            "Look for something unrecorded that changes with time." if "drift" in appraisal.pattern else ""
        )
        return f"What the formula leaves over is not just noise: the residuals {appraisal.pattern}. " + (
            cause or remedy
        )
    return None if appraisal.formula.variables else _NO_DEPENDENCE


def on_the_form(appraisal: Appraisal) -> str:
    if not appraisal.rivals:
        return "No other form that the search found fits as well."
    others = counted(len(appraisal.rivals), "other formula")
    return f"Its form is not settled: the noise hides the difference from {others}."
