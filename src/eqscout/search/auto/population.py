"""The archive of one read-out, and the formulas that its members stand for."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Record, Records
from eqscout.formula.algebra import Sum, add, atom, constant, divide, function, multiply, power, scale
from eqscout.formula.rewrites import attempt
from eqscout.kernels.evaluate import new_values, predict
from eqscout.kernels.program import new_programs
from eqscout.kernels.random import Generator
from eqscout.kernels.rows import aligned_zeros, make_rows, padded
from eqscout.search.auto import evolution
from eqscout.search.auto.readouts import ReadOut
from eqscout.search.auto.trees import TREE, decode
from eqscout.search.fitter import Fitter
from eqscout.search.translation import programs_of

_TREE_BYTES = np.dtype((np.void, TREE.itemsize))  # NumPy copies records field by field, and these at once


class _Part(NamedTuple):
    term: Sum
    special: bool
    coefficient: float


class Population:
    """Searches for what is left of the target once it is divided by `factor`."""

    def __init__(
        self,
        read_out: ReadOut,
        fitter: Fitter,
        factor: Sum,
        columns: list[int],
        grammar: Record,
        thrift: float,
        trees: int,
    ) -> None:
        self._read_out, self._fitter, self._grammar = read_out, fitter, grammar
        with np.errstate(all="ignore"):
            divisor = predict(programs_of([factor]), fitter.inputs)[0]
            left = fitter.noise.target / divisor
            sign = -1.0 if left.max() <= 0 else 1.0
            left *= sign
            seen = read_out.transform(left)
            weights = np.abs(fitter.noise.weights * divisor * read_out.slope(left))
            usable = np.isfinite(seen * weights / (left if read_out.quadratic else 1))
            self.viable = read_out.applies(left) and usable.sum() >= max(3, len(left) // 2)
        if not self.viable:
            return
        self._factor, inputs, left = scale(factor, sign), fitter.inputs[usable], left[usable]
        powers = [column for column in columns if inputs[:, column].all()]
        self._powers = powers if read_out.logarithmic and len(powers) + 3 <= len(inputs) else []
        rows = make_rows(inputs, seen[usable], weights[usable])
        partner, slope = (padded(left), padded(0.5 / left)) if read_out.quadratic else (rows.target, 1.0)
        fixed = [1.0, *np.log(np.abs(rows.columns[self._powers])), *[partner] * read_out.quadratic]
        self._habitat = habitat = evolution.Habitat(
            rows.columns,
            aligned_zeros(evolution.VECTORS, len(rows.target)),
            aligned_zeros(evolution.MAX_UNKNOWNS, len(rows.target)),
            new_values(len(inputs)),
            np.zeros(evolution.NICHES + 1, evolution.MEMBER),
            evolution.new_trees(),
        )
        self._put_away(habitat.trees)
        habitat.vectors[: evolution.PARTNER_SLOPE] = [
            rows.weights * vector for vector in (1.0, rows.target, partner)
        ]
        habitat.vectors[evolution.PARTNER_SLOPE] = slope
        habitat.basis[: len(fixed)] = [rows.weights * column for column in fixed]
        archive = self._archive = np.zeros(1, evolution.ARCHIVE)[0]
        for field in "logarithmic", "quadratic", "special":
            archive[field] = getattr(read_out, field)
        archive["fixed"], archive["measured"], archive["score"] = len(fixed), len(inputs), math.inf
        archive["most_trees"], archive["thrift"] = trees, thrift
        evolution.set_fixed_columns(archive, habitat.basis)
        self._programs = new_programs(evolution.MAX_TREES)

    @property
    def best_score(self) -> float:
        return float(self._archive["score"].min())

    def mark_unread(self) -> None:
        self._archive["unread"] = True

    def evolve(self, generator: Generator, broods: int) -> int:
        trees = np.empty(self._is_used.shape, TREE)
        trees.view(_TREE_BYTES)[self._is_used] = self._habitat.trees.view(_TREE_BYTES)
        habitat = self._habitat._replace(trees=trees)
        scored = evolution.evolve(self._archive, habitat, self._grammar, self._programs[0], generator, broods)
        self._put_away(trees)
        return scored

    def _put_away(self, trees: Records) -> None:
        """Between its turns it keeps only the trees in use, as a search with units has many populations."""
        self._is_used = np.ones(trees.shape, dtype=bool)
        counts = self._habitat.members["count"][: evolution.NICHES, None]
        self._is_used[: evolution.NICHES] = np.arange(evolution.MAX_TREES) < counts
        self._habitat = self._habitat._replace(trees=trees.view(_TREE_BYTES)[self._is_used].view(TREE))

    def news(self, within: float) -> list[Sum]:
        """The best member not yet read, as formulas, if its score is `within` that of the best of all."""
        scores = np.where(self._archive["unread"], self._archive["score"], math.inf)
        niche = int(scores.argmin())
        if not scores[niche] < self.best_score + within:
            return []
        self._archive["unread"][niche] = False
        member, trees = self._habitat.members[niche], self._habitat.trees[self._is_used[:niche].sum() :]
        programs, coefficients = self._programs[: member["count"]], member["coefficients"].tolist()
        parts = []
        for tree, program, coefficient in zip(
            trees, programs, coefficients[self._archive["fixed"] :], strict=False
        ):
            decode(tree, program)
            if (term := self._fitter.canonical(program)) is None:
                return []
            parts.append(_Part(term, bool(tree["special"]), coefficient))
        ways: list[Callable[[], Sum]]
        if self._read_out.logarithmic:
            values = [*self._fitter.inputs.T[self._powers], *predict(programs, self._fitter.inputs)]
            variables = (atom(self._fitter.columns.bases[column]) for column in self._powers)
            parts[:0] = [
                _Part(term, True, number) for term, number in zip(variables, coefficients[1:], strict=False)
            ]
            ways = [partial(_product, coefficients[0], parts, values, slack) for slack in (0.3, 0.02)]
        elif self._read_out.quadratic:
            ways = [partial(_quadratic_root, coefficients, parts, side) for side in (1.0, -1.0)]
        else:
            ways = [lambda: self._read_out.invert(_ratio(coefficients[0], parts))]
        formulas = (attempt(partial(self._times_factor, way)) for way in ways)
        return list(filter(None, dict.fromkeys(formulas)))

    def _times_factor(self, rest: Callable[[], Sum]) -> Sum:
        return multiply(self._factor, rest())


def _total(start: float, parts: list[_Part], special: bool) -> Sum:
    total = constant(start)
    for part in parts:
        if part.special == special:
            total = add(total, scale(part.term, part.coefficient))
    return total


def _ratio(level: float, parts: list[_Part]) -> Sum:
    """t = P + S*t, so t = P/(1 - S)."""
    return divide(_total(level, parts, special=False), scale(_total(-1.0, parts, special=True), -1.0))


def _quadratic_root(fixed: list[float], parts: list[_Part], side: float) -> Sum:
    """y**2 = P + S*y, so y = S/2 + sqrt(S**2/4 + P), or the other root."""
    half = scale(_total(fixed[1], parts, special=True), 0.5)
    return add(half, scale(power(add(power(half, 2.0), _total(fixed[0], parts, special=False)), 0.5), side))


def _product(level: float, parts: list[_Part], values: list[Floats], slack: float) -> Sum:
    """Exponents within `slack` of a half-integer are rounded. A base that changes sign needs an integer."""
    result = constant(math.exp(level))
    for (term, is_power, number), value in zip(parts, values, strict=True):
        if not is_power:
            result = multiply(result, function("exp", scale(term, number)))
            continue
        half = round(2 * number) / 2
        if value.min() < 0 < value.max():
            number = float(round(number))
        elif abs(number - half) < slack:
            number = half
        result = multiply(result, power(scale(term, -1.0 if value.max() <= 0 else 1.0), number))
    return result
