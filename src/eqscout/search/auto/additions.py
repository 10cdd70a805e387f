"""Edits that bring a feature into a formula, chosen by their first-order gain."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.formula.algebra import VARIABLES
from eqscout.kernels.rows import aligned_zeros
from eqscout.search.auto.features import joined, new_table, plain_features, shaped_features
from eqscout.search.auto.gains import JITTER, PICK, PICKS, rank_gains
from eqscout.search.auto.requested_features import requested_features
from eqscout.search.editor import Edit, Editor, Opened, template

# By the power m of the first-order change u + c*g*u**m, with the p that gives c = 1.
_TEMPLATES = {
    0: [(template("u + p*g", 1, 2), 1)],
    1: [
        (template("u*exp(p*g)", 1, 4), 1),
        (template("u/(1 + p*g)", 1, 6), -1),
        (template("u*(1 + p*g)", 1, 6), 1),
    ],
    2: [(template("u/(1 + p*g*u)", 1, 6), -1)],
    -1: [(template("s*sqrt(u**2 + p*g)", 1, 10), 2)],
}
_WITH_PART = {
    0: [(template("u + p*g*h", 1, 6), 1)],
    1: [(template("u/(1 + p*g*h)", 1, 10), -1), (template("u*(1 + p*g*h)", 1, 10), 1)],
}
_TIMES = template("k*u*g", 0, 0)
_PARTS = 32
_SITES_WITH_PART = 4
_PART_BITS = 5.0
_FAVOURED_BITS = -12.0
_BEST = 12
_LONG_SHOTS = 4


class Addition(NamedTuple):
    edit: Edit
    constants: int
    bits: float
    """Both are those of the feature."""


class _Site(NamedTuple):
    """As in `gains.rank_gains`."""

    node: int
    power: int
    part: int = -1


class _Option(NamedTuple):
    score: float
    site: _Site
    other: int
    coefficient: float
    constants: int
    bits: float


class Additions:
    def __init__(self, editor: Editor, active: list[int], operators: frozenset[str], random: Random) -> None:
        self._editor, self._random, self._operators = editor, random, operators
        fitter = editor.fitter
        self.plain = plain_features(fitter, active, operators, random)
        self.requested = requested_features(fitter, active, random)
        self._shaped = range(1, 1 + len(active))
        self._libraries = [
            self.plain,
            *(shaped_features(fitter, column, operators) for column in active),
            *filter(None, [self.requested]),
        ]
        self._offsets = np.cumsum([0, *map(len, self._libraries)]).tolist()
        self.programs = joined([library.programs for library in self._libraries])
        self._parts = new_table(fitter, _PARTS)
        self._by_row = aligned_zeros(2, len(fitter.rows.target))
        self._chance = np.random.default_rng(random.getrandbits(32))
        self.work = 0.0

    def propose(self, opened: Opened, visits: int) -> list[Addition]:
        """The edits that promise most, with more chance at each later visit, and a few long shots."""
        # Equal scores at two sites mean one edit reached in two ways.
        options = sorted(self._options(opened, visits))
        distinct = list({(round(option.score, 7), option.site.power): option for option in options}.values())
        rest = distinct[_BEST:]
        chosen = distinct[:_BEST] + self._random.sample(rest, min(len(rest), _LONG_SHOTS))
        return [
            Addition(edit, option.constants, option.bits)
            for option in chosen
            for edit in self._edits(opened, option)
        ]

    def _edits(self, opened: Opened, option: _Option) -> Iterator[Edit]:
        node, power, part = option.site
        for shape, slope in (_TEMPLATES if part < 0 else _WITH_PART)[power]:
            if shape.functions <= self._operators:
                sign = math.copysign(1.0, opened.mean[node])
                yield Edit(shape, node, option.other, slope * option.coefficient, sign, part)
        if power == 1 and part < 0 and (option.constants or option.other >= 0):
            yield Edit(_TIMES, node, option.other)

    def _options(self, opened: Opened, visits: int) -> Iterator[_Option]:
        sites = _sites(opened, self._random)
        packed, shaped = np.array(sites), self._shaped
        for index in [
            0,
            *self._random.sample(shaped, min(len(shaped), 2)),
            *range(shaped.stop, len(self._libraries)),
        ]:
            library = self._libraries[index]
            # Each library is measured against its own simplest, since more constants mean another queue.
            extra_bits = library.bits - library.bits.min(initial=np.inf)
            if index and len(library) and self._random.random() < 0.6:
                # One family at a time goes first, or peaks and steps would always lose to simpler shapes.
                extra_bits[library.family == self._random.choice(library.family.tolist())] = _FAVOURED_BITS
            for score, site, feature, number in self._rank(
                opened, packed, library.table, library.family, extra_bits, visits
            ):
                other, coefficient = ~(self._offsets[index] + feature), number / library.scale[feature]
                yield _Option(
                    score, sites[site], other, coefficient, library.constants[feature], library.bits[feature]
                )
        parts = self._load_parts(opened)
        for score, site, part, number in self._rank(
            opened, packed, self._parts, np.arange(len(parts)), np.zeros(len(parts)), visits
        ):
            yield _Option(score, sites[site], parts[part], number / opened.reach(parts[part]), 0, _PART_BITS)

    def _rank(
        self, opened: Opened, sites: Ints, table: Floats, family: Ints, bits: Floats, visits: int
    ) -> Iterator[tuple[float, int, int, float]]:
        """The score, site, feature and coefficient of the best edits from one table of features."""
        if not len(family):
            return
        handicap = np.exp(0.06 * bits + JITTER * min(visits, 3) * self._chance.gumbel(size=len(bits)))
        picks, room = np.empty((len(sites), PICKS), PICK), (self._by_row, aligned_zeros(4, table.shape[1]))
        rank_gains(self._editor.fitted, opened.constants, sites, table, family, handicap, *room, picks)
        self.work += len(sites) * len(family) * (opened.constants + 3) * (5e-10 + 5e-11 * len(table))
        flat = picks.ravel()
        order = np.argsort(flat["score"], kind="stable")[: _BEST + _LONG_SHOTS]
        for place, (score, feature, number) in zip(order.tolist(), flat[order].tolist(), strict=True):
            if feature >= 0:
                yield score, place // PICKS, feature, number

    def _load_parts(self, opened: Opened) -> list[int]:
        """Make the formula's own parts features too. Using one again shares its constants."""
        layout = opened.layout
        nodes = {
            factor.node for factor in layout.factors if factor.kind not in VARIABLES or factor.exponent != 1
        }
        nodes |= {site.node for site in layout.sums} | {term.node for term in layout.terms if term.product}
        parts = [node for node in sorted(nodes) if 1e-150 < opened.reach(node) < 1e150][:_PARTS]
        self._parts[:, : len(parts)] = self._editor.fitted.values[parts].T / [
            opened.reach(node) for node in parts
        ]
        return parts


def _sites(opened: Opened, random: Random) -> list[_Site]:
    layout, root = opened.layout, opened.layout.sums[-1].node
    added_to = [site.node for site in layout.sums] + [
        node for f in layout.factors for node in (f.base, f.node)
    ]
    added_to += [number.node for number in layout.numbers if number.is_exponent]
    scaled = [site.node for site in layout.sums if not site.is_group] + [term.node for term in layout.terms]
    sites = [_Site(node, 0) for node in added_to] + [_Site(node, 1) for node in scaled]
    sites += [_Site(node, power) for node in (root, random.choice(layout.terms).node) for power in (2, -1)]
    parts = sorted({factor.base for factor in layout.factors if factor.kind not in VARIABLES})
    with_part = [_Site(root, 1, part) for part in parts]
    with_part += [_Site(site.node, 0, part) for site in layout.sums for part in parts if part != site.node]
    return [*dict.fromkeys(sites), *random.sample(with_part, min(len(with_part), _SITES_WITH_PART))]
