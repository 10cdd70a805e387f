"""`eqscout report`, and the option `--report` of other commands."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eqscout.cli import options
from eqscout.cli.output import ExitCode, print_note
from eqscout.cli.saved import check_outputs, is_campaign
from eqscout.cli.wording import answer

if TYPE_CHECKING:
    from eqscout.api import Result

Report = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write a report: one .html file that works offline.")
]


def report(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A campaign file or a saved result.", show_default=False)
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path("report.html"),
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Write the formula, its plots and how to repeat the run as one HTML file."""
    from eqscout.campaign import Campaign
    from eqscout.campaign.saving import load
    from eqscout.cli.progress import live_progress
    from eqscout.report import Subject, write_report

    check_report(out, file)
    if is_campaign(file):
        with live_progress(with_formulas=False) as progress:
            subject = Subject.of_campaign(Campaign.open(file, jobs=jobs, cluster=cluster, progress=progress))
    else:
        subject = Subject(load(file))
    write_report(subject, out)
    result = subject.result
    facts = {"report": str(out), "formula": result.formula and str(result.formula), "status": result.status}
    answer(facts | {"points": result.n_points}, [f"Wrote {out}."], as_json)
    if result.status == "interrupted" and is_campaign(file):
        raise typer.Exit(ExitCode.INTERRUPTED)


def check_report(path: Path | None, *others: str | Path | None) -> None:
    """Before a search starts. `others` are the files that the command reads or writes."""
    if path is None:
        return
    from eqscout.report import check_report_path

    check_report_path(path)
    check_outputs([path], others)


def write_wanted_report(path: Path | None, result: "Result", campaign: Path | None = None) -> None:
    """With the run's `campaign` file, the page also has the points that would come next."""
    if path is None:
        return
    from eqscout.campaign import Campaign
    from eqscout.report import Subject, write_report

    subject = Subject(result)
    if campaign and result.status != "interrupted":
        subject = Subject.of_campaign(Campaign.open(campaign))
        subject = replace(subject, result=replace(subject.result, recipe=result.recipe, reason=result.reason))
    write_report(subject, path)
    print_note(f"Wrote {path}.")
