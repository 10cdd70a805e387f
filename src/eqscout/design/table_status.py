"""The status of a formula for a table. No point can be asked for, so spare rows stand in for the checks."""

from dataclasses import replace

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.agreement import agrees
from eqscout.design.appraisal import Appraisal
from eqscout.design.repeats import Scatter
from eqscout.design.switches import lines_between, switches_between
from eqscout.design.verdict import (
    Verdict,
    counted,
    far_off,
    fault_in_residuals,
    on_the_form,
    unlocated_switch,
)
from eqscout.formula.prediction import blocks
from eqscout.search.noise import root_mean_square
from eqscout.search.patterns import nearest_others, ranks
from eqscout.search.rare_rows import Misses, far_reach

_SPARE_ROWS = 30
_ROWS_FOR_EACH_PART = 10
_MOST_LEVERAGE = 0.9
_MOST_LOSS = 1.15
_NEIGHBOURS = 6
_SCOPE = "That holds for the region that the rows cover."


def judge_table(appraisal: Appraisal, table_rows: int) -> Verdict:
    """A row that there was no time for may show what the others do not."""
    verdict, used = _on_the_rows_used(appraisal), appraisal.problem.rows + len(appraisal.outcome.suspects)
    if (patch := appraisal.outcome.patch) and str(patch) not in verdict.reason:
        note = f"The search saw {patch} depart together from the rest, and gave them special attention."
        verdict = replace(verdict, reason=f"{verdict.reason} {note}")
    if used == table_rows:
        return verdict
    lacking = f"The time limit allowed for only {used:,} of the {table_rows:,} rows, spread over the table."
    return Verdict(False, f"{lacking} On those: {verdict.reason}")


def _on_the_rows_used(appraisal: Appraisal) -> Verdict:
    problem, formula, suspects = appraisal.problem, appraisal.formula, appraisal.outcome.suspects
    typical = appraisal.tangent.problem.target
    matches = all(
        agrees(formula.predict(block), problem.target[span], typical).all()
        for span, block in blocks(problem.table, problem.rows)
    )
    # Rare rows are far more common in the sample than in the table, so they are spoken of first.
    tests = (_fault_in_few_rows, fault_in_residuals)[:: 1 if appraisal.outcome.rare else -1]
    if not matches and (fault := next(filter(None, (test(appraisal) for test in tests)), None)):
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
    settings = np.unique(appraisal.tangent.problem.inputs, axis=0)
    rows = len(settings)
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
    if len(switches := _unlocated_switches(appraisal, settings, matches)):
        return unlocated_switch(fits, problem.names, switches)
    if matches:
        return Verdict(True, f"{fits}, with far more rows than it takes to fit it. {_SCOPE}")
    return Verdict(
        True,
        f"Each row is predicted from the others to within the noise shown by {check.source}, and what is "
        f"left over shows no pattern. {_SCOPE} {on_the_form(appraisal)}",
    )


def _fault_in_few_rows(appraisal: Appraisal) -> str | None:
    """The tests for patterns see only a sample of a long table, and may miss a narrow feature in that."""
    problem = appraisal.problem
    if not (problem.is_long or appraisal.outcome.rare):
        return None
    misses = Misses.of(appraisal.formula, problem)
    if patch := misses.patch():
        return (
            f"It is too {'low' if patch.is_above else 'high'} for {patch} together, which neither noise nor "
            "outliers would explain. Fit them apart, give a guess, or allow step or max as operators."
        )
    sizes = np.abs(misses.gaps)
    return far_off(problem, int(sizes.argmax())) if sizes.max() > far_reach(problem) else None


def _unlocated_switches(appraisal: Appraisal, settings: Floats, matches: bool) -> Floats:
    """Probes lie between neighbouring `settings`, since a table has no box."""
    rng, places = np.random.default_rng(0), ranks(settings)
    # A column of a few levels has no values between them.
    is_dense = [len(np.unique(column)) > _NEIGHBOURS for column in settings.T]

    def between_neighbours(count: int) -> tuple[Floats, Floats]:
        rows = rng.integers(len(settings), size=count)
        near = nearest_others(places, rows, _NEIGHBOURS)
        starts, ends = settings[rows], settings[near[np.arange(count), rng.integers(_NEIGHBOURS, size=count)]]
        return starts, starts + (ends - starts) * rng.random((count, 1)) / 2 * is_dense

    return switches_between(
        appraisal.formula,
        appraisal.tangent.problem,
        None if matches else appraisal.estimate.noise,
        lambda count: between_neighbours(count)[1],
        lambda count: lines_between(*between_neighbours(count)),
    )
