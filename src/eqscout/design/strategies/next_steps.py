"""The next steps that the StackGP paper and its sequel suggest, built on its ensemble; and a control."""

from collections.abc import Callable

import numpy as np

from eqscout.arrays import Floats
from eqscout.design import proposing
from eqscout.design.coverage import room
from eqscout.design.distances import nearest_distance
from eqscout.design.evidence import Evidence
from eqscout.design.strategies import paper, random
from eqscout.search.outcome import Outcome

_CANDIDATES = 1000
_SAME_POINT = 1e-2
_SHARE_OF_THE_WIDEST_GAP = 0.5


def min_distance(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    """The paper's measure, among points at least half as far from the others as any point is."""
    return _most_uncertain(paper.uncertainty, _SHARE_OF_THE_WIDEST_GAP, evidence, outcome, rng)


def mixed(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    """The paper's points and random ones in turn."""
    choose = random.next_point if len(evidence.tried) % 2 else paper.next_point
    return choose(evidence, outcome, rng)


def absolute(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    """The standard deviation of the ensemble, not divided by its size."""
    return _most_uncertain(lambda responses: np.std(responses, axis=0), 0.0, evidence, outcome, rng)


def entropy(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    return _most_uncertain(differential_entropy, 0.0, evidence, outcome, rng)


def space_filling(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    """The point with the most room, whatever the results."""
    candidates = proposing.candidates(_CANDIDATES, evidence, rng)
    return np.asarray(candidates[np.argmax(room(candidates, evidence))])


def differential_entropy(responses: Floats) -> Floats:
    """Of responses with shape (models, points), by Vasicek's estimate from the gaps between them."""
    count = len(responses)
    window, ranks, ordered = max(round(np.sqrt(count) / 2), 1), np.arange(count), np.sort(responses, axis=0)
    gaps = ordered[np.minimum(ranks + window, count - 1)] - ordered[np.maximum(ranks - window, 0)]
    return np.asarray(np.log(np.maximum(count / (2 * window) * gaps, 1e-300)).mean(axis=0))


def _most_uncertain(
    measure: Callable[[Floats], Floats],
    spacing: float,
    evidence: Evidence,
    outcome: Outcome | None,
    rng: np.random.Generator,
) -> Floats:
    if outcome is None or len(outcome.pool) < 2:
        return random.next_point(evidence, outcome, rng)
    space, ensemble = evidence.space, paper.ensemble_select(outcome.pool, evidence, rng)
    candidates = np.vstack(
        [proposing.candidates(_CANDIDATES, evidence, rng), space.corners(_CANDIDATES // 8, rng)]
    )
    distance = nearest_distance(space.positions(candidates), space.positions(evidence.tried))
    candidates = candidates[distance >= min(max(spacing * distance.max(), _SAME_POINT), distance.max())]
    with np.errstate(all="ignore"):
        uncertainty = measure(ensemble.predict(candidates))
    return np.asarray(candidates[np.argmax(np.where(np.isfinite(uncertainty), uncertainty, -np.inf))])
