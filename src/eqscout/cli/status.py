"""`eqscout status` and `recommend`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eqscout.cli import options, variables
from eqscout.cli.output import ExitCode, result_lines
from eqscout.cli.saved import check_outputs, save_wanted
from eqscout.cli.wording import answer, command_line, proposal_lines, proposal_values, runs

if TYPE_CHECKING:
    from eqscout.campaign import Campaign, Proposal
    from eqscout.campaign.log import Log

_KIND = "status"
_PENDING_LISTED, _SUSPECTS_LISTED = 12, 5


def status(
    file: options.File,
    save: options.Save = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Show the formula so far, what is pending, and what to do next."""
    from eqscout.campaign import Campaign

    check_outputs([save], [file])
    with Campaign.open(file).store.transaction("read") as now:
        log, saved = now.log, now.cached(_KIND, now.log.revision)
    found = None
    with suppress(ValueError):
        found = json.loads(saved or "")
    if found is None or save:
        log, found = _found_anew(file, jobs, cluster, save)
    facts, pending = found["facts"], log.proposals(log.pending)
    suspects = facts["suspects"][:_SUSPECTS_LISTED]
    steps = [_about_suspect(file, id, log, pending, id in found["repeatable"]) for id in suspects]
    steps += [*_about_failures(file, log, pending), _next_step(file, facts, pending)]
    lines = [
        *found["lines"],
        *_labelled("Pending", proposal_lines(pending[:_PENDING_LISTED]) or ["none"]),
        *_labelled("", [f"and {len(pending) - _PENDING_LISTED:,} more"] * (len(pending) > _PENDING_LISTED)),
        *_labelled("Next", steps),
    ]
    answer(
        facts | {"pending": len(pending), "pending_runs": proposal_values(pending), "next": steps},
        lines,
        as_json,
    )
    if facts["status"] == "interrupted":
        raise typer.Exit(ExitCode.INTERRUPTED)


def recommend(
    file: options.File,
    goal: variables.Goal = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Hold a variable at a value.")
    ] = None,
    level: options.Level = 0.95,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Give the settings that maximise, minimise or hit a value of the target."""
    from eqscout.campaign import Campaign
    from eqscout.cli.progress import live_progress

    fixed = variables.read_settings(at)
    with live_progress(with_formulas=False) as progress:
        campaign = Campaign.open(file, jobs=jobs, cluster=cluster, progress=progress)
        best, result = campaign.recommend(goal, level=level, fixed=fixed), campaign.result()
    basis = f"By {result.target} = {result.formula}"
    facts = best.to_dict() | {"formula": str(result.formula), "status": result.status}
    answer(facts, [*str(best).splitlines(), basis], as_json)


def _found_anew(
    file: Path, jobs: int | None, cluster: str | None, save: Path | None
) -> tuple["Log", dict[str, Any]]:
    """All that takes a search to say. It is saved, so that the next look needs none of the libraries."""
    from eqscout.campaign import Campaign
    from eqscout.campaign.evidence import evidence_of
    from eqscout.cli.progress import live_progress
    from eqscout.design.proposing import can_repeat, is_used_up

    with live_progress(with_formulas=False) as progress:
        campaign = Campaign.open(file, jobs=jobs, cluster=cluster, progress=progress)
        log = campaign.planner.read()
        result = campaign.planner.result(log, by_id=True)
    save_wanted(save, result)
    facts, evidence = result.to_dict(), evidence_of(log)
    facts.update(goal=log.setting("goal"), used_up=bool(log.results) and is_used_up(evidence))
    for measurement, id in zip(facts["measurements"], result.points.index.tolist(), strict=True):
        measurement["id"] = id
    suspects = result.points.loc[facts["suspects"], list(log.names)]
    repeatable = suspects.index[can_repeat(suspects.to_numpy(), evidence)].tolist() if len(suspects) else []
    found = {"facts": facts, "lines": [*result_lines(result), *result.left_out], "repeatable": repeatable}
    if result.status != "interrupted":
        _save(campaign, log, found)
    return log, found


def _save(campaign: "Campaign", log: "Log", found: dict[str, Any]) -> None:
    from eqscout.campaign.database import StorageError

    with suppress(StorageError), campaign.store.transaction("write") as now:
        now.cache(_KIND, log, json.dumps(found).encode())


def _next_step(file: Path, facts: dict[str, Any], pending: list["Proposal"]) -> str:
    best = facts["recommendation"]
    if ids := [each.id for each in pending]:
        return f"Measure {runs(ids)}, then: {command_line('tell', file, 'ID', 'VALUE')}"
    if facts["status"] == "confirmed" and not best:
        return f"Use the formula, for example: {command_line('recommend', file, '--goal', 'max')}"
    if facts["status"] == "confirmed" and best["measured"] is not None:
        return "Use the recommended settings. The formula is confirmed, and they have been measured."
    if facts["used_up"]:
        return "Every setting has been tried. Repeat runs with `ask --again`, or widen a range with `change`."
    return f"Ask for more points: {command_line('ask', file, '-n', 4, '--out', 'next.csv')}"


def _about_suspect(file: Path, id: int, log: "Log", pending: list["Proposal"], is_repeatable: bool) -> str:
    fix = f"(If it was mistyped: {command_line('correct', file, id, 'VALUE')})"
    if waiting := [each.id for each in pending if id in log.results_at(each.point)]:
        return f"Run {id} is suspect, and is to be measured again as {runs(waiting)}. {fix}"
    same_place = log.results_at(log.runs[id][0].point)
    if repeats := [other for other in same_place if other != id and log.results[other].value is not None]:
        return f"Run {id} is suspect: compare it with {runs(repeats)}, at the same settings. {fix}"
    if not is_repeatable:
        return f"Run {id} is suspect. To measure it again, use `ask --again {id}`. {fix}"
    return f"Run {id} is suspect, so `ask` will offer to measure it again. {fix}"


def _about_failures(file: Path, log: "Log", pending: list["Proposal"]) -> list[str]:
    failed = (entry for entry in log.results.values() if entry.action == "failed")
    waiting = {id for each in pending for id in log.results_at(each.point)}
    ids = [each.id for each in failed if each.id not in waiting and log.results_at(each.point) == [each.id]]
    return (
        [f"Failed {runs(ids)} may be retried: {command_line('ask', file, '--again', ids[0])}"] if ids else []
    )


def _labelled(label: str, lines: list[str]) -> list[str]:
    return [f"{label + ':' if label and not place else '':<14}{line}" for place, line in enumerate(lines)]
