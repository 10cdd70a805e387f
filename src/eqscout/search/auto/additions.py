"""Edits that bring a feature into a formula, chosen by their first-order gain."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.formula.algebra import VARIABLES
from eqscout.kernels.rows import aligned_zeros
from eqscout.search.auto.features import new_table, plain_features, shaped_features
from eqscout.search.auto.gains import PICK, PICKS, rank_gains
from eqscout.search.auto.tuning import T
from eqscout.search.editor import Edit, Editor, Opened, template

# By the power m of the first-order change, u + p*g*u**m.
_TEMPLATES = {
    0: [template("u + p*g", 1, 2)],
    1: [template("u*exp(p*g)", 1, 4), template("u/(1 + p*g)", 1, 6), template("u*(1 + p*g)", 1, 6)],
    2: [template("u/(1 + p*g*u)", 1, 6)],
    -1: [template("s*sqrt(u**2 + p*g)", 1, 10)],
}
_WITH_PART = {
    0: [template("u + p*g*h", 1, 6)],
    1: [template("u/(1 + p*g*h)", 1, 10), template("u*(1 + p*g*h)", 1, 10)],
}
_SLOPES = {"u/(1 + p*g)": -1.0, "u/(1 + p*g*h)": -1.0, "u/(1 + p*g*u)": -1.0, "s*sqrt(u**2 + p*g)": 2.0}
_TIMES = template("k*u*g", 0, 0)
_PARTS = 32


class Addition(NamedTuple):
    edit: Edit
    constants: int
    bits: float
    """Both are those of the feature."""


class Additions:
    def __init__(self, editor: Editor, active: list[int], operators: frozenset[str], random: Random) -> None:
        self._editor, self._random, self._operators = editor, random, operators
        fitter = editor.fitter
        self.plain = plain_features(fitter, active, operators, random)
        self._libraries = [self.plain, *(shaped_features(fitter, column, operators) for column in active)]
        self._offsets = np.cumsum([0, *map(len, self._libraries)]).tolist()
        self.programs = np.concatenate([library.programs for library in self._libraries])
        self._parts = new_table(fitter, _PARTS)
        self._by_row = aligned_zeros(2, len(fitter.rows.target))
        self._jitter = np.random.default_rng(random.getrandbits(32))
        self.work = 0.0

    def propose(self, opened: Opened, visit: int) -> list[Addition]:
        """The edits that promise most, ranked with more chance at each later visit, and a few at random."""
        sites = _sites(opened, self._random)
        shaped = range(1, len(self._libraries))
        options: list[tuple[float, int, int, float, int, float]] = []
        for index in [0, *self._random.sample(shaped, min(len(shaped), 2))]:
            library = self._libraries[index]
            bits = library.bits + 7.0 * np.array(library.constants)
            for score, site, feature, number in self._rank(
                opened, sites, library.table, library.family, bits, visit
            ):
                other, size = ~(self._offsets[index] + feature), library.scale[feature]
                options.append(
                    (score, site, other, number / size, library.constants[feature], library.bits[feature])
                )
        nodes = self._load_parts(opened)
        for score, site, part, number in self._rank(
            opened, sites, self._parts, np.arange(len(nodes)), np.full(len(nodes), T.part_bits), visit
        ):
            options.append((score, site, nodes[part][0], number / nodes[part][1], 0, T.part_bits))
        options.sort()
        # Equal scores at two sites mean one edit reached in two ways.
        distinct = list({(round(option[0], 7), sites[option[1], 1]): option for option in options}.values())
        rest = distinct[T.top :]
        chosen = distinct[: T.top] + self._random.sample(rest, min(len(rest), T.rnd))
        return [
            Addition(edit, constants, bits)
            for _, site, other, number, constants, bits in chosen
            for edit in self._edits(opened, *sites[site].tolist(), other, number, constants)
        ]

    def _edits(
        self, opened: Opened, node: int, power: int, part: int, other: int, number: float, constants: int
    ) -> Iterator[Edit]:
        for shape in (_TEMPLATES if part < 0 else _WITH_PART)[power]:
            if shape.functions <= self._operators:
                yield Edit(
                    shape,
                    node,
                    other,
                    number * _SLOPES.get(shape.text, 1.0),
                    math.copysign(1.0, opened.mean[node]),
                    part,
                )
        if power == 1 and part < 0 and (constants or other >= 0):
            yield Edit(_TIMES, node, other)

    def _rank(
        self, opened: Opened, sites: Ints, table: Floats, family: Ints, bits: Floats, visit: int
    ) -> Iterator[tuple[float, int, int, float]]:
        if not len(family):
            return
        handicap = np.exp(T.handicap * bits + T.jitter * min(visit, 3) * self._jitter.gumbel(size=len(bits)))
        picks = np.empty((len(sites), PICKS), PICK)
        by_feature = aligned_zeros(4, table.shape[1])
        rank_gains(
            self._editor.fitted,
            opened.constants,
            sites,
            table,
            family,
            handicap,
            self._by_row,
            by_feature,
            picks,
        )
        self.work += len(sites) * len(family) * (opened.constants + 3) * (5e-10 + 5e-11 * len(table))
        flat = picks.ravel()
        order = np.argsort(flat["score"])[: 2 * T.top]
        for place, (score, feature, number) in zip(order.tolist(), flat[order].tolist(), strict=True):
            if feature >= 0:
                yield score, place // PICKS, feature, number

    def _load_parts(self, opened: Opened) -> list[tuple[int, float]]:
        """Make the formula's own parts features too. Using one again shares its constants."""
        layout = opened.layout
        nodes = {
            factor.node for factor in layout.factors if factor.kind not in VARIABLES or factor.exponent != 1
        }
        nodes |= {site.node for site in layout.sums} | {term.node for term in layout.terms if term.product}
        sized = [(node, max(-opened.least[node], opened.greatest[node])) for node in sorted(nodes)]
        sized = [(node, size) for node, size in sized if 1e-150 < size < 1e150][:_PARTS]
        if sized:
            kept, sizes = zip(*sized, strict=True)
            self._parts[:, : len(sized)] = self._editor.fitted.values[list(kept)].T / sizes
        return sized


def _sites(opened: Opened, random: Random) -> Ints:
    layout = opened.layout
    sites = [(site.node, 0) for site in layout.sums]
    sites += [(node, 0) for factor in layout.factors for node in (factor.base, factor.node)]
    sites += [(number.node, 0) for number in layout.numbers if number.is_exponent]
    sites += [(site.node, 1) for site in layout.sums if not site.is_group] + [
        (term.node, 1) for term in layout.terms
    ]
    root = layout.sums[-1].node
    sites += [(node, power) for node in (root, random.choice(layout.terms).node) for power in (2, -1)]
    parts = sorted({factor.base for factor in layout.factors if factor.kind not in VARIABLES})
    shared = [(root, 1, part) for part in parts] + [
        (site.node, 0, part) for site in layout.sums for part in parts if part != site.node
    ]
    return np.array(
        [(*site, -1) for site in dict.fromkeys(sites)] + random.sample(shared, min(len(shared), T.shared))
    )
