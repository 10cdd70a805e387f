"""Edits that bend or replace a part of a formula, chosen by screening."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np

from eqscout.arrays import Floats, Records
from eqscout.formula.algebra import VARIABLES
from eqscout.formula.numbers import exact
from eqscout.kernels.program import MAX_LENGTH, VARIABLE, new_programs
from eqscout.search.auto import shapes
from eqscout.search.auto.features import Features
from eqscout.search.auto.gains import JITTER
from eqscout.search.auto.requested_shapes import Moves, requested_moves
from eqscout.search.auto.screening import PROBE, SCREENED, VARIANT, screen
from eqscout.search.editor import Edit, Editor, Opened

LONGEST_PROGRAM = 80
"""The rows of values past this hold features, where a template can read them."""
_BEST = 20
_LONG_SHOTS = 8
_WAVE_ROWS = range(MAX_LENGTH - 3, MAX_LENGTH)
_BENT_PARTS = 10
_FAR_OFF = 0.02  # a formula that is closer than this lacks no whole wave

Item = TypeVar("Item")


class _Probe(NamedTuple):
    family: shapes.Family
    node: int
    row: int
    """Of the template's g, among the formula's values."""
    unit: float
    """Of the family's starts."""


class _Catalogue(NamedTuple):
    shapes: list[shapes.Shape]
    handicaps: Floats
    variants: Records
    ranges: dict[shapes.Family, tuple[int, int]]


@lru_cache(maxsize=16)
def _catalogue(operators: frozenset[str], requested: tuple[shapes.Family, ...]) -> _Catalogue:
    allowed: list[shapes.Shape] = []
    variants: list[tuple[int, int, float, float, float]] = []
    ranges = {}
    for family in (*shapes.FAMILIES, *requested):
        start = len(variants)
        for shape in family.shapes:
            if shape.template.functions <= operators or (family is shapes.POWERS and "pow" in operators):
                variants += [
                    (len(allowed), shape.template.slot, *pair, shape.stretch) for pair in shape.starts
                ]
                allowed.append(shape)
        ranges[family] = start, len(variants)
    bits = np.array([shape.template.bits + 7.0 * shape.template.constants for shape in allowed])
    return _Catalogue(allowed, 0.04 * bits, np.array(variants, VARIANT), ranges)


