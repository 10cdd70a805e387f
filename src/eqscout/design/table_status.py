"""The status of a formula for a table. No point can be asked for, so spare rows stand in for the checks."""

import numpy as np
from scipy import special

from eqscout.arrays import Floats
from eqscout.design.agreement import agrees
from eqscout.design.appraisal import Appraisal
from eqscout.design.repeats import Scatter
from eqscout.design.switches import DENSE_PROBES, PROBES, beyond_cliffs, lines_between, unfixed_points
from eqscout.design.verdict import (
    Verdict,
    counted,
    far_off,
    fault_in_residuals,
    on_the_form,
    unlocated_switch,
)
from eqscout.search.noise import root_mean_square
from eqscout.search.patterns import nearest_others, ranks
from eqscout.search.problem import FITTED_ROWS

_SPARE_ROWS = 30
_ROWS_FOR_EACH_PART = 10
_MOST_LEVERAGE = 0.9
_MOST_LOSS = 1.15
_FAR_BY_CHANCE = 1e-3
_NEIGHBOURS = 6
_SCOPE = "That holds for the region that the rows cover."


def judge_table(appraisal: Appraisal) -> Verdict:
    problem, formula, suspects = appraisal.problem, appraisal.formula, appraisal.outcome.suspects
    matches = bool(agrees(formula.predict(problem.table), problem.target).all())
    fault = None if matches else _far_row(appraisal) or fault_in_residuals(appraisal)
    if fault:
        return Verdict(False, f"The formula does not match every row. {fault}")
    if suspects:
        return Verdict(
            False,
            f"The formula fits all but {counted(len(suspects), 'suspect row')}, left out of the fit. "
            "Correct or remove what is a mistake, and measure the rest again: it may be real.",
        )
    check = appraisal.noise_check
    if not matches and not (check.scatter is Scatter.EXPLAINED and check.is_direct):
        return Verdict(
            False,
            "The formula does not match every row. What it leaves over shows no pattern, but the table does "
            "not show that it is noise. Give error bars, or repeat the settings of ten rows or so.",
        )
    fits = f"The formula matches every row to {'rounding error' if matches else 'within the noise'}"
    rows = len(np.unique(appraisal.tangent.problem.inputs, axis=0))
    needed = _SPARE_ROWS + _ROWS_FOR_EACH_PART * len(problem.names) + 2 * len(appraisal.estimate.constants)
    if rows < needed:
        return Verdict(
            False,
            f"{fits}, but {counted(rows, 'distinct row')} cannot rule out other behaviour between them. "
            f"It takes {needed} to confirm it, or a few chosen measurements with discover.",
        )
    residuals = appraisal.residuals
    loss = (
        1.0
        if matches
        else root_mean_square(residuals.gaps / (1 - residuals.leverage + 1e-9)) / residuals.scale
    )
    if loss > _MOST_LOSS or (not matches and residuals.leverage.max() > _MOST_LEVERAGE):
        return Verdict(
            False, f"{fits}, but some rows are not predicted by the others. Add rows near the ends."
        )
    holes = appraisal.estimate.region.holes
    for name, (start, end) in zip(problem.names, holes.T if holes is not None else (), strict=False):
        if start < end and name in formula.variables:
            stretch = f"{name} between about {start:.3g} and {end:.3g}"
            return Verdict(False, f"{fits}, but no row has {stretch}. Add some, if that can be measured.")
    if len(switches := _unlocated_switches(appraisal, matches)):
        return unlocated_switch(fits, problem.names, switches)
    if matches:
        return Verdict(True, f"{fits}, with far more rows than it takes to fit it. {_SCOPE}")
    return Verdict(
        True,
        f"Each row is predicted from the others to within the noise shown by {check.source}, and what is "
        f"left over shows no pattern. {_SCOPE} {on_the_form(appraisal)}",
    )


def _far_row(appraisal: Appraisal) -> str | None:
    """The tests for patterns see only a sample of a very long table, which may miss a narrow feature."""
    problem = appraisal.problem
    if problem.rows <= FITTED_ROWS:
        return None
    predicted, bars = appraisal.formula.predict(problem.table), problem.error_bars
    with np.errstate(all="ignore"):
        gaps = (problem.target - predicted) / (appraisal.noise.at(predicted) if bars is None else bars)
        sizes = np.nan_to_num(np.abs(gaps * problem.emphasis), nan=np.inf)
    reach = -special.ndtri(_FAR_BY_CHANCE / problem.rows) * max(appraisal.residuals.scale, 1.0)
    return far_off(problem, int(sizes.argmax())) if sizes.max() > reach else None


def _unlocated_switches(appraisal: Appraisal, matches: bool) -> Floats:
    """Probes lie between neighbouring rows, since a table has no box."""
    problem, rng = appraisal.tangent.problem, np.random.default_rng(0)

    def between_neighbours(count: int) -> tuple[Floats, Floats]:
        settings = np.unique(problem.inputs, axis=0)
        rows = rng.integers(len(settings), size=count)
        near = nearest_others(ranks(settings), rows, _NEIGHBOURS)
        starts, ends = settings[rows], settings[near[np.arange(count), rng.integers(_NEIGHBOURS, size=count)]]
        # A column of a few levels has no values between them.
        is_dense = [len(np.unique(column)) > _NEIGHBOURS for column in settings.T]
        return starts, starts + (ends - starts) * rng.random((count, 1)) / 2 * is_dense

    formula = appraisal.formula
    if matches and len(
        points := unfixed_points(formula, problem, lambda: between_neighbours(DENSE_PROBES)[1])
    ):
        return points
    lines = lines_between(*between_neighbours(PROBES))
    return beyond_cliffs(formula, problem.names, lines, None if matches else appraisal.estimate.noise)
