"""Algorithm 1 of Haut, Banzhaf and Punch, "Active Learning Improves Performance on Symbolic Regression
Tasks in StackGP" (sections 3.1 and 3.2). The engine does `Evolve`, and seeds it from the last round.
"""

import warnings

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.design.distances import nearest_distance
from eqscout.design.evidence import Evidence
from eqscout.design.space import Space
from eqscout.design.strategies import random
from eqscout.search.outcome import Outcome
from eqscout.search.pool import Pool

MAX_CLUSTERS = 10
TRIMMED_SHARE = 0.3
_SAME_POINT = 1e-3
_SUBSPACE_TRIES = 3
_POPULATION = 60
_GENERATIONS = 25
_OVERHANG = 0.05


def next_point(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    if outcome is not None and len(outcome.pool) > 1:
        space = evidence.space
        ensemble = ensemble_select(outcome.pool, evidence, rng)
        region = np.tile([0.0, 1.0], (space.dimension, 1))
        for _ in range(1 + _SUBSPACE_TRIES):
            point = maximize_uncertainty(ensemble, space, region, rng)
            if nearest_distance(space.positions(point[None]), space.positions(evidence.tried)) > _SAME_POINT:
                return point
            region = subspace(space, rng)
    return random.next_point(evidence, outcome, rng)


def ensemble_select(models: Pool, evidence: Evidence, rng: np.random.Generator) -> Pool:
    """The best model not yet taken for each cluster of the data, or the Pareto front for one cluster."""
    labels = clusters(evidence.space.to_unit(evidence.measured), rng)
    if len(set(labels)) == 1:
        return models.take(models.front())
    chosen: list[int] = []
    with np.errstate(all="ignore"):
        errors = np.abs(models.predict(evidence.measured) - evidence.values)
        for label in np.unique(labels):
            best_first = np.lexsort((models.sizes, errors[:, labels == label].mean(axis=1)))
            chosen += [model for model in best_first[:MAX_CLUSTERS] if model not in chosen][:1]
    return models.take(np.array(chosen, dtype=np.int64))


def clusters(unit_points: Floats, rng: np.random.Generator) -> Ints:
    """A label for each point, by k-means."""
    from scipy.cluster.vq import kmeans2

    count = min(MAX_CLUSTERS, len(np.unique(unit_points.round(3), axis=0)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        _, labels = kmeans2(unit_points, count, minit="++", rng=rng)
    return np.asarray(labels, dtype=np.int64)


def uncertainty(responses: Floats) -> Floats:
    """The paper's Δ for responses of shape (models, points): Std / TrimmedMean(Abs, 0.3).

    A model is left out where it has no finite value, and Δ is zero where it is not defined.
    """
    finite = np.isfinite(responses)
    counts = finite.sum(axis=0)
    cut = (TRIMMED_SHARE * counts).astype(np.int64)
    ranks = np.arange(len(responses))[:, None]
    magnitudes = np.sort(np.where(finite, np.abs(responses), np.inf), axis=0)
    with np.errstate(all="ignore"):
        trimmed_mean = magnitudes.sum(axis=0, where=(ranks >= cut) & (ranks < counts - cut)) / (
            counts - 2 * cut
        )
        scaled = responses / trimmed_mean
        deviations = scaled - scaled.sum(axis=0, where=finite) / counts
        delta = np.sqrt((deviations**2).sum(axis=0, where=finite) / (counts - 1))
    return np.where(np.isfinite(delta), delta, 0.0)


def maximize_uncertainty(ensemble: Pool, space: Space, region: Floats, rng: np.random.Generator) -> Floats:
    """The most uncertain point of a region, which is a (low, high) for each variable of the unit cube."""
    from scipy.optimize import differential_evolution

    low, high = region.T

    def points(shares: Floats) -> Floats:
        return space.nearest(space.from_unit(low + np.clip(shares, 0, 1) * (high - low)))

    def certainty(shares: Floats) -> Floats:
        # The logarithm keeps the optimiser's own statistics finite next to a pole.
        return -np.log1p(uncertainty(ensemble.predict(points(shares.T))))

    # The search overhangs the region and is clipped to it, since it would otherwise never reach a face.
    limits = (-_OVERHANG, 1 + _OVERHANG)
    found = differential_evolution(
        certainty,
        [limits] * space.dimension,
        init=rng.uniform(*limits, (_POPULATION, space.dimension)),
        maxiter=_GENERATIONS,
        tol=1e-3,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=rng,
    )
    return np.asarray(points(found.x[None])[0])


def subspace(space: Space, rng: np.random.Generator) -> Floats:
    """A random region: for each variable, the stretch between two uniform draws."""
    return np.sort(rng.random((space.dimension, 2)), axis=1)
