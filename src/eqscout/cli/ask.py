"""`eqscout ask`."""

from pathlib import Path
from typing import Annotated

import typer

from eqscout.cli import options
from eqscout.cli.output import printable
from eqscout.cli.wording import answer, command_line, proposal_lines, proposal_values, runs
from eqscout.errors import EqscoutError, InputError


def ask(
    file: options.File,
    n: Annotated[
        int | None, typer.Option("-n", metavar="K", min=1, help="How many points to propose. By default, 1.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="SHEET", help="Also write them to a .csv or .xlsx file, to be filled in."),
    ] = None,
    again: Annotated[
        list[int] | None,
        typer.Option(metavar="ID", help="Propose this run's settings, to retry or replicate it."),
    ] = None,
    pending: Annotated[
        bool,
        typer.Option("--pending", help="Propose nothing new, and give the runs that have no result yet."),
    ] = False,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Propose the next experiments."""
    from eqscout.campaign import Campaign
    from eqscout.campaign.importing import check_replaceable

    if sum(map(bool, (n, again, pending))) > 1:
        raise InputError("Give only one of -n, --again and --pending.")
    campaign = Campaign.open(file)
    if out is not None:
        check_replaceable(campaign.log(), out)
    if pending:
        proposals = campaign.pending
    elif again:
        proposals = campaign.ask_again(*again)
    else:
        from eqscout.cli.progress import live_progress

        with live_progress(with_formulas=False) as progress:
            proposals = Campaign.open(file, jobs=jobs, progress=progress).ask(n or 1)
        if len(proposals) < (n or 1):
            _remark(f"Only {len(proposals):,} of the {n:,} could be proposed: the settings are used up.")
    if out is not None:
        try:
            campaign.write_sheet(out, proposals)
        except InputError as error:
            rescue = command_line("ask", file, "--pending", "--out", "SHEET")
            raise EqscoutError(
                f"{error} The sheet was for {runs([p.id for p in proposals])}: use {rescue}"
            ) from None
    answer(proposal_values(proposals), proposal_lines(proposals) or ["Nothing is pending."], as_json)
    if out is not None:
        _remark(f"Fill in {campaign.target!r} in {out}, then: {command_line('tell', file, '--from', out)}")


def _remark(line: str) -> None:
    typer.echo(printable(line), err=True)