class Reshaper:
    def __init__(
        self, editor: Editor, plain: Features, active: list[int], operators: frozenset[str], random: Random
    ) -> None:
        self._editor, self._random, self._plain = editor, random, plain
        self._moves = requested_moves(operators, editor.fitter.columns.own_operators)
        self._catalogue = _catalogue(operators, self._moves[1:] if self._moves else ())
        if self._moves:
            editor.templates = self._moves.templates
        self._features: dict[int, int] = {}
        programs = plain.programs
        bare = (
            (programs["length"] == 1)
            & (programs["code"][:, 0] == VARIABLE)
            & np.isin(programs["left"][:, 0], active)
        )
        self._variables = np.flatnonzero(bare).tolist()[: _WAVE_ROWS.start - LONGEST_PROGRAM]
        self.load_variables()
        self._variable_rows = list(self._features)
        self._results = np.empty(2048, SCREENED)
        self._draft, self._place = new_programs(1)[0], np.empty(MAX_LENGTH, np.int64)
        self._chance = np.random.default_rng(random.getrandbits(32))
        self.work = 0.0

    def load_variables(self) -> None:
        """Needed again after another reshaper has used the editor."""
        for row, feature in enumerate(self._variables, LONGEST_PROGRAM):
            self._load(row, feature)

    def propose(self, opened: Opened, visits: int) -> list[Edit]:
        """The edits that screen best, with more chance at each later visit."""
        catalogue, editor = self._catalogue, self._editor
        probes = list(
            dict.fromkeys(
                [
                    *self._bends(opened),
                    *self._profiles(opened),
                    *self._factors(opened),
                    *self._products(opened),
                    *self._waves(opened),
                    *(self._requested(opened, self._moves) if self._moves else ()),
                ]
            )
        )
        packed = np.array([(*catalogue.ranges[family], *rest) for family, *rest in probes], PROBE)
        self.work += int((packed["stop"] - packed["start"]).sum()) * (
            1.5e-7 + 3e-9 * len(editor.fitted.residual)
        )
        room = self._draft, self._place, editor.fitter.work.values
        count = screen(
            editor.fitted,
            opened.constants,
            packed,
            catalogue.variants,
            editor.templates,
            *room,
            self._results,
        )
        results = self._results[:count]
        variants = catalogue.variants[results["variant"]]
        scores = np.log(results["left"]) + catalogue.handicaps[variants["shape"]]
        chosen, rest = np.split(
            np.argsort(scores + JITTER * min(visits, 3) * self._chance.gumbel(size=count)), [_BEST]
        )
        if len(rest):  # a large change is screened poorly, so some come from far down the list
            chosen = np.union1d(chosen, rest[(self._chance.random(_LONG_SHOTS) ** 2 * len(rest)).astype(int)])
        layout = opened.layout
        unscaled = {
            *(site.node for site in layout.sums if not site.is_group),
            *(term.node for term in layout.terms),
        }
        edits = []
        for probe, (index, _, first, second, _) in zip(
            results["probe"][chosen], variants[chosen].tolist(), strict=True
        ):
            (_, node, row, unit), shape = probes[probe], catalogue.shapes[index]
            template = shape.with_fitted_level if node in unscaled else shape.template
            edits.append(Edit(template, node, self._features.get(row, row), first * unit, second))
        return edits

    def _bends(self, opened: Opened) -> Iterator[_Probe]:
        layout = opened.layout
        parts = {term.node for term in layout.terms if term.product}
        parts |= {node for factor in layout.factors for node in (factor.node, factor.base)}
        for site in layout.sums:
            if site.terms > 1:
                parts.add(site.node)
                if not site.is_group:
                    yield _Probe(shapes.POWERS, site.node, site.node, 1.0)
        for node in self._some(sorted(parts), _BENT_PARTS):
            yield _Probe(shapes.BENDS, node, node, 1 / opened.reach(node))

    def _profiles(self, opened: Opened) -> Iterator[_Probe]:
        """A factor or a term as a function of something inside it."""
        factors = opened.layout.factors
        compound = [factor for factor in factors if factor.kind not in VARIABLES]
        leaves = [factor.base for factor in factors if factor.kind in VARIABLES]
        of_terms = [(node, inner) for f in compound for node in {f.node, f.base} for inner in f.inner_terms]
        of_leaves = [(f.node, leaf) for f in compound for leaf in leaves if f.first <= leaf < f.node]
        whole = [
            (term.node, inner) for term in opened.layout.terms for _, inner in of_terms if inner < term.node
        ]
        for node, inner in self._some(of_terms, 4) + self._some(of_leaves, 2) + self._some(whole, 1):
            for family in self._some(shapes.PROFILES, 3):
                yield _Probe(family, node, inner, 1 / opened.reach(inner))

    def _factors(self, opened: Opened) -> Iterator[_Probe]:
        for factor in opened.layout.factors:
            for node in factor.base, factor.node:
                nearest_zero = min(opened.least[node], opened.greatest[node], key=abs)
                yield _Probe(shapes.SHIFTS, node, node, nearest_zero or opened.mean[node])
            if factor.kind == "exp":
                yield _Probe(shapes.COMPOUNDS, factor.base, factor.argument, opened.reach(factor.argument))
                continue
            yield _Probe(shapes.EXPONENTS, factor.node, factor.base, round(2 * factor.exponent) / 2 or 1.0)
            if exact(factor.exponent):
                yield _Probe(shapes.POWERS, factor.node, factor.base, factor.exponent)

    def _products(self, opened: Opened) -> Iterator[_Probe]:
        layout = opened.layout
        rows = [
            *self._variable_rows,
            *{factor.base for factor in layout.factors if factor.kind not in VARIABLES},
        ]
        for node, row in self._some([(term.node, row) for term in layout.terms for row in rows], 40):
            yield _Probe(shapes.PRODUCTS, node, row, 1.0)
        for factor in layout.factors if len(rows) > 1 else []:
            yield _Probe(shapes.SWAPS, factor.base, self._random.choice(rows), 1.0)

    def _waves(self, opened: Opened) -> Iterator[_Probe]:
        if opened.error > _FAR_OFF:
            for row, feature in zip(
                _WAVE_ROWS, self._some(self._plain.arguments, len(_WAVE_ROWS)), strict=False
            ):
                self._load(row, feature)
                yield _Probe(shapes.WAVES, opened.layout.sums[-1].node, row, 1 / self._plain.scale[feature])

    def _requested(self, opened: Opened, moves: Moves) -> Iterator[_Probe]:
        layout, values = opened.layout, self._editor.fitted.values
        terms = [term.node for term in layout.terms]
        parts = {*(site.node for site in layout.sums), *terms, *(factor.base for factor in layout.factors)}
        varying = [node for node in sorted(parts) if opened.least[node] < opened.greatest[node]]
        for node in self._some(varying, _BENT_PARTS):
            yield _Probe(moves.bends, node, node, 1 / opened.reach(node))
            yield _Probe(moves.levels, node, node, opened.reach(node))
        rows = [
            *self._variable_rows,
            *(row for row in _WAVE_ROWS if row in self._features and opened.error > _FAR_OFF),
        ]
        reaches = {row: float(np.abs(values[row]).max()) or 1.0 for row in rows}
        for node, row in self._some(list(product(varying, rows)), _BENT_PARTS):
            yield _Probe(moves.pairs, node, row, opened.reach(node) / reaches[row])
        for node, row in self._some(list(product(terms, rows)), _BENT_PARTS):
            yield _Probe(moves.factors, node, row, 1 / reaches[row])

    def _load(self, row: int, feature: int) -> None:
        self._features[row] = ~feature
        self._editor.fitted.values[row] = self._plain.table[:, feature] * self._plain.scale[feature]

    def _some(self, items: list[Item], count: int) -> list[Item]:
        return items if len(items) <= count else self._random.sample(items, count)
