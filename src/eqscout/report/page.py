"""The HTML page, and the shorter display for a notebook."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from eqscout.campaign.result import Result
from eqscout.design.goal import Goal
from eqscout.design.verdict import counted
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.mathml import to_html, typeset
from eqscout.report import repeating, tables, wording
from eqscout.report.panels import Panel, panels
from eqscout.report.subject import Subject
from eqscout.tables.files import check_writable, write_file
from eqscout.tables.source import Source

_MOST_VARIABLES_DRAWN = 12


class Picture(NamedTuple):
    panel: Panel
    address: str


def check_report_path(path: Source) -> None:
    """The ending is asked for so that a browser opens the page, and a slip cannot replace the user's data."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path).lower().endswith((".html", ".htm")):
        shown = os.fspath(path) if isinstance(path, os.PathLike) else path
        raise InputError(f"A report's name must end in .html, as in report.html, not {shown!r}.")
    check_writable(path)


def write_report(subject: Subject, path: Source) -> None:
    check_report_path(path)
    recipe, csv = subject.result.recipe, repeating.data(subject.result)
    page = _render(
        "page.html",
        subject,
        pictures=_pictures(subject),
        most_drawn=_MOST_VARIABLES_DRAWN,
        goal=Goal.read(recipe.goal).describe(subject.result.target) if recipe and recipe.goal else None,
        settings=recipe and repeating.settings(subject, recipe),
        call=recipe and repeating.call(subject, recipe, has_data=csv is not None),
        data=csv and _address("text/csv", csv),
        data_file=repeating.DATA_FILE,
        today=date.today().isoformat(),
    )
    write_file(path, page.encode(errors="replace"))


def notebook_html(subject: Subject) -> str:
    return _render("notebook.html", subject)


def _render(template: str, subject: Subject, **values: object) -> str:
    common = {"subject": subject, "result": subject.result, "status": _status(subject.result)}
    return _environment().get_template(template).render(common | values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("eqscout.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(tables=tables, equation=_equation, counted=counted)
    environment.filters.update(
        number=wording.number, settings=wording.settings, typographic=wording.typographic
    )
    return environment


def _status(result: Result) -> tuple[str, str]:
    """A class for its look, and a headline. Only a confirmed formula of settled form looks finished."""
    if result.status == "interrupted":
        return "stopped", "Interrupted, and not confirmed"
    if result.status != "confirmed":
        return "open", "Not confirmed" if result.formula else "Nothing to confirm yet"
    return ("sure", "Confirmed") if result.settled else ("partly", "Predictions confirmed, form not settled")


def _equation(formula: Formula, target: str | None = None) -> Markup:
    """The widths let the style sheet choose a size at which the formula fits."""
    pieces = typeset(formula.root, target)
    widths = [piece.width for piece in pieces]
    opening = f'<span class="equation" style="--widest: {max(widths):.0f}; --whole: {sum(widths):.0f}">'
    return Markup(f"{opening}{to_html(pieces)}</span>")


def _pictures(subject: Subject) -> dict[str, Sequence[Picture]]:
    """Each is an image of its own, so that they flow to fit the screen and share no ids or styles."""
    from eqscout.report.canvas import styled

    sections: dict[str, list[Picture]] = defaultdict(list)
    with styled():
        for panel in panels(subject):
            if (
                sum(each.panel.variable is not None for each in sections[panel.section])
                < _MOST_VARIABLES_DRAWN
            ):
                svg = re.sub(r"\n +", "\n", panel.draw()._repr_svg_())
                sections[panel.section].append(Picture(panel, _address("image/svg+xml", svg.encode())))
    return {section: sections[section] for section in ("fit", "variables", "rounds", "places")}


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
