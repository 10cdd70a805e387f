"""The default: the point that teaches most, first about the form and then about predictions."""

import numpy as np

from eqscout.arrays import Floats
from eqscout.design import proposing
from eqscout.design.agreement import agrees
from eqscout.design.appraisal import Appraisal
from eqscout.design.coverage import room
from eqscout.design.evidence import Evidence
from eqscout.design.information import Information
from eqscout.search.outcome import Outcome

_CANDIDATES = 1000
_MARGIN = 0.03
_RIVALS_OF_EACH_KIND = 12
_FULL_SEPARATION = 0.8
_WORTH_OF_ROOM_ALONE = 0.5
_WORTH_OF_PREDICTIONS = 1.0
_WEIGHT_OF_ROOM = 0.3
_REFINED = 8
_REFINING_REACH = 0.15


def next_point(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    if outcome is not None and not outcome.best.exact:
        appraisal = Appraisal(outcome, evidence.problem)
        if appraisal.is_noisy:
            return _most_informative(Information(appraisal, evidence), evidence, rng)
    candidates = proposing.candidates(_CANDIDATES, evidence, rng, _MARGIN)
    score = room(candidates, evidence)
    if outcome is not None:
        score *= _WORTH_OF_ROOM_ALONE + separation(candidates, outcome, evidence)
    return np.asarray(candidates[np.argmax(score)])


def worth(information: Information, candidates: Floats) -> Floats:
    """Of a noisy measurement at each candidate."""
    return information.about_form(candidates) + _WORTH_OF_PREDICTIONS * information.about_predictions(
        candidates
    )


def _most_informative(information: Information, evidence: Evidence, rng: np.random.Generator) -> Floats:
    space = evidence.space
    corners = space.corners(_CANDIDATES // 4, rng)
    candidates = np.vstack([space.sample(_CANDIDATES // 2, rng), corners])
    safety = _safety(candidates, evidence)
    leaders = candidates[np.argsort(-worth(information, candidates) * safety)[:_REFINED]]
    candidates = np.vstack([leaders, space.near(leaders, _CANDIDATES // 4, rng, _REFINING_REACH)])
    return np.asarray(candidates[np.argmax(worth(information, candidates) * _safety(candidates, evidence))])


def _safety(candidates: Floats, evidence: Evidence) -> Floats:
    """A little room counts, so that points do not pile up, nor go where runs have failed."""
    return room(candidates, evidence) ** _WEIGHT_OF_ROOM


def separation(candidates: Floats, outcome: Outcome, evidence: Evidence) -> Floats:
    """The weighted share of rivals that each candidate would tell from the recommended formula.

    Differences are absolute, so a zero crossing has no pull. Each rival's are capped at a level that a fifth
    of the box reaches, so a pole has no more pull than ordinary disagreement.
    """
    recommended = evidence.predict(outcome.best.formula, candidates)
    total, weights = np.zeros(len(candidates)), 0.0
    for rivals in (_shortest_descriptions(candidates, outcome, evidence), _closest_fits(candidates, outcome)):
        rank = 0
        for rival in rivals:
            comparable = np.isfinite(rival) & np.isfinite(recommended)
            if agrees(rival, recommended, evidence.values)[comparable].all():
                continue
            with np.errstate(all="ignore"):
                difference = np.abs(rival - recommended)
                cap = np.quantile(difference[comparable], _FULL_SEPARATION, method="lower")
                share = np.nan_to_num(np.minimum(difference / cap, 1.0))
            rank += 1
            total += np.where(comparable, share, 0.0) / rank
            weights += 1 / rank
    return total / (weights or 1.0)


def _shortest_descriptions(points: Floats, outcome: Outcome, evidence: Evidence) -> list[Floats]:
    return [
        evidence.predict(entry.formula, points) for entry in outcome.ranking[1 : 1 + _RIVALS_OF_EACH_KIND]
    ]


def _closest_fits(points: Floats, outcome: Outcome) -> list[Floats]:
    pool = outcome.pool
    return list(pool.take(np.lexsort((pool.sizes, pool.errors))[:_RIVALS_OF_EACH_KIND]).predict(points))
