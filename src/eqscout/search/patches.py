"""Find a box of the table in which the residuals lean one way, though no one of them need stand out."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from eqscout.arrays import Bools, Floats, Ints
from eqscout.search.patterns import MOST_PAIRED

Box: TypeAlias = dict[str, tuple[float, float]]

_CHANCE = 1e-3
_NATS_FOR_A_SIDE = 6.0  # each further column gives chance that many more boxes to choose from
_FEWEST_ROWS = 4
_WIDEST = 1 / 16
_CELLS = 64
_NOMINEES = 3


class Patch(NamedTuple):
    box: Box
    rows: int
    is_above: bool
    """The measurements are above the formula."""


def find_patch(table: Mapping[str, Floats], gaps: Floats, effort: int) -> Patch | None:
    """The clearest one that chance does not explain. `gaps` are in units of the noise.

    Boxes are sought among the `effort` highest and lowest gaps, and tested on all rows. Pairs are formed of
    the table's first few columns.
    """
    tail, scores = _normal_scores(gaps, min(effort, len(gaps) // 8))
    seen, lean = {name: column[tail] for name, column in table.items()}, scores[tail]
    nominees = sorted(_nominees(seen, lean), key=lambda nominee: -nominee[0])[:_NOMINEES]
    best, found = 0.0, None
    for box in (_tightened(box, seen, lean) for _, box in nominees):
        own = scores[inside(box, table)]
        chance_nats = math.log(len(gaps) * len(table) / _CHANCE) + _NATS_FOR_A_SIDE * (len(box) - 1)
        # Where the noise is larger than it was taken to be, so are its sums.
        margin = len(own) * own.mean() ** 2 / max(own.var(), 1.0) / 2 - chance_nats
        if margin > best:
            best, found = margin, Patch(box, len(own), bool(own.mean() > 0))
    return found


def inside(box: Box, table: Mapping[str, Floats], margin: float = 0.0) -> Bools:
    """`margin` widens each side by that share of its length."""
    within = np.ones(len(next(iter(table.values()))), dtype=bool)
    for name, (low, high) in box.items():
        within &= (low - margin * (high - low) <= table[name]) & (table[name] <= high + margin * (high - low))
    return within


def _normal_scores(gaps: Floats, count: int) -> tuple[Ints, Floats]:
    """The rows of both tails, and each gap cut down to what normal noise has at its rank.

    A scatter of outliers then adds up to no more than noise does.
    """
    order = np.argpartition(gaps, [count, len(gaps) - count - 1])
    bounds = -special.ndtri((np.arange(count) + 0.5) / len(gaps))
    scores, ends = np.clip(gaps, -bounds[-1], bounds[-1]), [order[:count], order[-count:]]
    for end in ends:
        rows = end[np.argsort(-np.abs(gaps[end]))]
        scores[rows] = np.clip(gaps[rows], -bounds, bounds)
    scores -= scores.mean()
    return np.random.default_rng(0).permutation(np.concatenate(ends)), scores


def _nominees(seen: dict[str, Floats], scores: Floats) -> Iterator[tuple[float, Box]]:
    """The best stretch of each column, and the best cell of a grid over each pair, with their strengths."""
    cells, edges = {}, {}
    for name, column in seen.items():
        order = np.argsort(column)
        strength, stretch = _best_stretch(column[order], scores[order], _WIDEST * len(scores))
        yield strength, {name: stretch}
        if len(cells) < MOST_PAIRED:
            cells[name] = np.empty(len(order), np.int64)
            cells[name][order] = np.arange(len(order)) * _CELLS // len(order)
            edges[name] = column[order[np.linspace(0, len(order) - 1, _CELLS + 1).astype(np.int64)]]
    for one, other in combinations(cells, 2):
        cell, options = cells[one] * _CELLS + cells[other], []
        tallies = np.array([np.bincount(cell, weights, _CELLS**2) for weights in (scores, None)])
        for side in 1, 2, 4, 8:
            sums, counts = tallies.reshape(2, _CELLS // side, side, -1, side).sum(axis=(2, 4))
            strengths = np.abs(sums) / np.sqrt(np.maximum(counts, 1))
            options.append((strengths.max(), side, *divmod(int(strengths.argmax()), _CELLS // side)))
        strength, side, *starts = max(options)
        sides = zip((one, other), starts, strict=True)
        yield strength, {name: (edges[name][at * side], edges[name][(at + 1) * side]) for name, at in sides}


def _tightened(box: Box, seen: dict[str, Floats], scores: Floats) -> Box:
    """Each column in turn takes its best stretch, given the others. A new one has to gain clearly."""
    for name in [*box, *list(seen)[:MOST_PAIRED], *box]:
        own = scores[inside(box, seen)]
        rows = np.flatnonzero(inside({other: box[other] for other in box if other != name}, seen))
        rows = rows[np.argsort(seen[name][rows])]
        strength, stretch = _best_stretch(seen[name][rows], scores[rows], _WIDEST * len(scores))
        if strength > abs(own.sum()) / math.sqrt(len(own) or 1) * (1.0 if name in box else 1.15):
            box = box | {name: stretch}
    return box


def _best_stretch(values: Floats, scores: Floats, widest: float) -> tuple[float, tuple[float, float]]:
    """The run of sorted `values` whose scores add up to the most for its length."""
    totals, best = np.r_[0.0, np.cumsum(scores)], (0.0, (-math.inf, math.inf))
    width = _FEWEST_ROWS
    while width <= min(widest, len(scores)):
        sums = np.abs(totals[width:] - totals[:-width])
        start = int(sums.argmax())
        best = max(best, (sums[start] / math.sqrt(width), (values[start], values[start + width - 1])))
        width += max(width // 3, 1)
    return best
