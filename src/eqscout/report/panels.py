"""Which plots a subject has, and what they are called. Matplotlib is loaded when the first is drawn."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from eqscout.report.subject import Subject

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from eqscout.report.canvas import Plot


class Panel(NamedTuple):
    name: str
    section: Literal["fit", "variables", "rounds", "places"]
    draw: Callable[[], "Plot"]
    variable: str | None = None


def figures(subject: Subject) -> dict[str, "Figure"]:
    from eqscout.report.canvas import styled

    with styled():
        return {panel.name: panel.draw() for panel in panels(subject)}


def panels(subject: Subject) -> list[Panel]:
    return [*_of_the_fit(subject), *(_of_the_campaign(subject) if subject.is_campaign else [])]


def _of_the_fit(subject: Subject) -> list[Panel]:
    from eqscout.report import fit_plots

    result, rows, estimate = subject.result, subject.rows, subject.result.estimate
    if not rows.trusted.any():
        return []
    curve = (
        partial(fit_plots.along, subject, estimate) if estimate else partial(fit_plots.measurements, subject)
    )
    curves = [Panel(f"along {name}", "variables", partial(curve, name), name) for name in subject.varying]
    if estimate is None:
        return curves
    return [
        Panel(
            "size against error", "fit", partial(fit_plots.size_against_error, result, subject.formula_label)
        ),
        Panel("predicted against measured", "fit", partial(fit_plots.predicted_against_measured, subject)),
        Panel("residuals", "fit", partial(fit_plots.residuals, subject, estimate.noise)),
        *curves,
    ]


def _of_the_campaign(subject: Subject) -> list[Panel]:
    from eqscout.report import campaign_plots

    found = []
    if subject.result.history:
        found.append(Panel("error by round", "rounds", partial(campaign_plots.error_by_round, subject)))
    if not (len(subject.result.points) or subject.next_points):
        return found
    names = sorted(
        subject.rows.inputs, key=lambda name: (name not in subject.used, name not in subject.varying)
    )
    if len(names) > 1:
        found.append(Panel("placement", "places", partial(campaign_plots.placement, subject, *names[:2])))
    return found + [
        Panel(f"order of {name}", "places", partial(campaign_plots.order, subject, name), name)
        for name in names
    ]
