"""`eqscout ask`."""

from pathlib import Path
from typing import Annotated

import typer

from eqscout.cli import options
from eqscout.cli.output import print_note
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
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Propose the next experiments."""
    from eqscout.campaign import Campaign
    from eqscout.campaign.overwriting import check_sheet_path

    if sum(map(bool, (n, again, pending))) > 1:
        raise InputError("Give only one of -n, --again and --pending.")
    campaign = Campaign.open(file)
    if out is not None:
        check_sheet_path(campaign.log(), out)
    if pending:
        proposals = campaign.pending
    elif again:
        proposals = campaign.ask_again(*again)
    else:
        from eqscout.cli.progress import live_progress

        with live_progress(with_formulas=False) as progress:
            proposals = Campaign.open(file, jobs=jobs, cluster=cluster, progress=progress).ask(n or 1)
        if len(proposals) < (n or 1):
            print_note(f"Only {len(proposals):,} of the {n:,} could be proposed: the settings are used up.")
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
        print_note(f"Fill in {campaign.target!r} in {out}, then: {command_line('tell', file, '--from', out)}")
        if others := sorted({each.id for each in campaign.pending} - {each.id for each in proposals}):
            everything = command_line("ask", file, "--pending", "--out", out)
            print_note(f"The sheet lacks the pending {runs(others)}. For one with them all: {everything}")
