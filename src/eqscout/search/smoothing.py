"""Take most of the noise out of a long table, by smoothing what a good formula leaves over."""

import math
from itertools import combinations_with_replacement, count

import numpy as np
from numpy.polynomial.legendre import legvander

from eqscout.arrays import Floats
from eqscout.search.patterns import ranks
from eqscout.search.residuals import Residuals, Tangent

_MOST_TERMS = 130
_BLOCK = 1024
_HIGHEST_DEGREE = 12
_DAMPING = 0.6
"""How much smaller a term is expected to be with each degree."""


def smoothed(tangent: Tangent, residuals: Residuals) -> Floats:
    """The formula's values, corrected by a polynomial that is added and one that multiplies them.

    The polynomials are fitted by ridge regression, as strongly as generalised cross-validation advises.
    """
    gaps, terms = residuals.gaps, _polynomials(ranks(tangent.problem.inputs))
    signal = tangent.predicted / residuals.deviations
    signal /= np.abs(signal).max() or 1.0
    signal /= signal.std() or 1.0
    # Block by block, the features never take much memory. What the constants can do is taken out of them.
    width = 2 * terms.shape[1]
    gram, overlap, pull = (
        np.zeros((width, width)),
        np.zeros((residuals.basis.shape[1], width)),
        np.zeros(width),
    )
    for span in (slice(start, start + _BLOCK) for start in range(0, len(gaps), _BLOCK)):
        features = np.hstack([terms[span], terms[span] * signal[span, None]])
        gram += features.T @ features
        overlap += residuals.basis[span].T @ features
        pull += gaps[span] @ features
    sizes, directions = np.linalg.eigh(gram - overlap.T @ overlap)
    shares = directions.T @ pull
    damped = np.maximum(sizes, 0.0) + sizes[-1] * np.geomspace(1e-8, 10, 28)[:, None]
    left = gaps @ gaps - (shares**2 * (2 * damped - sizes) / damped**2).sum(axis=1)
    best = np.argmin(left / (residuals.freedom - (sizes / damped).sum(axis=1)) ** 2)
    added, factor = np.split(weights := directions @ (shares / damped[best]), 2)
    noise = gaps - terms @ added - terms @ factor * signal + residuals.basis @ (overlap @ weights)
    return np.asarray(tangent.problem.target - noise * residuals.deviations)


def _polynomials(places: Floats) -> Floats:
    """Products of Legendre polynomials, up to the highest total degree that keeps them few."""
    rows, dimension = places.shape
    most = min(_MOST_TERMS, rows // 8)
    degree = max([1, *(d for d in range(_HIGHEST_DEGREE + 1) if math.comb(dimension + d, d) <= most)])
    singles = legvander(places.T, degree) * np.sqrt(2 * np.arange(degree + 1) + 1)
    terms, place = np.ones((math.comb(dimension + degree, degree), rows)), count(1)
    for total in range(1, degree + 1):
        for chosen in combinations_with_replacement(range(dimension), total):
            factors = [singles[column, :, chosen.count(column)] for column in set(chosen)]
            terms[next(place)] = np.prod(factors, axis=0) * _DAMPING**total
    return terms.T
