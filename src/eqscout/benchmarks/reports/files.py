"""Which tables and plots a suite has, and the writing of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
from matplotlib.figure import Figure

from eqscout.benchmarks.plan import Plan
from eqscout.benchmarks.records import Run, strict_json
from eqscout.benchmarks.reports import gep_tables, paper_plots, plots, stackgp_tables
from eqscout.benchmarks.reports.display import totals_table
from eqscout.benchmarks.reports.results import Results, Table
from eqscout.errors import InputError
from eqscout.tables import write_sheet

Plot: TypeAlias = Callable[[Figure, Results], None]

_PAPER_TABLES: dict[str, Callable[[Results], list[Table]]] = {
    "sp-gep-table-1": gep_tables.tables,
    "stackgp-tables-2-4-5": stackgp_tables.tables_2_4_5,
    "stackgp-table-3": stackgp_tables.table_3,
}
_PAPER_PLOTS: dict[str, dict[str, Plot]] = {
    "sp-gep-table-1": {"success": paper_plots.gep_success, "diversity": paper_plots.diversity},
    "stackgp-tables-2-4-5": {"errors-by-round": paper_plots.errors_by_round},
    "stackgp-table-3": {
        "trials": paper_plots.trials_of_table_3,
        "errors-by-round": paper_plots.errors_by_round,
    },
}


def write_report(folder: Path, plan: Plan, runs: Sequence[Run], report: Mapping[str, Any]) -> dict[str, Any]:
    """Saves the tables and plots, and returns the report with the published figures and the files added."""
    if not runs:
        return {**report, "published_percent": {}, "tables": [], "files": []}
    results = Results(plan, runs)
    papers = _PAPER_TABLES[plan.name](results) if plan.name in _PAPER_TABLES else []
    tables = {
        folder / f"{table.name}.csv": table for table in (totals_table(report), _runs_table(report), *papers)
    }
    drawn = {folder / f"{name}.png": plot for name, plot in _plots(results).items()}
    full = {
        **report,
        "published_percent": plots.published_percents(results),
        "tables": [vars(table) for table in papers if table.printed],
        "files": list(map(str, (folder / "report.json", *tables, *drawn))),
    }
    try:
        (folder / "report.json").write_text(strict_json(full, indent=2), encoding="utf-8")
        for path, table in tables.items():
            write_sheet(path, table.header, ([_cell(value) for value in row] for row in table.rows))
        for path, plot in drawn.items():
            _draw(path, plot, results)
    except OSError as error:
        raise InputError(f"The runs are saved, but {error.filename!r} is not: {error.strerror}.") from None
    return full


def _plots(results: Results) -> dict[str, Plot]:
    chosen: dict[str, Plot] = {"success": plots.success}
    if any(arm.max_points for arm in results.arms):
        chosen["points-to-find"] = plots.points_to_find
    if any(arm.noise for arm in results.arms):
        chosen["error-over-noise"] = plots.error_over_noise
    return chosen | _PAPER_PLOTS.get(results.plan.name, {})


def _draw(path: Path, plot: Plot, results: Results) -> None:
    with matplotlib.rc_context({"axes.spines.top": False, "axes.spines.right": False}):
        page = Figure(layout="constrained")
        plot(page, results)
        page.savefig(path, dpi=130)


def _runs_table(report: Mapping[str, Any]) -> Table:
    runs = [{"name": run["name"], **run["settings"], **run} for run in report["runs"]]
    names = (
        name for run in runs for name, value in run.items() if not isinstance(value, list | tuple | dict)
    )
    header = list(dict.fromkeys(["name", *names]))
    return Table("runs", "Each run", header, [[run.get(name) for name in header] for run in runs])


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return None if isinstance(value, float) and not math.isfinite(value) else value
