"""`eqscout discover`."""

from typing import Annotated

import typer

from eqscout.cli import options
from eqscout.cli.output import print_measurements, print_result, stdout_to_stderr
from eqscout.errors import InputError


def discover(
    var: Annotated[
        list[str],
        typer.Option(metavar="NAME=LOW:HIGH", help="A variable and its range. Add :log for a log scale."),
    ],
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
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="What to call the measured value. By default, y.")
    ] = None,
    engine: options.Engine = "auto",
    strategy: Annotated[
        str, typer.Option(metavar="NAME", help="How to choose experiments: auto, paper or random.")
    ] = "auto",
    operators: options.Operators = None,
    max_points: Annotated[int, typer.Option(metavar="N", min=1, help="The most measurements to take.")] = 100,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Choose experiments until a formula is confirmed."""
    ranges = options.variable_ranges(var)
    if (formula is None) == (function is None):
        raise InputError("Give exactly one of --formula and --function, to say what is measured.")
    if noise is not None and formula is None:
        raise InputError("--noise goes with --formula only: a function's values are used as they are.")

    from eqscout import api
    from eqscout.campaign import MeasurementError
    from eqscout.cli.instruments import imported_instrument, simulated_instrument
    from eqscout.cli.progress import live_progress

    try:
        with stdout_to_stderr():
            if formula is not None:
                measure = simulated_instrument(formula, ranges, noise or 0.0, seed)
            else:
                measure = imported_instrument(str(function))
            with live_progress() as progress:
                result = api.discover(
                    measure,
                    ranges,
                    target=target,
                    engine=engine,
                    strategy=strategy,
                    operators=options.operator_names(operators),
                    max_points=max_points,
                    seed=seed,
                    jobs=jobs,
                    progress=progress,
                )
    except MeasurementError as error:
        print_measurements(error.points, str(error), as_json=as_json)
        raise
    print_result(result, as_json=as_json, with_front=False)
