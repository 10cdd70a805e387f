"""From an engine's pool to tidy formulas, ranked by description length."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from eqscout.formula import Formula
from eqscout.formula.algebra import Sum, constant
from eqscout.search.editor import Editor
from eqscout.search.fitter import Candidate, Fitter, likeliest_noise
from eqscout.search.noise import NoiseShape, loss_shapes, table_error
from eqscout.search.outcome import Entry
from eqscout.search.patterns import find_pattern
from eqscout.search.problem import TIDIED_ROWS, Problem
from eqscout.search.race import Runner, raced
from eqscout.search.residuals import Tangent
from eqscout.search.rounding import with_rounded_constants
from eqscout.search.scatter import learn_noise
from eqscout.search.tidy import Tidier
from eqscout.search.translation import Freedom, Layout

_RIVALS = 6
_NOISY_RIVALS = 12
_FRONT = 12
_FORMS = 12
_UNRULY = 4  # formulas past the user's limits, which tidying may bring within them
_GRACE = 0.2
_ROWS_TO_SEE_A_PATTERN = 20
_SAME_FAMILY = 1e-6


def rank_formulas(
    formulas: Sequence[Sum],
    problem: Problem,
    overdue: Callable[[], float],
    whole: Problem | None = None,
    racing_seconds: float = 0.0,
) -> list[Entry]:
    """The best formulas and a front of others, the shortest description first.

    `overdue` gives the seconds past the deadline. From 0 on nothing more is tidied, and soon after that the
    list is cut short. If `problem` is a sample of a long table, the `whole` of that has the last word, which
    takes up to `racing_seconds` more.
    """
    fitted_on = problem.sample(problem.fitted_rows)
    tidied_on = fitted_on.sample(TIDIED_ROWS)
    shapes = loss_shapes(fitted_on)
    fitters = [Fitter(tidied_on, shape.for_rows(tidied_on)) for shape in shapes]
    settled = _settle(formulas, fitters, overdue)
    leaders = [min(filter(_is_allowed, found), key=_bits, default=None) for found in settled]
    chosen = likeliest_noise(fitters, leaders) if overdue() > 0 else _choose_noise(fitters, leaders)
    fitter = fitters[chosen]
    # A spare part would be fitted on all rows to no purpose, so tidying may borrow from the race.
    tidier = Tidier(Editor(fitter), lambda: overdue() > min(racing_seconds, _GRACE))

    def most_readable(forms: list[Candidate]) -> Candidate:
        """Several forms of one function have one price, that of the first."""
        in_time = takewhile(lambda _: overdue() < 0, forms if len(forms) > 1 else ())
        easiest = min(in_time, key=lambda form: problem.rules.effort(form.formula), default=forms[0])
        return forms[0]._replace(formula=easiest.formula)

    shortlist = _shortlist(settled[chosen])
    tidy: list[Candidate] = []
    spellings: set[Hashable] = set()
    for found in shortlist[:2]:
        # The runner-up is often the leader in a form that tidying has just been through.
        if not (found.exact and found.structure.key in spellings):
            forms = tidier.tidy(found, 12 if found.exact else 3)
            spellings.update(form.structure.key for form in forms)
            tidy.append(most_readable(forms[:_FORMS]))
    # The others only lose their dead parts, or the whole front would slide into the best formula.
    tidy += [tidier.tidy(found, 0, keep_error=not found.exact)[0] for found in shortlist[2:]]
    unruly = sorted((found for found in settled[chosen] if not found.allowed), key=_bits)
    tidy += [tidier.tidy(found, 3)[0] for found in unruly[:_UNRULY]]
    if not (ranked := _shortlist(tidy)):
        return []
    final = fitter if tidied_on is fitted_on else Fitter(fitted_on, shapes[chosen])
    # A race learns the noise for itself.
    if not (fitter.noise.is_rounding(ranked[0].error) or (whole and overdue() > 0)):
        final = _with_learned_noise(ranked[0], final)
    if whole and not ranked[0].exact:
        ranked[1:1] = _with_numbers_freed(ranked, fitter)
    runners = _runners(
        ranked, fitter, final, whole or problem, lambda: overdue() > _GRACE + racing_seconds / 3
    )
    if whole and runners and not runners[0].entry.exact:
        return raced(runners, whole, lambda: overdue() > racing_seconds)
    return [runner.entry for runner in runners]


def _with_numbers_freed(ranked: list[Candidate], fitter: Fitter) -> list[Candidate]:
    """The leader again. A number that a sample takes for exact need not be so on all the rows."""
    keys = {found.structure.key for found in ranked}
    freed = filter(None, (fitter.settle(ranked[0].formula, each) for each in (Freedom.OUTER, Freedom.ALL)))
    return [found for found in freed if found.allowed and found.structure.key not in keys]


def _runners(
    ranked: list[Candidate], fitter: Fitter, final: Fitter, table: Problem, hurry: Callable[[], bool]
) -> list[Runner]:
    """Those that have a value on every row, each once, with the constants that `final` gives them."""
    is_distinct, noise = _distinctness(ranked[0], fitter), final.noise.for_rows(table)
    runners: dict[str, Runner] = {}
    for found in takewhile(lambda _: not (runners and hurry()), ranked):
        entry = _entry(found, final, table, noise, bool(runners) and is_distinct(found))
        if entry.error < np.inf:
            plain_bits = fitter.noisy_bits(found.structure, fitter.noise.credited(found.error))
            handicap = found.unit_bits if found.exact else found.bits - plain_bits
            runners.setdefault(str(entry.formula), Runner(entry, found.structure, found.error, handicap))
    return list(runners.values())


def _bits(candidate: Candidate) -> float:
    return candidate.bits


def _is_allowed(candidate: Candidate) -> bool:
    return candidate.allowed


def _presented(candidate: Candidate, problem: Problem) -> Formula:
    return Formula(problem.rules.written(candidate.formula))


def _settle(
    formulas: Sequence[Sum], fitters: list[Fitter], overdue: Callable[[], float]
) -> list[list[Candidate]]:
    """The formulas, and a bare constant, fitted under each shape of noise."""
    rules = fitters[0].problem.rules
    # The canonical form of x**y is exp(y*log(x)).
    also = frozenset({"exp", "log"} if "pow" in rules.operators else ())
    level = fitters[0].settle(constant(1.0), Freedom.OUTER)
    settled: list[list[Candidate]] = [[] for _ in fitters]
    for place, formula in enumerate(dict.fromkeys([level.formula if level else (), *formulas])):
        if place > 8 and overdue() > 0:
            break
        for fitter, found in zip(fitters, settled, strict=True):
            if (candidate := fitter.settle(formula)) and rules.admits(
                candidate.formula, candidate.structure, also
            ):
                found.append(candidate)
    return settled


def _choose_noise(fitters: list[Fitter], leaders: list[Candidate | None]) -> int:
    """A shape's handicap guards against misfit, and is waived if its residuals look like noise."""
    cautious, problem = likeliest_noise(fitters, leaders), fitters[0].problem
    bold = int(np.argmin([leader.bits if leader else np.inf for leader in leaders]))
    leader = leaders[bold]
    if bold == cautious or leader is None or problem.rows < _ROWS_TO_SEE_A_PATTERN:
        return cautious
    tangent = Tangent.of(_presented(leader, problem), problem)
    if not np.isfinite(tangent.predicted).all():
        return cautious
    return (
        cautious
        if find_pattern(tangent, tangent.weighed(problem.emphasis / fitters[bold].noise.weights))
        else bold
    )


