"""`eqscout tell`, `correct` and `withdraw`. They only add to the log, which needs no numerical library."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eqscout.cli import options, variables
from eqscout.cli.wording import answer, runs
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.campaign import Campaign
    from eqscout.campaign.importing import Imported


def _recording(name: str, summary: str, *, correcting: bool) -> Callable[..., None]:
    def command(
        file: options.File,
        id: Annotated[
            str | None,
            typer.Argument(metavar="ID", help="The run's id, or 'new' for one that was not asked for."),
        ] = None,
        value: Annotated[str | None, typer.Argument(metavar="VALUE", help="The measured value.")] = None,
        failed: Annotated[
            bool, typer.Option("--failed", help="The run gave no value, and may be retried.")
        ] = False,
        impossible: Annotated[
            bool,
            typer.Option("--impossible", help="These settings cannot be run, so avoid their neighbourhood."),
        ] = False,
        error_bar: Annotated[
            str | None,
            typer.Option(
                "--error-bar",
                "--error-bars",
                metavar="NUMBER|COLUMN",
                help="The value's standard deviation, or its column in --from.",
            ),
        ] = None,
        at: variables.At = None,
        note: options.Note = None,
        table: Annotated[
            str | None, typer.Option("--from", metavar="SHEET", help="Read the results from a filled sheet.")
        ] = None,
        sheet: options.Worksheet = None,
        new: Annotated[
            bool, typer.Option("--new", help="The ids in --from are not this campaign's.", hidden=correcting)
        ] = False,
        as_json: options.Json = False,
    ) -> None:
        from eqscout.campaign import Campaign

        if stray := [word for word in (id, value) if word and word.startswith("--")]:
            raise InputError(f"No such option: {stray[0]}. See `eqscout {name} --help`.")
        campaign, bar = Campaign.open(file), options.number_or_text(error_bar)
        if table is not None:
            from eqscout.tables import read_cells

            if id or failed or impossible or at or note:
                raise InputError("--from takes everything from the sheet, so give no id, value or settings.")
            cells = read_cells(table, sheet=sheet)
            imported = campaign.tell_from(cells, error_bars=error_bar, new=new, correct=correcting)
            return answer(*_import_summary(imported, campaign), as_json)
        if sheet or new:
            raise InputError(f"{'--sheet' if sheet else '--new'} goes with --from only.")
        is_amended = correcting and (at or error_bar or note)
        if id is None or (value is None and not (failed or impossible or is_amended)):
            raise InputError(
                f"Give an id and a value, as in `{name} FILE 3 0.25`; an id and --failed; or --from."
            )
        if isinstance(number := options.number_or_text(value), str) and "," in number:
            raise InputError(
                f"The value {value!r} has a comma. Write a decimal point, and no thousands separator."
            )
        settings = variables.read_settings(at)
        result: dict[str, Any] = {"error_bar": bar, "failed": failed, "impossible": impossible, "note": note}
        result["value"] = number
        if id == "new" and not correcting:
            run = campaign.add(settings, **result)
        else:
            run = _id(id)
            (campaign.correct if correcting else campaign.tell)(run, at=settings, **result)
        return answer(*_run_summary(campaign, run, bool(settings)), as_json)

    command.__name__, command.__doc__ = name, summary
    return command


tell = _recording("tell", "Record the result of a run, or those in a filled sheet.", correcting=False)
correct = _recording("correct", "Replace a result. The old one stays on record.", correcting=True)


def withdraw(
    file: options.File,
    ids: Annotated[list[int], typer.Argument(metavar="ID...", help="The runs to leave out.")],
    note: options.Note = None,
    as_json: options.Json = False,
) -> None:
    """Leave results out, or cancel pending runs. They stay on record."""
    from eqscout.campaign import Campaign

    Campaign.open(file).withdraw(*ids, note=note)
    answer({"withdrawn": ids}, [f"Withdrew {runs(ids)}."], as_json)


def _id(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"The id of a run is a whole number, as `ask` gives it, not {text!r}.") from None


def _run_summary(campaign: "Campaign", id: int, has_settings: bool) -> tuple[dict[str, Any], list[str]]:
    log = campaign.log()
    *before, entry = log.runs[id]
    told = entry.outcome if entry.value is None else f"{log.target} = {entry.outcome}"
    told += f" +/- {entry.error_bar!r}" if entry.error_bar else ""
    told += f" (it was {before[-1].outcome})" if before and before[-1].action != "asked" else ""
    lines = [f"Run {id}: {told}. {len(log.pending):,} pending."]
    if has_settings and (why := campaign.space.objection([entry.point.get(name, 0) for name in log.names])):
        lines.append(f"It is used as measured, although {why}.")
    facts = {"id": id, "point": entry.point, "state": entry.action, "value": entry.value}
    return facts | {"error_bar": entry.error_bar, "pending": len(log.pending)}, lines


def _import_summary(imported: "Imported", campaign: "Campaign") -> tuple[dict[str, Any], list[str]]:
    ids, pending = [entry.id for entry in imported.results], len(campaign.log().pending)
    lines = [f"Recorded {runs(ids) if ids else 'nothing new'}. {pending:,} pending.", *import_notes(imported)]
    facts = {"recorded": len(ids), "ids": ids, "known": imported.known, "empty": imported.empty}
    facts |= {"moved": imported.moved, "ignored": imported.ignored, "notes": imported.notes}
    return facts | {"pending": pending}, lines


def import_notes(imported: "Imported") -> list[str]:
    lines = list(imported.notes)
    if imported.moved:
        lines.append(f"The settings of {runs(imported.moved)} are not those asked for. The sheet's are used.")
    if imported.known:
        lines.append(f"Rows that were on record already: {imported.known:,}.")
    if imported.empty:
        lines.append(f"Rows with no result: {imported.empty:,}.")
    if imported.ignored:
        lines.append(f"Columns that were ignored: {', '.join(map(repr, imported.ignored))}.")
    return lines
