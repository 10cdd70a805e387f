"""`eqscout bench`: run a benchmark suite."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from eqscout.cli.options import Json
from eqscout.cli.output import ExitCode
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.benchmarks.plan import Plan

Value = TypeVar("Value")
RESULTS_FOLDER = Path("bench-results")


def _list_option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Settings (list several to compare them)")


def bench(
    suite: Annotated[str | None, typer.Argument(help="The suite to run. Leave it out to list them.")] = None,
    engine: Annotated[str | None, _list_option("NAME,NAME", "The engine.")] = None,
    strategy: Annotated[str | None, _list_option("NAME,NAME", "How discover chooses points.")] = None,
    task: Annotated[str | None, _list_option("fit,discover", "Which of the two has to find the law.")] = None,
    noise: Annotated[str | None, _list_option("0,0.01", "The noise, as a share of the signal.")] = None,
    noise_kind: Annotated[
        str | None, _list_option("relative,added", "A share of each value, or of the target's RMS.")
    ] = None,
    max_points: Annotated[str | None, _list_option("N,N", "The most points that discover may take.")] = None,
    rows: Annotated[str | None, _list_option("N,N", "The rows for each fit.")] = None,
    time: Annotated[str | None, _list_option("SECONDS", "The time for each fit.")] = None,
    seeds: Annotated[str, typer.Option(metavar="0,1,2", help="Run each problem with each seed.")] = "0",
    only: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="Run only these problems.")] = None,
    part: Annotated[str, typer.Option(metavar="open|held-out|all", help="The part to run.")] = "all",
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Runs side by side.", show_default="every core")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where results are saved.", show_default="bench-results/SUITE"),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Run again what has been saved.")] = False,
    data: Annotated[Path | None, typer.Option(metavar="FOLDER", help="The measured suite's tables.")] = None,
    reveal: Annotated[bool, typer.Option("--reveal", help="Show held-out problems one by one.")] = False,
    as_json: Json = False,
) -> None:
    """Run a benchmark suite, and judge the formulas that it finds."""
    from eqscout.benchmarks.plan import plan_suite
    from eqscout.benchmarks.records import strict_json
    from eqscout.benchmarks.reports.display import summary

    if suite is None:
        _list_suites(as_json)
        return
    plan = plan_suite(
        suite,
        task=_listed("--task", task, str),
        engine=_listed("--engine", engine, str),
        strategy=_listed("--strategy", strategy, str),
        noise=_listed("--noise", noise, float),
        noise_kind=_listed("--noise-kind", noise_kind, str),
        max_points=_listed("--max-points", max_points, int),
        rows=_listed("--rows", rows, int),
        seconds=_listed("--time", time, float),
        data=data,
        seeds=_listed("--seeds", seeds, int) or (),
        only=_listed("--only", only, str),
        part=part,
        reveal=reveal,
    )
    report = _run(plan, out or RESULTS_FOLDER / plan.name, workers, fresh)
    typer.echo(strict_json(report, indent=2) if as_json else summary(report))
    if report["interrupted"]:
        raise typer.Exit(ExitCode.INTERRUPTED)


def _run(plan: "Plan", folder: Path, workers: int | None, fresh: bool) -> dict[str, Any]:
    from eqscout.benchmarks.journal import Journal
    from eqscout.benchmarks.reports.display import run_line
    from eqscout.benchmarks.runner import compile_kernels, run_jobs
    from eqscout.search.islands import usable_cores

    journal = Journal(folder, plan)
    runs = [] if fresh else journal.saved()
    total, done = len(plan.jobs), {run.job for run in runs}
    typer.echo(f"{len(done)} of {total} runs are saved in {journal.path}.", err=True)
    warm_up_seconds = 0.0
    if jobs := [job for job in plan.jobs if job not in done]:
        with suppress(KeyboardInterrupt):
            typer.echo("Compiling and warming up...", err=True)
            warm_up_seconds = compile_kernels(jobs)
            for run in run_jobs(jobs, workers or usable_cores()):
                journal.save(run)
                runs.append(run)
                typer.echo(f"[{len(runs):{len(str(total))}}/{total}] {run_line(plan, run)}", err=True)
    return plan.report(runs) | {"warm_up_seconds": warm_up_seconds, "interrupted": len(runs) < total}


def _list_suites(as_json: bool) -> None:
    from eqscout.benchmarks.suites import SUITES

    listing = {name: suite.description for name, suite in SUITES.items()}
    lines = (f"{name:{max(map(len, listing))}}  {description}" for name, description in listing.items())
    typer.echo(json.dumps(listing, indent=2) if as_json else "\n".join(lines))


def _listed(option: str, text: str | None, convert: Callable[[str], Value]) -> list[Value] | None:
    try:
        return None if text is None else [convert(item.strip()) for item in text.split(",")]
    except ValueError:
        wanted = "whole numbers, such as 3,4" if convert is int else "numbers, such as 0.01,0.1"
        raise InputError(f"{option} takes {wanted}, not {text!r}.") from None
