"""Find a box of the table in which the residuals lean one way, though no one of them need stand out."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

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
_SURROUNDINGS = 512
_NOMINEES = 4
_AROUND, _MOST_TRIMMED = 0.25, 20_000
_CLEAR_GAIN = 1.15


@dataclass(frozen=True)
class Patch:
    box: Box
    rows: int
    is_above: bool
    """The measurements are above the formula."""

    def __str__(self) -> str:
        sides = (f"{name} from {low:.6g} to {high:.6g}" for name, (low, high) in self.box.items())
        return f"the {self.rows:,} rows with {' and '.join(sides)}"


def find_patch(table: Mapping[str, Floats], gaps: Floats, effort: int) -> Patch | None:
    """The clearest one that chance does not explain. `gaps` are in units of the noise.

    Boxes are sought among the `effort` highest and lowest gaps, and tested on all rows. Pairs are formed of
    the table's first few columns.
    """
    tail, scores = _normal_scores(gaps, min(effort, len(gaps) // 8))
    seen, lean = {name: column[tail] for name, column in table.items()}, scores[tail]
    nominees = sorted(_nominees(seen, lean), key=lambda nominee: -nominee[0])[:_NOMINEES]
    best, found = 0.0, None
    for box in (_trimmed(_tightened(box, seen, lean), table, scores) for _, box in nominees):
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
    cells: dict[str, Ints] = {}
    edges: dict[str, Floats] = {}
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
    """Each column in turn takes its best stretch, given the others, if that is a clear gain."""
    for name in [*box, *list(seen)[:MOST_PAIRED], *box]:
        others = {other: box[other] for other in box if other != name}
        rows = np.flatnonzero(inside(others, seen))
        rows = rows[np.argsort(seen[name][rows])]
        strength, stretch = _best_stretch(seen[name][rows], scores[rows], _WIDEST * len(scores))
        is_needed = not others or strength * math.sqrt(len(rows)) > _CLEAR_GAIN * abs(scores[rows].sum())
        box = others | {name: stretch} if is_needed else others
    return {name: box[name] for name in seen if name in box}


def _trimmed(box: Box, table: Mapping[str, Floats], scores: Floats) -> Box:
    """The tails show only roughly where the sides are, and all the rows around them show more."""
    around = np.flatnonzero(inside(box, table, _AROUND))
    near, scores = {name: table[name][around] for name in box}, scores[around]
    for name in box if len(around) < _MOST_TRIMMED else ():
        rows = np.flatnonzero(inside({other: box[other] for other in box if other != name}, near))
        rows = rows[np.argsort(near[name][rows])]
        strength, stretch = _best_stretch(near[name][rows], scores[rows], len(rows))
        box = box | {name: stretch} if strength else box
    return box


def _best_stretch(values: Floats, scores: Floats, widest: float) -> tuple[float, tuple[float, float]]:
    """The run of sorted `values` whose scores add up to the most for its length.

    A run counts for more if its rows lie closer than those around it, as a feature's do among the tails.
    """
    totals, best = np.r_[0.0, np.cumsum(scores)], (0.0, (-math.inf, math.inf))
    places = np.arange(len(values), dtype=np.float64)
    if len(values) > _SURROUNDINGS and np.count_nonzero(np.diff(values)) > len(values) / 2:
        knots = np.linspace(0, len(values) - 1, len(values) // _SURROUNDINGS + 1).astype(np.int64)
        places = (places + np.interp(values, values[knots], knots)) / 2
    width = _FEWEST_ROWS
    while width <= min(widest, len(scores)):
        lengths = places[width - 1 :] - places[: len(places) - width + 1] + 1
        strengths = np.square(totals[width:] - totals[:-width]) / lengths
        start = int(strengths.argmax())
        best = max(best, (math.sqrt(strengths[start]), (values[start], values[start + width - 1])))
        width += max(width // 3, 1)
    return best
