"""From an engine's pool to tidy formulas, ranked by description length."""

from collections.abc import Callable, Hashable

import numpy as np

from eqscout.formula import Formula
from eqscout.formula.algebra import Sum, constant
from eqscout.formula.presentation import present
from eqscout.formula.readability import reading_effort
from eqscout.search.description import expressible
from eqscout.search.editor import Editor
from eqscout.search.fitter import Candidate, Fitter, likeliest_noise
from eqscout.search.noise import noise_shapes, root_mean_square
from eqscout.search.outcome import Entry
from eqscout.search.pool import Pool
from eqscout.search.problem import Problem
from eqscout.search.rounding import with_rounded_constants
from eqscout.search.tidy import Tidier
from eqscout.search.translation import Freedom

FITTED_ROWS = 20_000
"""Constants are fitted on at most this many rows."""
TIDIED_ROWS = 2048
_CONSIDERED = 80
_RIVALS = 6
_FRONT = 12
_FORMS = 12
_GRACE = 0.2


def rank_formulas(pool: Pool, problem: Problem, overdue: Callable[[], float]) -> list[Entry]:
    """The best formulas and a front of others, the shortest description first.

    `overdue` gives the seconds past the deadline. From 0 on nothing more is tidied, and soon after that the
    list is cut short.
    """
    fitted_on = problem.sample(FITTED_ROWS)
    tidied_on = fitted_on.sample(TIDIED_ROWS)
    shapes = noise_shapes(fitted_on.target)
    fitters = [Fitter(tidied_on, pool.columns, shape.for_target(tidied_on.target)) for shape in shapes]
    settled = _settle(pool, fitters, problem.operators, overdue)
    chosen = likeliest_noise(fitters, [min(found, key=_bits, default=None) for found in settled])
    fitter = fitters[chosen]
    tidier = Tidier(Editor(fitter), expressible(problem.operators), lambda: overdue() > 0)

    def most_readable(forms: list[Candidate]) -> Candidate:
        """Several forms of one function have one price, that of the first."""
        trees = {
            form.formula: present(form.formula, pool.columns.spellings, problem.operators) for form in forms
        }
        return forms[0]._replace(formula=min(trees, key=lambda formula: reading_effort(trees[formula])))

    shortlist = _shortlist(settled[chosen])
    tidy = [most_readable(tidier.tidy(found, 12 if found.exact else 3)[:_FORMS]) for found in shortlist[:2]]
    # The others only lose their dead parts, or the whole front would slide into the best formula.
    tidy += [tidier.tidy(found, 0, keep_error=not found.exact)[0] for found in shortlist[2:]]
    final = fitter if tidied_on is fitted_on else Fitter(fitted_on, pool.columns, shapes[chosen])
    entries: dict[str, Entry] = {}
    for candidate in _shortlist(tidy):
        if entries and overdue() > _GRACE:
            break
        entry = _entry(candidate, final, problem)
        if entry.error < np.inf:
            entries.setdefault(str(entry.formula), entry)
    return list(entries.values())


def _bits(candidate: Candidate) -> float:
    return candidate.bits


def _settle(
    pool: Pool, fitters: list[Fitter], operators: tuple[str, ...], overdue: Callable[[], float]
) -> list[list[Candidate]]:
    """The most promising formulas, and a bare constant, fitted under each shape of noise."""
    # The canonical form of x**y is exp(y*log(x)).
    allowed = expressible(operators) | ({"exp", "log"} if "pow" in operators else set())
    level = fitters[0].settle(constant(1.0), Freedom.OUTER)
    formulas: list[Sum | None] = [level.formula if level else ()]
    formulas += [fitters[0].canonical(pool.programs[index]) for index in pool.most_promising(_CONSIDERED)]
    settled: list[list[Candidate]] = [[] for _ in fitters]
    for place, formula in enumerate(dict.fromkeys(formulas)):
        if place > 8 and overdue() > 0:
            break
        for fitter, found in zip(fitters, settled, strict=True):
            if (candidate := fitter.settle(formula)) and candidate.structure.operators <= allowed:
                found.append(candidate)
    return settled


def _shortlist(candidates: list[Candidate]) -> list[Candidate]:
    """The shortest descriptions, and an even choice from the front of structure against error."""
    distinct: dict[Hashable, Candidate] = {}
    for candidate in sorted(candidates, key=_bits):
        distinct.setdefault(candidate.structure.key, candidate)
    front: list[Candidate] = []
    for candidate in sorted(distinct.values(), key=lambda found: found.structure.length):
        if not front or candidate.error < 0.98 * front[-1].error:
            front.append(candidate)
    chosen = [front[round(at)] for at in np.linspace(0, len(front) - 1, _FRONT)] if front else []
    return [found for place, found in enumerate(distinct.values()) if place < _RIVALS or found in chosen]


def _entry(candidate: Candidate, fitter: Fitter, problem: Problem) -> Entry:
    tree = present(candidate.formula, fitter.columns.spellings, problem.operators)
    formula = Formula(with_rounded_constants(tree, fitter))
    predictions = formula.predict(dict(zip(problem.names, problem.inputs.T, strict=True)))
    with np.errstate(all="ignore"):
        error = root_mean_square(predictions - problem.target)
        noise = fitter.noise.for_target(problem.target)
        exact = candidate.exact and noise.is_rounding(noise.error(predictions))
    return Entry(formula, formula.size, error, candidate.bits, exact)
