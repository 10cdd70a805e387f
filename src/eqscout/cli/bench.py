"""`eqscout bench`: run a benchmark suite."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from eqscout.cli.options import Json
from eqscout.cli.output import ExitCode
from eqscout.errors import InputError


def bench(
    suite: Annotated[str | None, typer.Argument(help="The suite to run. Leave it out to list them.")] = None,
    engine: Annotated[str | None, typer.Option(metavar="NAME", help="Replace the suite's engine.")] = None,
    strategy: Annotated[
        str | None, typer.Option(metavar="NAME", help="Replace the suite's strategy.")
    ] = None,
    seeds: Annotated[str, typer.Option(metavar="0,1,2", help="Run each problem with each seed.")] = "0",
    only: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="Run only these problems.")] = None,
    part: Annotated[str, typer.Option(metavar="open|held-out|all", help="The part to run.")] = "all",
    time: Annotated[float | None, typer.Option(metavar="SECONDS", help="The time for each fit.")] = None,
    workers: Annotated[int, typer.Option(metavar="N", min=1, help="Problems to run side by side.")] = 1,
    data: Annotated[Path | None, typer.Option(metavar="FOLDER", help="The measured suite's tables.")] = None,
    reveal: Annotated[bool, typer.Option("--reveal", help="Show held-out problems one by one.")] = False,
    as_json: Json = False,
) -> None:
    """Run a benchmark suite, and judge the formulas that it finds."""
    from eqscout.benchmarks.display import run_line, summary
    from eqscout.benchmarks.plan import plan_suite
    from eqscout.benchmarks.runner import compile_kernels, run_plan

    if suite is None:
        _list_suites(as_json)
        return
    plan = plan_suite(
        suite,
        engine=engine,
        strategy=strategy,
        seconds=time,
        data=data,
        seeds=_seeds(seeds),
        only=None if only is None else [name.strip() for name in only.split(",")],
        part=part,
        reveal=reveal,
    )
    typer.echo("Compiling and warming up...", err=True)
    warm_up_seconds = compile_kernels(plan.settings)

    runs = []
    total = len(plan.cases) * len(plan.seeds)
    with suppress(KeyboardInterrupt):
        for run in run_plan(plan, workers):
            runs.append(run)
            typer.echo(f"[{len(runs):{len(str(total))}}/{total}] {run_line(plan, run)}", err=True)

    report = plan.report(runs) | {"warm_up_seconds": warm_up_seconds, "interrupted": len(runs) < total}
    typer.echo(json.dumps(_finite(report), indent=2) if as_json else summary(report))
    if report["interrupted"]:
        raise typer.Exit(ExitCode.INTERRUPTED)


def _list_suites(as_json: bool) -> None:
    from eqscout.benchmarks.suites import SUITES

    listing = {name: suite.description for name, suite in SUITES.items()}
    lines = (f"{name:{max(map(len, listing))}}  {description}" for name, description in listing.items())
    typer.echo(json.dumps(listing, indent=2) if as_json else "\n".join(lines))


def _seeds(text: str) -> list[int]:
    try:
        return [int(seed) for seed in text.split(",")]
    except ValueError:
        raise InputError(f"--seeds takes whole numbers, such as 0,1,2, not {text!r}.") from None


def _finite(value: Any) -> Any:
    """JSON has no infinity, so such a figure becomes null."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
