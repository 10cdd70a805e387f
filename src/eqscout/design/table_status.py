"""The status of a formula for a table. No point can be asked for, so spare rows stand in for the checks."""

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.agreement import agrees
from eqscout.design.appraisal import Appraisal
from eqscout.design.repeats import Scatter
from eqscout.design.switches import DENSE_PROBES, PROBES, beyond_cliffs, lines_between, unfixed_points
from eqscout.design.verdict import Verdict, counted, fault_in_residuals, on_the_form, unlocated_switch
from eqscout.search.noise import root_mean_square
from eqscout.search.patterns import nearest_others, ranks

_SPARE_ROWS = 30
_ROWS_FOR_EACH_PART = 10
_MOST_LEVERAGE = 0.9
_MOST_LOSS = 1.15
_NEIGHBOURS = 6
_SCOPE = "That holds for the region that the rows cover."


def judge_table(appraisal: Appraisal) -> Verdict:
    problem, formula, suspects = appraisal.problem, appraisal.formula, appraisal.outcome.suspects
    matches = bool(agrees(formula.predict(problem.table), problem.target).all())
    fault = None if matches else fault_in_residuals(appraisal)
    if fault:
        return Verdict(False, f"The formula does not match every row. {fault}")
    if suspects:
        return Verdict(
            False,
            f"The formula fits all but {counted(len(suspects), 'suspect row')}, left out of the fit. "
            "Correct or remove what is a mistake, and measure the rest again: it may be real.",
        )
    check = appraisal.noise_check
    if not matches and check.scatter is not Scatter.EXPLAINED:
        return Verdict(
            False,
            "The formula does not match every row. What it leaves over shows no pattern, but the table does "
            "not show that it is noise. Give error bars, or repeat the settings of at least four rows.",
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
    if len(switches := _unlocated_switches(appraisal, matches)):
        return unlocated_switch(fits, problem.names, switches)
    if matches:
        return Verdict(True, f"{fits}, with far more rows than it takes to fit it. {_SCOPE}")
    return Verdict(
        True,
        f"Each row is predicted from the others to within the noise shown by {check.source}, and what is "
        f"left over shows no pattern. {_SCOPE} {on_the_form(appraisal)}",
    )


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

    if matches:
        return unfixed_points(appraisal.formula, problem, lambda: between_neighbours(DENSE_PROBES)[1])
    lines = lines_between(*between_neighbours(PROBES))
    return beyond_cliffs(appraisal.formula, problem.names, lines, appraisal.estimate.noise.at)
