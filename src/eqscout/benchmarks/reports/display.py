"""Runs and reports as plain text."""

from collections.abc import Mapping
from typing import Any

from eqscout.benchmarks.plan import Plan
from eqscout.benchmarks.records import Run

_UNSHOWN = {
    "size_limit",
    "pyoperon_size",
    "rounds",
    "core_seconds",
    "reason",
    "wait_seconds",
    "settled_agrees",
}


def run_line(plan: Plan, run: Run) -> str:
    if not plan.shows(run.case):
        return "a held-out problem"
    figures = run.score.figures
    width = max(len(case.name) for case in plan.cases if plan.shows(case))
    arm = [plan.label(run.settings)] if len(plan.arms) > 1 else []
    cells = [run.case.name.ljust(width), *arm, f"seed {run.seed}", run.score.verdict.ljust(9)]
    for name, value in figures.items():
        if name in _UNSHOWN or value is None or value is False:
            continue
        if name == "seconds":
            cells.append(f"{value:5.1f} s")
        elif name == "size":
            cells.append(f"size {value}/{figures['size_limit']:g}")
        elif value is True:
            cells.append(_label(name).upper())
        else:
            cells.append(value if isinstance(value, str) else f"{_label(name)} {_text(value)}")
    return "  ".join(cells)


def summary(report: Mapping[str, Any]) -> str:
    """The settings, a table with a column for each part of the suite, and the costs."""
    settings = {**report["settings"], "seeds": report["seeds"]}
    totals = report["totals"]
    names = dict.fromkeys(name for part in totals.values() for name in part)
    rows = [["", *totals]] + [
        [_label(name), *(_text(part.get(name)) for part in totals.values())] for name in names
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{report['suite']}: " + ", ".join(f"{_label(k)} {_text(v)}" for k, v in settings.items())]
    lines += ["   ".join([label.ljust(widths[0]), *map(str.rjust, row, widths[1:])]) for label, *row in rows]
    if len(report["seeds"]) > 1:
        lines.append("Counts and sums are means over the seeds.")
    if report["interrupted"]:
        lines.append("Interrupted: these are the totals of the runs that had ended.")
    if report["peak_megabytes"] is not None:
        lines.append(f"Peak memory of a worker: {report['peak_megabytes']:.0f} MB.")
    lines.append(f"Compiling and warming up, not counted above: {report['warm_up_seconds']:.1f} s.")
    return "\n".join(lines)


def _label(name: str) -> str:
    return name.replace("_", " ")


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if isinstance(value, int | float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return "-" if value is None else str(value)
