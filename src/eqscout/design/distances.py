"""Distances between points of the unit cube."""

import numpy as np

from eqscout.arrays import Floats, Ints

_MOST_PAIRS = 1_000_000
"""Beyond this a tree repays the time that SciPy takes to load."""


def nearest_rows(points: Floats, others: Floats) -> Ints:
    """For each point, the row of the nearest of the others, of which there must be some."""
    if len(points) * len(others) > _MOST_PAIRS:
        from scipy.spatial import KDTree

        return np.asarray(KDTree(others).query(points)[1], dtype=np.int64)
    return np.asarray(squared_distances(points, others).argmin(axis=1), dtype=np.int64)


def nearest_distance(points: Floats, others: Floats) -> Floats:
    """From each point to the nearest of the others, or infinity if there are none."""
    if not len(others):
        return np.full(len(points), np.inf)
    return np.asarray(np.linalg.norm(points - others[nearest_rows(points, others)], axis=1))


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares = np.zeros((len(points), len(others)))
    for mine, theirs in zip(points.T, others.T, strict=True):
        squares += (mine[:, None] - theirs) ** 2
    return squares
