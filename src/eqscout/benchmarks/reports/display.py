"""Runs and reports as plain text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eqscout.benchmarks.plan import Plan
from eqscout.benchmarks.records import Run
from eqscout.benchmarks.reports.results import Table

_UNSHOWN = {
    "size_limit",
    "pyoperon_size",
    "rounds",
    "core_seconds",
    "reason",
    "wait_seconds",
    "settled_agrees",
}
_LONGEST_FORMULA = 120


def run_line(plan: Plan, run: Run) -> str:
    if not plan.shows(run.case):
        return "a held-out problem"
    figures = run.score.figures
    width = max(len(case.name) for case in plan.cases if plan.shows(case))
    arm = [plan.label(run.settings)] if len(plan.arms) > 1 else []
    cells = [run.case.name.ljust(width), *arm, f"seed {run.seed}", run.score.verdict.ljust(9)]
    for name, value in figures.items():
        if name in _UNSHOWN or value is None or value is False or isinstance(value, list):
            continue
        if name == "false_suspects" and not value:
            continue
        if name == "formula":
            cells.append(value if len(value) <= _LONGEST_FORMULA else f"{value[:_LONGEST_FORMULA]}...")
        elif name == "seconds":
            cells.append(f"{value:5.1f} s")
        elif name == "size":
            cells.append(f"size {value}/{figures['size_limit']:g}")
        elif value is True:
            cells.append(_label(name).upper())
        else:
            cells.append(value if isinstance(value, str) else f"{_label(name)} {_text(value)}")
    return "  ".join(cells)


def totals_table(report: Mapping[str, Any]) -> Table:
    """A column for each arm, or for each part of the suite."""
    settings = {**report["settings"], "seeds": report["seeds"]}
    title = f"{report['suite']}: " + ", ".join(f"{_label(k)} {_text(v)}" for k, v in settings.items())
    totals = report["totals"]
    names = dict.fromkeys(
        name for part in totals.values() for name, value in part.items() if value is not None
    )
    rows = [[_label(name), *(part.get(name) for part in totals.values())] for name in names]
    return Table("totals", title, ["figure", *totals], rows)


def summary(report: Mapping[str, Any]) -> list[str]:
    """The totals, the costs, a paper's tables, and where the files are."""
    lines = _table_lines(totals_table(report))
    if percents := report.get("published_percent"):
        listing = ", ".join(f"{name} {percent:.0f}%" for name, percent in percents.items())
        lines.append(f"Published for these problems, with other budgets and rules: {listing}.")
    if len(report["seeds"]) > 1:
        lines.append("Counts and sums are means over the seeds.")
    if report["interrupted"]:
        lines.append("Interrupted: these are the totals of the runs that had ended.")
    if report["peak_megabytes"] is not None:
        lines.append(f"Peak memory of a worker: {report['peak_megabytes']:.0f} MB.")
    lines.append(f"Compiling and warming up, not counted above: {report['warm_up_seconds']:.1f} s.")
    for table in report.get("tables", ()):
        lines += ["", *_table_lines(Table(**table))] if table["rows"] else []
    if files := list(map(Path, report.get("files", ()))):
        lines += ["", f"Written to {files[0].parent}: {', '.join(file.name for file in files)}"]
    return lines


def _table_lines(table: Table) -> list[str]:
    rows = [table.header, *([_text(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = ("   ".join([label.ljust(widths[0]), *map(str.rjust, row, widths[1:])]) for label, *row in rows)
    return [table.title, *aligned, *table.notes]


def _label(name: str) -> str:
    return name.replace("_", " ")


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if isinstance(value, int | float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return "-" if value is None else str(value)
