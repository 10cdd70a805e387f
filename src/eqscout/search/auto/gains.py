"""Rank edits without fitting them, by what one Gauss-Newton step would gain.

An edit that starts out changing nothing moves the formula along `direction * feature`, where the direction
comes from the adjoint of the instruction edited. What the formula's own constants can do is projected out.
"""

import math

import numpy as np

from eqscout.arrays import Floats, Ints, Records
from eqscout.kernels.constants import Workspace
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.loops import assign, dot, multiply, multiply_add, rowwise

PICKS = 3
"""For each site, each from another family."""

JITTER = 0.4
"""The chance added to the logarithm of an edit's score, for each earlier visit to the formula."""

PICK = np.dtype([("score", np.float64), ("feature", np.int64), ("coefficient", np.float64)])

_add_four = rowwise(lambda total, a, p, b, q, c, r, d, s: total + (a * p + b * q) + (c * r + d * s))
_add_four_squares = rowwise(
    lambda total, a, p, b, q, c, r, d, s: total + (a * p * a + b * q * b) + (c * r * c + d * s * d)
)
_divide = rowwise(lambda a, b: a / b)


@kernel
def rank_gains(
    fitted: Workspace,
    constants: int,
    sites: Ints,
    table: Floats,
    family: Ints,
    handicap: Floats,
    by_row: Floats,
    by_feature: Floats,
    picks: Records,
) -> None:
    """Fill `picks` (sites, PICKS).

    A site is an instruction u, a power m and an instruction h (-1 for none): the edit adds `c*g*h*u**m` to u.

    A score is the share of the squared error left, times the feature's handicap. `by_row` (2, rows) and
    `by_feature` (4, table's width) are room to work in.
    """
    direction, weights = by_row[0], by_row[1]
    whole, explained, along, pull = by_feature[0], by_feature[1], by_feature[2], by_feature[3]
    squares = dot(fitted.residual, fitted.residual)
    for site in range(len(sites)):
        node, power = sites[site, 0], sites[site, 1]
        assign(direction, fitted.adjoints[node])
        for _ in range(power):
            multiply(direction, direction, fitted.values[node])
        if sites[site, 2] >= 0:
            multiply(direction, direction, fitted.values[sites[site, 2]])
        if power < 0:
            _divide(direction, direction, fitted.values[node])
        multiply(weights, direction, direction)
        _combine(whole, table, weights, True)
        assign(explained, 0.0)
        for k in range(constants):
            multiply(weights, direction, fitted.basis[k])
            _combine(along, table, weights, False)
            multiply_add(explained, along, along, explained)
        multiply(weights, direction, fitted.residual)
        _combine(pull, table, weights, False)
        best = picks[site]
        for pick in best:
            pick.score, pick.feature = math.inf, -1
        for feature in range(len(family)):
            rest = whole[feature] - explained[feature]
            left = 1.0 - pull[feature] ** 2 / (rest * squares)
            score = max(left, 1e-4) * handicap[feature]
            if score < best[PICKS - 1].score and rest > 1e-13 * whole[feature] and left > -0.01:
                # No step is so long that it changes the formula by more than twice its error.
                limit = 2.0 * math.sqrt(squares / whole[feature])
                _insert(best, family, score, feature, min(max(pull[feature] / rest, -limit), limit))


@subroutine
def _combine(total: Floats, table: Floats, weights: Floats, squared: bool) -> None:
    """The weighted sum of the table's rows, or of their squares."""
    assign(total, 0.0)
    for row in range(0, len(table), 4):
        a, b, c, d = table[row], table[row + 1], table[row + 2], table[row + 3]
        p, q, r, s = weights[row], weights[row + 1], weights[row + 2], weights[row + 3]
        if squared:
            _add_four_squares(total, total, a, p, b, q, c, r, d, s)
        else:
            _add_four(total, total, a, p, b, q, c, r, d, s)


@subroutine
def _insert(best: Records, family: Ints, score: float, feature: int, coefficient: float) -> None:
    place = PICKS - 1
    for k in range(PICKS):
        if best[k].feature >= 0 and family[best[k].feature] == family[feature]:
            place = k
    if score >= best[place].score:
        return
    while place and score < best[place - 1].score:
        best[place] = best[place - 1]
        place -= 1
    best[place].score, best[place].feature, best[place].coefficient = score, feature, coefficient
