"""One round of the loop: from where a campaign stood, and new measurements, to where it stands now."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from eqscout.campaign.result import Round
from eqscout.design.domain import same_function
from eqscout.design.evidence import Evidence
from eqscout.design.stopping import assess
from eqscout.formula import Formula
from eqscout.search.engine import State
from eqscout.search.noise import root_mean_square
from eqscout.search.outcome import Entry, Outcome, pareto_front

Search: TypeAlias = Callable[[State | None], Outcome]
"""Searches all the measurements, warm from a state."""


@dataclass(frozen=True)
class Standing:
    outcome: Outcome
    fitted: int
    """How many measured points the recommended formula was found from. It has predicted the later ones."""
    measured: int
    """How many measured points the errors in the outcome cover."""
    candidates: int
    history: tuple[Round, ...]

    @property
    def told(self) -> int:
        return self.history[-1].n_points


def advance(before: Standing | None, evidence: Evidence, search: Search) -> Standing:
    if before is None:
        found = search(None)
        return _after(None, evidence, found, len(evidence.values), found.candidates)
    if before.measured == len(evidence.values):
        return _after(before, evidence, before.outcome, before.fitted)

    kept = rescored(before.outcome, evidence)
    if not evidence.matches(kept.best.formula).all():
        found = search(kept.state)
        if found.interrupted and kept.best.error < found.best.error:
            return _after(before, evidence, replace(kept, interrupted=True), before.fitted, found.candidates)
        return _after(before, evidence, found, len(evidence.values), found.candidates)

    # The formula has predicted every new measurement. Only a shorter one could be better.
    confirmed_before = assess(kept.best.formula, before.fitted, _first(before.measured, evidence)).confirmed
    if confirmed_before or (before.outcome.best.exact and not _is_long(kept.best.formula)):
        return _after(before, evidence, kept, before.fitted)
    found = search(kept.state)
    if found.best.size <= kept.best.size and evidence.matches(found.best.formula).all():
        if same_function(found.best.formula, kept.best.formula, evidence):
            return _after(before, evidence, rescored(found, evidence), before.fitted, found.candidates)
        if found.best.size < kept.best.size:
            return _after(before, evidence, found, len(evidence.values), found.candidates)
    with_kept = replace(found, best=kept.best, ranking=(kept.best, *found.ranking))
    return _after(before, evidence, rescored(with_kept, evidence), before.fitted, found.candidates)


def rescored(outcome: Outcome, evidence: Evidence) -> Outcome:
    """The same recommendation and its front, with errors over all measurements, the unfitted ones too."""

    def rescore(entry: Entry) -> Entry:
        with np.errstate(all="ignore"):
            error = root_mean_square(evidence.predict(entry.formula, evidence.measured) - evidence.values)
        return replace(entry, error=error, exact=bool(evidence.matches(entry.formula).all()))

    best = rescore(outcome.best)
    front = pareto_front(best, map(rescore, outcome.front))
    return replace(outcome, best=best, front=front, ranking=(best, *outcome.ranking[1:]))


def _after(
    before: Standing | None, evidence: Evidence, outcome: Outcome, fitted: int, scored: int = 0
) -> Standing:
    measured = len(evidence.values)
    this_round = Round(measured + len(evidence.failed), outcome.best.formula, outcome.best.error)
    if before is None:
        return Standing(outcome, fitted, measured, scored, (this_round,))
    return Standing(outcome, fitted, measured, before.candidates + scored, (*before.history, this_round))


def _is_long(formula: Formula) -> bool:
    """Longer than a product of its variables with a constant and two more operations."""
    return formula.size > 2 * len(formula.variables) + 5


def _first(count: int, evidence: Evidence) -> Evidence:
    return replace(evidence, measured=evidence.measured[:count], values=evidence.values[:count])
