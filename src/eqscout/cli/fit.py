"""`eqscout fit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eqscout.cli import options
from eqscout.cli.knowledge import with_knowledge
from eqscout.cli.output import exit_for, print_results
from eqscout.cli.report import Report, check_report, write_wanted_report
from eqscout.cli.saved import check_outputs, for_each_target, is_campaign, read_result, save_wanted

if TYPE_CHECKING:
    from eqscout.search.knowledge import Knowledge


@with_knowledge
def fit(
    table: options.Table,
    target: Annotated[
        list[str], typer.Option(metavar="COLUMN", help="The column to explain. Repeat it for several.")
    ],
    inputs: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The columns to use. By default, all the others.")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Columns not to use.")] = None,
    error_bars: Annotated[
        str | None,
        typer.Option(metavar="COLUMN|NUMBER", help="The standard deviation of the target."),
    ] = None,
    weights: Annotated[str | None, typer.Option(metavar="COLUMN", help="How much each row counts.")] = None,
    sheet: options.Worksheet = None,
    engine: options.Engine = "auto",
    operators: options.Operators = None,
    knowledge: "Knowledge | None" = None,
    time: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Search by the clock, not by a repeatable amount of work."),
    ] = None,
    resume: Annotated[Path | None, typer.Option(metavar="FILE", help="Go on from a saved result.")] = None,
    save: options.Save = None,
    report: Report = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Find a formula for a table that already exists."""
    from eqscout.tables import match_name, read_table
    from eqscout.tables.names import required_name

    rows = read_table(table, sheet=sheet)
    columns = list(rows.columns)
    targets = list(dict.fromkeys(required_name("target", name, columns) for name in _names(target, columns)))
    saves, reports, starts = (for_each_target(path, targets) for path in (save, report, resume))
    check_outputs(saves, [table, *(start for start in starts if start and is_campaign(start))])
    for page in reports:
        check_report(page, table, *saves, *starts)
    earlier = {name: read_result(start) for name, start in zip(targets, starts, strict=True) if start}

    from eqscout import api
    from eqscout.cli.progress import live_progress

    with live_progress(with_formulas=False) as progress:
        found = api.fit(
            rows,
            targets,
            inputs=None if inputs is None else _names(inputs, columns),
            exclude=_names(exclude or [], columns),
            error_bars=(error_bars and match_name(error_bars, columns)) or options.number_or_text(error_bars),
            weights=weights,
            engine=engine,
            operators=options.operator_names(operators),
            knowledge=knowledge,
            time_limit=time,
            resume=earlier or None,
            seed=seed,
            jobs=jobs,
            cluster=cluster,
            progress=progress,
        )
    results = [result.with_recipe(source=table, sheet=sheet) for result in found.values()]
    try:
        for path, result in zip(saves, results, strict=True):
            save_wanted(path, result)
    finally:
        print_results(results, as_json=as_json, with_front=True)
    for page, result in zip(reports, results, strict=True):
        write_wanted_report(page, result)
    exit_for(results)


def _names(given: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Commas separate names, unless the whole is the name of a column."""
    from eqscout.tables import match_name

    return [
        name.strip()
        for text in given
        for name in ([text] if match_name(text, columns) else filter(str.strip, text.split(",")))
    ]
