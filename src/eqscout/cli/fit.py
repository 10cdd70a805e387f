"""`eqscout fit`."""

from typing import TYPE_CHECKING, Annotated

import typer

from eqscout.cli import options
from eqscout.cli.knowledge import with_knowledge
from eqscout.cli.output import print_result
from eqscout.cli.report import Report, check_report, write_wanted_report

if TYPE_CHECKING:
    from eqscout.search.knowledge import Knowledge


@with_knowledge
def fit(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="A CSV file with a line of column names.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to explain with the others.")],
    engine: options.Engine = "auto",
    operators: options.Operators = None,
    knowledge: "Knowledge | None" = None,
    time: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Search by the clock, not by a repeatable amount of work."),
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    report: Report = None,
    as_json: options.Json = False,
) -> None:
    """Find a formula for a table that already exists."""
    from eqscout.tables import read_table

    check_report(report, table)
    rows = read_table(table)

    from eqscout import api
    from eqscout.cli.progress import live_progress

    with live_progress() as progress:
        result = api.fit(
            rows,
            target=target,
            engine=engine,
            operators=options.operator_names(operators),
            knowledge=knowledge,
            time_limit=time,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    try:
        print_result(result, as_json=as_json, with_front=True)
    finally:
        write_wanted_report(report, result)
