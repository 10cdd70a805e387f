"""`eqscout bench`: run a benchmark suite."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from eqscout.cli.options import Cluster, Json, Operators, operator_names
from eqscout.cli.output import ExitCode, printable
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.benchmarks.plan import Plan

Value = TypeVar("Value")
RESULTS_FOLDER = Path("bench-results")
MOST_SEEDS = 1000


def _list_option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def bench(
    suite: Annotated[
        str | None,
        typer.Argument(help="A suite, or a table of your own problems. Leave it out to list the suites."),
    ] = None,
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
    generations: Annotated[str | None, _list_option("N,N", "The generations of a GEP run.")] = None,
    selection: Annotated[str | None, _list_option("own,rank,roulette", "How GEP selects survivors.")] = None,
    operators: Operators = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="0,1,2|0-9", help="Run each problem with each seed.")
    ] = None,
    only: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="Run only these problems.")] = None,
    part: Annotated[str, typer.Option(metavar="open|held-out|all", help="The part to run.")] = "all",
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Runs side by side.", show_default="every core")
    ] = None,
    cluster: Cluster = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where results are saved.", show_default="bench-results/SUITE"),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Run again what has been saved.")] = False,
    data: Annotated[Path | None, typer.Option(metavar="FOLDER", help="The measured suite's tables.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet with your problems.")] = None,
    reveal: Annotated[bool, typer.Option("--reveal", help="Show held-out problems one by one.")] = False,
    as_json: Json = False,
) -> None:
    """Run a benchmark suite, and judge the formulas that it finds.

    List several values of a setting, as in --engine auto,stackgp, to compare them. Each run is saved as it
    ends, and the same command resumes.
    """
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
        generations=_listed("--generations", generations, int),
        selection=_listed("--selection", selection, str),
        operators=None if operators is None else [tuple(operator_names(operators) or ())],
        sheet=sheet,
        seeds=None if seeds is None else _seeds(seeds),
        only=_listed("--only", only, str),
        part=part,
        reveal=reveal,
    )
    report = _run(plan, out or RESULTS_FOLDER / plan.name, workers, cluster, fresh)
    typer.echo(strict_json(report, indent=2) if as_json else "\n".join(map(printable, summary(report))))
    if report["interrupted"]:
        raise typer.Exit(ExitCode.INTERRUPTED)


def _run(plan: "Plan", folder: Path, workers: int | None, address: str | None, fresh: bool) -> dict[str, Any]:
    from eqscout.benchmarks.journal import Journal
    from eqscout.benchmarks.reports.display import run_line
    from eqscout.benchmarks.reports.files import write_report
    from eqscout.benchmarks.runner import compile_kernels, run_jobs, run_jobs_on
    from eqscout.search.crew import usable_cores
    from eqscout.search.hosts import cluster

    connected = cluster.Cluster.of(address)
    journal = Journal(folder, plan)
    runs = [] if fresh else journal.saved()
    total, done = len(plan.jobs), {run.job for run in runs}
    typer.echo(f"{len(done)} of {total} runs are saved in {journal.path}.", err=True)
    warm_up_seconds = 0.0
    if jobs := [job for job in plan.jobs if job not in done]:
        with suppress(KeyboardInterrupt):
            typer.echo("Compiling and warming up...", err=True)
            if connected:
                ending = run_jobs_on(connected, jobs, workers)
            else:
                warm_up_seconds, ending = compile_kernels(jobs), run_jobs(jobs, workers or usable_cores())
            for run in ending:
                journal.save(run)
                runs.append(run)
                typer.echo(
                    f"[{len(runs):{len(str(total))}}/{total}] {printable(run_line(plan, run))}", err=True
                )
    report = plan.report(runs) | {"warm_up_seconds": warm_up_seconds, "interrupted": len(runs) < total}
    return write_report(folder, plan, runs, report)


def _list_suites(as_json: bool) -> None:
    from eqscout.benchmarks.suites import SUITES

    listing = {name: suite.description for name, suite in SUITES.items()}
    lines = (f"{name:{max(map(len, listing))}}  {description}" for name, description in listing.items())
    typer.echo(json.dumps(listing, indent=2) if as_json else "\n".join(lines))


def _seeds(text: str) -> list[int]:
    spans = [re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", item.strip()) for item in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges) or sum(map(len, ranges)) > MOST_SEEDS:
        raise InputError(
            f"--seeds takes up to {MOST_SEEDS:,} whole numbers, as in 0,1,2 or 0-9, not {text!r}."
        )
    return [seed for seeds in ranges for seed in seeds]


def _listed(option: str, text: str | None, convert: Callable[[str], Value]) -> list[Value] | None:
    try:
        return None if text is None else [convert(item.strip()) for item in text.split(",")]
    except ValueError:
        wanted = "whole numbers, such as 3,4" if convert is int else "numbers, such as 0.01,0.1"
        raise InputError(f"{option} takes {wanted}, not {text!r}.") from None
