"""`eqscout init`, `change` and `export`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from eqscout.cli import options, variables
from eqscout.cli.knowledge import with_knowledge
from eqscout.cli.output import print_note
from eqscout.cli.tell import import_notes
from eqscout.cli.wording import answer, command_line
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.campaign import Campaign
    from eqscout.search.knowledge import Knowledge


@with_knowledge
def init(
    file: options.File,
    var: variables.Var = None,
    constraint: variables.Constraint = None,
    pool: variables.Pool = None,
    target: options.Target = None,
    goal: variables.Goal = None,
    table: Annotated[
        str | None, typer.Option("--from", metavar="TABLE", help="Start from these earlier measurements.")
    ] = None,
    sheet: options.Worksheet = None,
    error_bars: Annotated[
        str | None,
        typer.Option(
            metavar="NUMBER|COLUMN",
            help="The standard deviation of results that come without one, or its column in --from.",
        ),
    ] = None,
    engine: options.Engine = "auto",
    strategy: options.Strategy = "auto",
    operators: options.Operators = None,
    knowledge: "Knowledge | None" = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Start a campaign in a new file."""
    from eqscout.campaign import Campaign
    from eqscout.campaign.importing import new_results
    from eqscout.campaign.sheets import read_sheet
    from eqscout.tables import read_cells

    if sheet is not None and table is None and pool is None:
        raise InputError("--sheet goes with --from or --pool only.")
    space = variables.read_space(var, constraint, pool, None if table else sheet)
    cells, bars = (
        None if table is None else read_cells(table, sheet=sheet),
        options.number_or_text(error_bars),
    )
    campaign = Campaign(
        space,
        file=file,
        target=target,
        goal=goal,
        error_bars=bars,
        measurements=cells,
        engine=engine,
        strategy=strategy,
        operators=options.operator_names(operators),
        knowledge=knowledge,
        seed=seed,
    )
    if cells is not None:
        start = campaign.log().at(1)
        rows = read_sheet(start, cells, error_bars=bars if isinstance(bars, str) else None, with_ids=False)
        for note in import_notes(new_results(start, rows)):
            print_note(note)
    settings, lines = _described(campaign)
    earlier = f", from {settings['points']:,} earlier measurements" if table else ""
    advice = f"Next: {command_line('ask', file, '-n', 4, '--out', 'next.csv')}"
    answer(settings, [f"Started {file}{earlier}.", *lines, advice], as_json)


def change(
    file: options.File,
    var: Annotated[
        list[str] | None, typer.Option(metavar="NAME=LOW:HIGH", help="A wider range for a variable.")
    ] = None,
    goal: Annotated[
        str | None, typer.Option(metavar="max|min|VALUE|none", help="A new goal, or none.")
    ] = None,
    error_bars: options.UsualErrorBar = None,
    as_json: options.Json = False,
) -> None:
    """Widen a campaign's ranges, or change its goal or its usual error bar."""
    from eqscout.campaign import Campaign

    changes: dict[str, Any] = {} if error_bars is None else {"error_bars": error_bars}
    if goal is not None:
        changes["goal"] = None if goal.casefold() == "none" else goal
    if not (var or changes):
        raise InputError("Say what to change, with --var, --goal or --error-bars.")
    campaign = Campaign.open(file)
    campaign.change(variables.read_variables(var), **changes)
    settings, lines = _described(campaign)
    answer(settings, [f"Changed {file}.", *lines], as_json)


def _described(campaign: "Campaign") -> tuple[dict[str, Any], list[str]]:
    from eqscout.design.goal import Goal

    log = campaign.log()
    settings = {name: log.setting(name) for name in log.settings} | {"points": len(log.results)}
    lines = [*campaign.space.describe(), f"target: {log.target}"]
    if settings["error_bars"] is not None:
        lines.append(f"usual error bar: {settings['error_bars']:g}")
    lines += [f"{name}: {value}" for name, value in (log.setting("knowledge") or {}).items()]
    if settings["goal"] is not None:
        lines.append(f"goal: {Goal.read(settings['goal']).describe(log.target)}")
    return settings, [f"  {line}" for line in lines]
