"""Edits that bend or replace a part of a formula, chosen by screening."""

from collections.abc import Iterator
from random import Random

import numpy as np

from eqscout.formula.algebra import VARIABLES
from eqscout.formula.numbers import exact
from eqscout.kernels.program import MAX_LENGTH, VARIABLE, new_programs
from eqscout.search.auto import shapes
from eqscout.search.auto.features import Features
from eqscout.search.auto.screening import PROBE, SCREENED, VARIANT, screen
from eqscout.search.auto.tuning import T
from eqscout.search.editor import TEMPLATES, Edit, Editor, Opened

LONGEST_PROGRAM = 80
"""The rows of values past this hold the variables, where a template can read them."""

_FAMILIES = {
    "bend": shapes.BENDS,
    "profile": shapes.PROFILES,
    "shift": shapes.SHIFTS,
    "exponent": shapes.EXPONENTS,
    "power": shapes.POWERS,
    "compound": shapes.COMPOUNDS,
    "wave": shapes.WAVES,
    "product": shapes.PRODUCTS,
    "swap": shapes.SWAPS,
}
_Probe = tuple[str, int, int, float]
"""A family, the node to replace, the row of g, and the unit of the starts."""


class Reshaper:
    def __init__(
        self, editor: Editor, plain: Features, active: list[int], operators: frozenset[str], random: Random
    ) -> None:
        self._editor, self._random, self._plain = editor, random, plain
        programs = plain.programs
        bare = np.flatnonzero((programs["length"] == 1) & (programs["code"][:, 0] == VARIABLE)).tolist()
        features = [feature for feature in bare if programs["left"][feature, 0] in active]
        self._variables = {LONGEST_PROGRAM + place: ~feature for place, feature in enumerate(features)}
        editor.fitted.values[list(self._variables)] = editor.fitter.rows.columns[
            programs["left"][features, 0]
        ]
        self._features = dict(self._variables)
        self._shapes: list[shapes.Shape] = []
        self._ranges, variants = {}, list[tuple[int, int, float, float, float]]()
        for name, family in _FAMILIES.items():
            start = len(variants)
            for shape in family:
                if shape.template.functions <= operators or (name == "power" and "pow" in operators):
                    stretch = (
                        0.0
                        if "q*" in shape.template.text and name == "wave"
                        else (1.0 if name == "wave" else T.stretch)
                        if "p*" in shape.template.text or "+ p" in shape.template.text
                        else 1.0
                    )
                    variants += [
                        (len(self._shapes), shape.template.slot, *pair, stretch) for pair in shape.starts
                    ]
                    self._shapes.append(shape)
            self._ranges[name] = start, len(variants)
        self._variants, self._variant_list = np.array(variants, VARIANT), variants
        self._handicaps = np.array(
            [shape.template.bits + 7.0 * shape.template.constants for shape in self._shapes]
        )
        self._results = np.empty(2048, SCREENED)
        self._draft, self._place = new_programs(1)[0], np.empty(MAX_LENGTH, np.int64)
        self._jitter = np.random.default_rng(random.getrandbits(32))
        self.work = 0.0

    def propose(self, opened: Opened, visit: int) -> list[Edit]:
        probes = list(dict.fromkeys(self._probes(opened)))
        if not probes:
            return []
        packed = np.array([(*self._ranges[family], *rest) for family, *rest in probes], PROBE)
        editor = self._editor
        self.work += int((packed["stop"] - packed["start"]).sum()) * (
            1.5e-7 + 3e-9 * len(editor.fitted.residual)
        )
        count = screen(
            editor.fitted, opened.constants, packed, self._variants, TEMPLATES, self._draft, self._place,
            editor.fitter.work.values, self._results,
        )  # fmt: skip
        results = self._results[:count]
        scores = (
            np.log(results["left"])
            + T.shandicap * self._handicaps[self._variants["shape"][results["variant"]]]
        )
        order = np.argsort(scores + T.jitter * min(visit, 3) * self._jitter.gumbel(size=count))
        # Some come from far down the list, since a large change is screened poorly.
        chosen = (
            [
                *order[: T.reshapes],
                *order[T.reshapes :][(self._jitter.random(T.wild) ** 2 * (count - T.reshapes)).astype(int)],
            ]
            if count > T.reshapes
            else order
        )
        unscaled = {site.node for site in opened.layout.sums if not site.is_group} | {
            term.node for term in opened.layout.terms
        }
        edits = []
        for _, probe, variant in results[chosen].tolist():
            _, node, row, scale = probes[probe]
            index, _, first, second, _ = self._variant_list[variant]
            shape = self._shapes[index]
            chosen_template = shape.with_fitted_level if node in unscaled else shape.template
            edits.append(Edit(chosen_template, node, self._features.get(row, row), first * scale, second))
        return edits

    def _probes(self, opened: Opened) -> Iterator[_Probe]:
        layout, random = opened.layout, self._random
        reach = [
            max(-least, greatest) or 1.0
            for least, greatest in zip(opened.least, opened.greatest, strict=True)
        ]
        terms = [term.node for term in layout.terms if term.product]
        parts = {
            *terms,
            *(site.node for site in layout.sums),
            *(n for f in layout.factors for n in (f.node, f.base)),
        }
        for node in self._some(sorted(parts), T.bends) if terms else []:
            yield "bend", node, node, 1 / reach[node]
        compound = [factor for factor in layout.factors if factor.kind not in VARIABLES]
        within = [(node, inner) for f in compound for node in {f.node, f.base} for inner in f.inner_terms]
        leaves = [f.base for f in layout.factors if f.kind in VARIABLES]
        around = [(f.node, leaf) for f in compound for leaf in leaves if f.first <= leaf < f.node]
        for node, inner in self._some(within, T.profiles) + self._some(around, 2):
            yield "profile", node, inner, 1 / reach[inner]
        for factor in layout.factors:
            for node in factor.base, factor.node:
                yield (
                    "shift",
                    node,
                    node,
                    min(opened.least[node], opened.greatest[node], key=abs) or opened.mean[node],
                )
            if factor.kind == "exp":
                yield "compound", factor.base, factor.argument, reach[factor.argument]
            else:
                yield "exponent", factor.node, factor.base, round(2 * factor.exponent) / 2 or 1.0
                if exact(factor.exponent):
                    yield "power", factor.node, factor.base, factor.exponent
        for site in layout.sums:
            if site.terms > 1 and not site.is_group:
                yield "power", site.node, site.node, 1.0
        if opened.error > 0.02 and self._plain.arguments:
            for row in range(MAX_LENGTH - T.waves, MAX_LENGTH):
                feature = random.choice(self._plain.arguments)
                self._features[row] = ~feature
                self._editor.fitted.values[row] = self._plain.table[:, feature] * self._plain.scale[feature]
                yield "wave", layout.sums[-1].node, row, 1 / self._plain.scale[feature]
        rows = [*self._variables, *{factor.base for factor in compound}]
        for node, row in self._some([(term.node, row) for term in layout.terms for row in rows], 40):
            yield "product", node, row, 1.0
        for factor in layout.factors if len(rows) > 1 else []:
            yield "swap", factor.base, random.choice(rows), 1.0

    def _some(self, choices: list, count: int) -> list:
        return choices if len(choices) <= count else self._random.sample(choices, count)
