"""From an engine's pool to tidy formulas, ranked by description length."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from eqscout.formula import Formula
from eqscout.formula.algebra import Sum, constant
from eqscout.formula.presentation import present, reading_effort
from eqscout.search.columns import Columns
from eqscout.search.description import expressible
from eqscout.search.editor import Editor
from eqscout.search.fitter import Candidate, Fitter
from eqscout.search.noise import noise_shapes, root_mean_square
from eqscout.search.outcome import Entry
from eqscout.search.pool import Pool
from eqscout.search.problem import Problem
from eqscout.search.rounding import with_rounded_constants
from eqscout.search.tidy import Tidier
from eqscout.search.translation import Freedom

FITTED_ROWS = 20_000
"""Constants are fitted on at most this many rows."""
_TIDIED_ROWS = 2048
_CONSIDERED = 60
_RIVALS = 6
_FRONT = 10
_FORMS = 8


class _Finalist(NamedTuple):
    candidate: Candidate
    shape: int
    """Which shape of noise suits it best."""


def rank_formulas(pool: Pool, problem: Problem, hurry: Callable[[], bool]) -> list[Entry]:
    """The best formulas and a front of shorter ones, the shortest description first.

    Once `hurry` is true, only what it takes to have an answer is done.
    """
    fitted_on = problem.sample(FITTED_ROWS)
    tidied_on = fitted_on.sample(_TIDIED_ROWS)
    shapes = noise_shapes(fitted_on.target)
    fitters = [Fitter(tidied_on, pool.columns, shape.for_target(tidied_on.target)) for shape in shapes]
    tidiers = [Tidier(Editor(fitter), expressible(problem.operators)) for fitter in fitters]
    final = (
        fitters if tidied_on is fitted_on else [Fitter(fitted_on, pool.columns, shape) for shape in shapes]
    )

    settled = _settle(pool, fitters, hurry)
    tidy: list[_Finalist] = []
    for place, (candidate, shape) in enumerate(_shortlist(settled)):
        if tidy and hurry():
            break
        detours = 0 if place > 1 else 12 if candidate.exact else 3
        forms = tidiers[shape].tidy(candidate, detours, hurry)
        tidy.append(_Finalist(_most_readable(forms[:_FORMS], pool.columns, problem), shape))
    entries: dict[str, Entry] = {}
    for candidate, shape in _shortlist(tidy):
        if entries and hurry():
            break
        entry = _entry(candidate, final[shape], problem)
        if entry.error < np.inf:
            entries.setdefault(str(entry.formula), entry)
    return list(entries.values())


def _settle(pool: Pool, fitters: list[Fitter], hurry: Callable[[], bool]) -> list[_Finalist]:
    def best_shape(formula: Sum | None) -> list[_Finalist]:
        found: list[_Finalist] = []
        for shape, fitter in enumerate(fitters):
            if candidate := fitter.settle(formula):
                found.append(_Finalist(candidate, shape))
                if candidate.exact and candidate.error == fitter.noise.rounding:
                    break
        return sorted(found, key=lambda finalist: finalist.candidate.bits)[:1]

    level = fitters[0].settle(constant(1.0), Freedom.OUTER)
    finalists = best_shape(level.formula if level else ())
    for index in pool.most_promising(_CONSIDERED):
        if len(finalists) > 3 and hurry():
            break
        finalists += best_shape(fitters[0].canonical(pool.programs[index]))
    return finalists


def _shortlist(finalists: list[_Finalist]) -> list[_Finalist]:
    """The shortest descriptions, then an even choice from the front of structure against error."""
    distinct: dict[Hashable, _Finalist] = {}
    for finalist in sorted(finalists, key=lambda finalist: finalist.candidate.bits):
        distinct.setdefault(finalist.candidate.structure.key, finalist)
    ranked = list(distinct.values())
    front: list[_Finalist] = []
    for finalist in sorted(
        ranked, key=lambda f: f.candidate.structure.bits + 6 * f.candidate.structure.constants
    ):
        if not front or finalist.candidate.error < 0.98 * front[-1].candidate.error:
            front.append(finalist)
    chosen = [front[round(at)] for at in np.linspace(0, len(front) - 1, _FRONT)]
    return [finalist for place, finalist in enumerate(ranked) if place < _RIVALS or finalist in chosen]


def _most_readable(forms: list[Candidate], columns: Columns, problem: Problem) -> Candidate:
    """Of several forms of one function, the easiest to read. The function's price is that of the first."""

    def effort(form: Candidate) -> float:
        return reading_effort(present(form.formula, columns.spellings, problem.operators))

    return forms[0]._replace(formula=min(forms, key=effort).formula) if len(forms) > 1 else forms[0]


def _entry(candidate: Candidate, fitter: Fitter, problem: Problem) -> Entry:
    tree = present(candidate.formula, fitter.columns.spellings, problem.operators)
    formula = Formula(with_rounded_constants(tree, fitter))
    predictions = formula.predict(dict(zip(problem.names, problem.inputs.T, strict=True)))
    with np.errstate(all="ignore"):
        error = root_mean_square(predictions - problem.target)
        noise = fitter.noise.for_target(problem.target)
        exact = candidate.exact and noise.is_rounding(noise.error(predictions))
    return Entry(formula, formula.size, error, candidate.bits, exact)


def pareto_front(ranking: list[Entry]) -> tuple[Entry, ...]:
    """By rising size and falling error. The recommended formula is on it, and nothing follows an exact one."""
    best = ranking[0]
    front: list[Entry] = []
    for entry in sorted(ranking, key=lambda entry: (entry.size, entry.error)):
        smaller = entry.size < best.size and entry.error > best.error
        closer = entry.size > best.size and entry.error < best.error and not best.exact
        if entry is best or ((smaller or closer) and (not front or entry.error < front[-1].error)):
            front.append(entry)
    return tuple(front)