def _with_learned_noise(leader: Candidate, fitter: Fitter) -> Fitter:
    """Weights from what the leader predicts. Those from measured values favour rows that came out low."""
    problem = fitter.problem
    tangent = Tangent.of(_presented(leader, problem), problem)
    if problem.knowledge.loss or problem.error_bars is not None or not np.isfinite(tangent.predicted).all():
        return fitter
    deviations = learn_noise(tangent)[1].deviations
    return Fitter(problem, replace(fitter.noise, knee=np.inf, deviations=deviations))


def _distinctness(leader: Candidate, fitter: Fitter) -> Callable[[Candidate], bool]:
    """Tells a rival from the leader itself with a spare part, or with a number fitted instead of exact."""
    if leader.exact or fitter.settle(leader.formula) is None:
        return lambda candidate: True
    mimic = Fitter(replace(fitter.problem, target=fitter.predictions.copy()), fitter.noise)

    def is_distinct(candidate: Candidate) -> bool:
        if candidate.structure.constants + 2 > fitter.distinct_rows:
            return True
        error = mimic.fit(Layout.of(candidate.formula, Freedom.ALL).instructions)
        return error > _SAME_FAMILY * leader.error

    return is_distinct


def _shortlist(candidates: list[Candidate]) -> list[Candidate]:
    """The shortest descriptions, and an even choice from the front of structure against error."""
    distinct: dict[Hashable, Candidate] = {}
    for candidate in sorted(filter(_is_allowed, candidates), key=_bits):
        distinct.setdefault(candidate.structure.key, candidate)
    front: list[Candidate] = []
    for candidate in sorted(distinct.values(), key=lambda found: found.structure.length):
        if not front or candidate.error < 0.98 * front[-1].error:
            front.append(candidate)
    chosen = [front[round(at)] for at in np.linspace(0, len(front) - 1, _FRONT)] if front else []
    rivals = _RIVALS if any(found.exact for found in candidates) else _NOISY_RIVALS
    return [found for place, found in enumerate(distinct.values()) if place < rivals or found in chosen]


def _entry(
    candidate: Candidate, fitter: Fitter, problem: Problem, noise: NoiseShape, distinct: bool
) -> Entry:
    formula = Formula(with_rounded_constants(_presented(candidate, problem).root, fitter))
    predictions = formula.predict(problem.table)
    with np.errstate(all="ignore"):
        exact = candidate.exact and noise.is_rounding(noise.error(predictions))
    return Entry(formula, formula.size, table_error(predictions, problem), candidate.bits, exact, distinct)
