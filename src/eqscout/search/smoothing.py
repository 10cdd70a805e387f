"""Take most of the noise out of a long table, by smoothing what a good formula leaves over."""

import math
from itertools import combinations_with_replacement

import numpy as np
from numpy.polynomial.legendre import legvander

from eqscout.arrays import Floats
from eqscout.search.patterns import ranks
from eqscout.search.residuals import Residuals, Tangent

_MOST_TERMS = 130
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
    features = np.hstack([terms, terms * (signal / (signal.std() or 1.0))[:, None]])
    features -= residuals.basis @ (residuals.basis.T @ features)
    sizes, directions = np.linalg.eigh(features.T @ features)
    shares = directions.T @ (features.T @ gaps)
    damped = np.maximum(sizes, 0.0) + sizes[-1] * np.geomspace(1e-8, 10, 28)[:, None]
    left = gaps @ gaps - (shares**2 * (2 * damped - sizes) / damped**2).sum(axis=1)
    best = np.argmin(left / (residuals.freedom - (sizes / damped).sum(axis=1)) ** 2)
    noise = gaps - features @ (directions @ (shares / damped[best]))
    return np.asarray(tangent.problem.target - noise * residuals.deviations)


def _polynomials(places: Floats) -> Floats:
    """Products of Legendre polynomials, up to the highest total degree that keeps them few."""
    rows, dimension = places.shape
    most = min(_MOST_TERMS, rows // 8)
    degree = max([1, *(d for d in range(_HIGHEST_DEGREE + 1) if math.comb(dimension + d, d) <= most)])
    singles = legvander(places.T, degree) * np.sqrt(2 * np.arange(degree + 1) + 1)
    terms = [np.ones(rows)]
    for total in range(1, degree + 1):
        for chosen in combinations_with_replacement(range(dimension), total):
            factors = [singles[column, :, chosen.count(column)] for column in set(chosen)]
            terms.append(np.prod(factors, axis=0) * _DAMPING**total)
    return np.column_stack(terms)
