"""One round of the loop: from where a campaign stood, and new measurements, to where it stands now."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from eqscout.arrays import Floats
from eqscout.campaign.result import Result, Round
from eqscout.design.appraisal import Appraisal
from eqscout.design.choice import choose_point
from eqscout.design.domain import same_function
from eqscout.design.evidence import Evidence
from eqscout.design.goal import Goal
from eqscout.design.stopping import assess, judge
from eqscout.design.strategies import Strategy
from eqscout.design.surprise import is_surprised, moved_beyond_noise, nearly_predicts
from eqscout.design.verdict import fault_in_residuals
from eqscout.formula import Formula
from eqscout.search.noise import root_mean_square
from eqscout.search.outcome import Entry, Outcome, pareto_front

if TYPE_CHECKING:
    import pandas as pd

Search: TypeAlias = Callable[..., Outcome]
"""`search.searcher.search` on all the measurements, waiting for `state`, `known`, `suspects` and `effort`."""

# Under noise no search ends at an exact hit, so it is spread over the rounds and spent where it may pay.
_EFFORT_IN_DOUBT = 0.15
_EFFORT_TO_LOOK_AGAIN = 0.1
_EFFORT_WITH_MANY = 0.3
_MANY_RESULTS = 40
_NEWS = 1.25
_NEWS_IN_DOUBT = 1.05


@dataclass(frozen=True)
class Standing:
    outcome: Outcome
    fitted: int
    """How many measured points the recommended formula was found from. It has predicted the later ones."""
    measured: int
    """How many measured points the errors in the outcome cover."""
    candidates: int
    history: tuple[Round, ...]
    searched: int = 0
    """How many measured points the engine last saw."""
    looks_noisy: bool = False
    """The last point was predicted closely, but not exactly."""

    @property
    def told(self) -> int:
        return self.history[-1].n_points

    def revised(self, unchanged_rows: int) -> "Standing":
        """After a correction or a withdrawal, which left only the first measured rows as they were."""
        suspects = tuple(row for row in self.outcome.suspects if row < unchanged_rows)
        outcome = replace(self.outcome, suspects=suspects, rare=(), patch=None)
        return replace(self, outcome=outcome, measured=0, searched=0)


def advance(before: Standing | None, evidence: Evidence, search: Search) -> Standing:
    rows = len(evidence.values)
    if before is None:
        found = search(effort=_fullest(rows))
        return _recorded(Standing(found, rows, rows, found.candidates, (), rows), evidence)
    if before.measured == rows:
        return _recorded(before, evidence)
    kept = rescored(before.outcome, evidence)
    now = replace(before, outcome=kept, measured=rows, fitted=min(before.fitted, rows), looks_noisy=False)
    if evidence.without(kept.suspects).matches(kept.best.formula).all():
        return _recorded(_after_a_match(before, now, evidence, search), evidence)
    return _recorded(_after_a_miss(before, now, evidence, search), evidence)


def _after_a_match(before: Standing, now: Standing, evidence: Evidence, search: Search) -> Standing:
    """The formula has predicted every new measurement. Only a shorter one could be better."""
    kept = now.outcome
    trusted, formula = evidence.without(kept.suspects), kept.best.formula
    confirmed_before = (
        before.measured and assess(formula, now.fitted, trusted.first(before.measured)).confirmed
    )
    if not kept.suspects and (confirmed_before or (before.outcome.best.exact and not _is_long(formula))):
        return now
    now = _searched(now, search, _fullest(now.measured), [formula] if kept.suspects else [])
    found = now.outcome
    trusted = evidence.without(found.suspects)
    if found.suspects != kept.suspects:
        return replace(now, fitted=now.measured)
    if found.best.size <= kept.best.size and trusted.matches(found.best.formula).all():
        if same_function(found.best.formula, formula, trusted):
            return replace(now, outcome=rescored(found, evidence))
        if found.best.size < kept.best.size:
            return replace(now, fitted=now.measured)
    with_kept = replace(found, best=kept.best, ranking=(kept.best, *found.ranking))
    return replace(now, outcome=rescored(with_kept, evidence))


def _after_a_miss(before: Standing, now: Standing, evidence: Evidence, search: Search) -> Standing:
    kept, rows = now.outcome, now.measured
    trusted = evidence.without(kept.suspects)
    is_noisy = not before.outcome.best.exact and _appraised(kept, evidence).is_noisy
    if not (is_noisy and before.measured):
        known = [kept.best.formula] if kept.suspects or before.outcome.best.exact else []
        after = _searched(now, search, _fullest(rows), known)
        if after.outcome.interrupted and kept.best.error < after.outcome.best.error:
            return replace(after, outcome=replace(kept, interrupted=True))
        return replace(after, fitted=rows, looks_noisy=nearly_predicts(kept.best.formula, trusted))

    earlier = _appraised(before.outcome, evidence.first(before.measured))
    surprised = is_surprised(earlier.estimate, evidence.without(range(before.measured)))
    known = [entry.formula for entry in kept.ranking]
    in_doubt = surprised or fault_in_residuals(earlier) is not None
    if surprised or rows >= now.searched * (_NEWS_IN_DOUBT if in_doubt else _NEWS):
        now = _searched(now, search, _EFFORT_IN_DOUBT if in_doubt else _EFFORT_TO_LOOK_AGAIN, known)
    else:
        now = _searched(now, search, 0.0, known)
        # Nothing is confirmed without a search that has seen every measurement.
        if judge(_appraised(now.outcome, evidence), now.fitted, evidence).confirmed:
            now = _searched(
                now, search, _EFFORT_TO_LOOK_AGAIN, [entry.formula for entry in now.outcome.ranking]
            )
    if surprised or moved_beyond_noise(kept.best.formula, _appraised(now.outcome, evidence), trusted):
        return replace(now, fitted=rows)
    return now


def _fullest(rows: int) -> float:
    """With many results, one more is little news, and the search is spread over the rounds."""
    return 1.0 if rows <= _MANY_RESULTS else _EFFORT_WITH_MANY


def _searched(now: Standing, search: Search, effort: float, known: list[Formula]) -> Standing:
    before = now.outcome
    found = search(
        state=before.state,
        known=known,
        suspects=before.suspects,
        effort=effort,
        noisy=effort <= _EFFORT_IN_DOUBT,
    )
    if not effort:
        return replace(now, outcome=replace(found, pool=before.pool))
    return replace(now, outcome=found, candidates=now.candidates + found.candidates, searched=now.measured)


def propose(
    strategy: Strategy,
    evidence: Evidence,
    standing: Standing | None,
    rng: np.random.Generator,
    goal: Goal | None = None,
) -> Floats:
    if standing is None:
        return choose_point(strategy, evidence, None, 0, rng)
    return choose_point(
        strategy, evidence, standing.outcome, standing.fitted, rng, standing.looks_noisy, goal
    )


def conclude(
    standing: Standing,
    evidence: Evidence,
    target: str,
    points: "pd.DataFrame",
    interruption: str | None = None,
) -> Result:
    """The result. For a run that was stopped, `interruption` is the reason to give."""
    outcome = rescored(standing.outcome, evidence) if interruption else standing.outcome
    appraisal = _appraised(outcome, evidence)
    verdict = judge(appraisal, standing.fitted, evidence)
    result = Result.of(appraisal, verdict, target, points, standing.history, standing.candidates)
    return replace(result, status="interrupted", reason=interruption) if interruption else result


def rescored(outcome: Outcome, evidence: Evidence) -> Outcome:
    """The same recommendation and its front, with errors over all measurements, the unfitted ones too."""
    trusted = evidence.without(outcome.suspects)

    def rescore(entry: Entry) -> Entry:
        with np.errstate(all="ignore"):
            error = root_mean_square(trusted.predict(entry.formula, trusted.measured) - trusted.values)
        return replace(entry, error=error, exact=bool(trusted.matches(entry.formula).all()))

    best = rescore(outcome.best)
    front = pareto_front(best, map(rescore, outcome.front))
    return replace(outcome, best=best, front=front, ranking=(best, *outcome.ranking[1:]))


def _appraised(outcome: Outcome, evidence: Evidence) -> Appraisal:
    return Appraisal(outcome, outcome.trusted(evidence.problem))


def _recorded(standing: Standing, evidence: Evidence) -> Standing:
    best = standing.outcome.best
    this_round = Round(len(evidence.tried) - len(evidence.pending), best.formula, best.error)
    return replace(standing, history=(*standing.history, this_round))


def _is_long(formula: Formula) -> bool:
    """Longer than a product of its variables with a constant and two more operations."""
    return formula.size > 2 * len(formula.variables) + 5
