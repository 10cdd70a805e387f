"""Race the formulas that a sample could not tell apart on ever more rows, and fit the winner on all."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from eqscout.formula import Formula
from eqscout.search.all_rows import AllRows, Fit, with_values
from eqscout.search.description import Structure, description_bits
from eqscout.search.noise import table_error
from eqscout.search.outcome import Entry
from eqscout.search.patterns import misfit_share
from eqscout.search.problem import TIDIED_ROWS, Focus, Problem, spaced_rows
from eqscout.search.residuals import Tangent
from eqscout.search.rounding import rounded_values
from eqscout.search.scatter import deviations_of, learn_noise

_GROWTH = 8
_KEPT = (3, 2, 1)
"""After each heat, by each of two measures."""
_OUT_OF_REACH = 30.0  # bits
_MOST_FOR_ROUNDING = 10.0  # of chi-square


class Runner(NamedTuple):
    entry: Entry
    structure: Structure
    error: float
    """As in `Candidate`."""
    handicap: float
    """Its bits for poles, units and the like, which no number of rows changes."""


def raced(runners: Sequence[Runner], problem: Problem, hurry: Callable[[], bool]) -> list[Entry]:
    """The entries in their new order, with bits that say how far each was behind when it left the race.

    The first runner is the favourite. Only the winner takes its constants from all the rows.
    """
    favourite = runners[0]
    table, misfit = _weighed(favourite.entry.formula, problem)
    if table is None:
        return [runner.entry for runner in runners]
    formulas = {place: runner.entry.formula for place, runner in enumerate(runners)}
    behind: dict[int, float] = {}

    def bits(place: int, ratio: float, rows: int) -> float:
        # Misfit is not independent from row to row, so more rows of it are no more evidence.
        rows = rows if Focus(misfit).is_noisy else min(rows, TIDIED_ROWS)
        runner, error = runners[place], max(favourite.error * math.sqrt(ratio), 1e-300)
        return runner.handicap + description_bits(runner.structure, error, rows, noisy=True, misfit=misfit)

    count, kept = problem.fitted_rows, iter(_KEPT)
    while True:
        is_final = 2 * count > problem.rows or len(formulas) == 1 or hurry()
        heat = table if is_final else table.take(spaced_rows(problem.rows, count, problem.focus.rare))
        fits: dict[int, Fit] = {}
        for place, formula in formulas.items():
            if not (fits and hurry()):
                fits[place] = heat.fitted(formula, hurry)
        unit = min(fit.loss for fit in fits.values()) or 1.0
        now, later = (
            {place: bits(place, min(fit.loss / unit, 1e100), rows) for place, fit in fits.items()}
            for rows in (heat.problem.rows, problem.rows)
        )
        order = sorted(now, key=now.__getitem__)
        behind |= {place: now[place] - now[order[0]] for place in order}
        if is_final:
            break
        most = next(kept, 1)
        promising = sorted(later, key=later.__getitem__)[:most]
        formulas = {
            place: fits[place].formula
            for place in [*order[:most], *promising]
            if min(behind[place], later[place] - later[order[0]]) < _OUT_OF_REACH
        }
        count *= _GROWTH
    least = min(runner.entry.bits for runner in runners)
    entries = [
        replace(
            runner.entry,
            bits=least + behind.get(place, runner.entry.bits - least),
            distinct=runner.entry.distinct or runner is favourite,
        )
        for place, runner in enumerate(runners)
    ]
    winner = _settled(replace(entries.pop(order[0]), distinct=False), fits[order[0]], table)
    return [winner, *sorted(entries, key=lambda entry: entry.bits)]


def on_all_rows(entry: Entry, problem: Problem) -> Entry:
    """With its constants fitted on every row."""
    table = None if entry.exact else _weighed(entry.formula, problem)[0]
    return entry if table is None else _settled(entry, table.fitted(entry.formula), table)


def _weighed(leader: Formula, problem: Problem) -> tuple[AllRows | None, float]:
    """The rows under the noise that the leader leaves, if any, and the share of it that is misfit."""
    tangent = Tangent.of(leader, problem.sample(problem.fitted_rows))
    noise, residuals = learn_noise(tangent)
    if noise.kind == "none":
        return None, 0.0
    deviations = deviations_of(leader.predict(problem.table), problem.error_bars, noise, residuals)
    return AllRows.of(problem, deviations), misfit_share(tangent, residuals, leader.variables)


def _settled(entry: Entry, fit: Fit, table: AllRows) -> Entry:
    problem, formula = table.problem, fit.formula
    if fit.triangle.size:
        short = with_values(formula, rounded_values(formula, fit.triangle))
        # Constants that make up for each other along a curve do so only roughly along its tangent.
        formula = (
            short if table.loss(short) <= fit.loss * (1 + _MOST_FOR_ROUNDING / problem.rows) else formula
        )
    error = table_error(formula.predict(problem.table), problem)
    return replace(entry, formula=formula, size=formula.size, error=error)
