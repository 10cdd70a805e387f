"""`eqscout discover`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eqscout.cli import options, variables
from eqscout.cli.knowledge import with_knowledge
from eqscout.cli.output import exit_for, print_left_out, print_measurements, print_results, stdout_to_stderr
from eqscout.cli.report import Report, check_report, write_wanted_report
from eqscout.cli.saved import check_outputs, save_wanted
from eqscout.errors import EqscoutError, InputError

if TYPE_CHECKING:
    from eqscout.search.knowledge import Knowledge


@with_knowledge
def discover(
    var: variables.Var = None,
    constraint: variables.Constraint = None,
    pool: variables.Pool = None,
    sheet: options.Worksheet = None,
    formula: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Simulate an instrument that obeys this formula.")
    ] = None,
    noise: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Relative noise for --formula: 0.01 is 1%.")
    ] = None,
    function: Annotated[
        str | None,
        typer.Option(metavar="MODULE:NAME", help="Measure with this function, one keyword a variable."),
    ] = None,
    command: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help='Measure with a program that prints its result: "./measure {m} {v}".'
        ),
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="End a run of --command that takes longer.")
    ] = None,
    parallel: Annotated[int, typer.Option(metavar="N", min=1, help="Measurements to take at once.")] = 1,
    campaign: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save each measurement here, and go on from what it holds."),
    ] = None,
    target: options.Target = None,
    goal: variables.Goal = None,
    error_bars: options.UsualErrorBar = None,
    engine: Annotated[str | None, options.ENGINE] = None,
    strategy: Annotated[str | None, options.STRATEGY] = None,
    operators: options.Operators = None,
    knowledge: "Knowledge | None" = None,
    max_points: Annotated[int, typer.Option(metavar="N", min=1, help="The most measurements to take.")] = 100,
    seed: Annotated[int | None, options.SEED] = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    save: options.Save = None,
    report: Report = None,
    as_json: options.Json = False,
) -> None:
    """Choose experiments until a formula is confirmed."""
    if [formula, function, command].count(None) != 2:
        raise InputError("Give exactly one of --formula, --function and --command, to say what is measured.")
    if noise is not None and formula is None:
        raise InputError("--noise goes with --formula only: measured values are used as they are.")
    if timeout is not None and command is None:
        raise InputError("--timeout goes with --command only: a function cannot be stopped from outside.")
    if sheet is not None and pool is None:
        raise InputError("--sheet goes with --pool only.")
    check_outputs([save], [campaign, pool, function and function.rpartition(":")[0]])
    check_report(report, campaign, pool, save)

    from eqscout.campaign import Campaign
    from eqscout.campaign.database import Database

    earlier = Campaign.open(campaign) if campaign and Database(campaign).is_started() else None
    is_declared = var or constraint or pool
    space = (
        earlier.space if earlier and not is_declared else variables.read_space(var, constraint, pool, sheet)
    )

    from eqscout import api
    from eqscout.campaign.command import Command
    from eqscout.campaign.measuring import Measure
    from eqscout.cli.instruments import imported_instrument, simulated_instrument
    from eqscout.cli.progress import live_progress

    try:
        with stdout_to_stderr(), _ending_as_by_ctrl_c():
            measure: Measure
            if formula is not None:
                stream = (earlier.log().setting("seed"), len(earlier.ids)) if earlier else (seed or 0, 0)
                measure = simulated_instrument(formula, space, noise or 0.0, *stream)
            elif command is not None:
                measure = Command(command, space.settable, space.recorded, timeout)
            else:
                measure = imported_instrument(str(function))
            with live_progress() as progress:
                result = api.discover(
                    measure,
                    space,
                    target=target,
                    goal=goal,
                    error_bars=error_bars,
                    engine=engine,
                    strategy=strategy,
                    operators=options.operator_names(operators),
                    knowledge=knowledge,
                    max_points=max_points,
                    campaign=campaign,
                    parallel=parallel,
                    seed=seed,
                    jobs=jobs,
                    cluster=cluster,
                    progress=progress,
                )
    except EqscoutError as error:
        if error.points is not None:
            print_measurements(error.points, str(error), as_json=as_json)
        raise
    simulated = formula and formula + (f", with noise {noise}" if noise else "")
    result = result.with_recipe(source=simulated or function or command)
    print_left_out(result)
    try:
        save_wanted(save, result)
    finally:
        print_results([result], as_json=as_json, with_front=False)
    write_wanted_report(report, result, campaign)
    exit_for([result])


@contextmanager
def _ending_as_by_ctrl_c() -> Iterator[None]:
    """When a scheduler or a closed terminal ends the run, the programs that it started must end too."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    in_charge = threading.current_thread() is threading.main_thread()
    handled = [number for number in numbers if in_charge and signal.getsignal(number) is signal.SIG_DFL]
    for number in handled:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
