"""Read-outs: ways to look at the target in which a law is linear in a few small trees."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from eqscout.arrays import Floats, Record
from eqscout.formula.algebra import Sum, add, atom, constant, divide, function, multiply, power, scale
from eqscout.formula.rewrites import attempt
from eqscout.kernels.evaluate import new_values, predict
from eqscout.kernels.program import new_programs
from eqscout.kernels.random import Generator
from eqscout.kernels.rows import aligned_zeros, make_rows
from eqscout.search.auto import evolution
from eqscout.search.auto.trees import decode
from eqscout.search.fitter import Fitter


@dataclass(frozen=True)
class ReadOut:
    """`transform(y) = P/Q`, with P and Q sums of trees; or, if logarithmic, `log|y|` as a sum of logarithms."""

    name: str
    transform: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """Of the target against its transform. It turns the read-out's errors into the target's."""
    invert: Callable[[Sum], Sum]
    applies: Callable[[Floats], bool] = lambda y: True
    """Given the target, with its sign turned if it is never positive."""
    needs: frozenset[str] = frozenset()
    logarithmic: bool = False
    prior: float = 1.0


def _log_size(y: Floats) -> Floats:
    return np.log(np.abs(y))


def _positive(y: Floats) -> bool:
    return bool(y.min() >= 0)


READ_OUTS = (
    ReadOut("product", _log_size, np.abs, tuple, needs=frozenset({"mul"}), logarithmic=True, prior=3),
    ReadOut("ratio", np.positive, np.ones_like, tuple, prior=2),
    ReadOut("reciprocal", np.reciprocal, np.square, partial(power, exponent=-1.0), needs=frozenset({"div"})),
    ReadOut("square", np.square, lambda y: 0.5 / y, partial(power, exponent=0.5), _positive, frozenset({"sqrt"})),
    ReadOut("exponential", _log_size, np.abs, partial(function, "exp"), _positive, frozenset({"exp"}), prior=0.5),
    ReadOut(
        "cosine", np.cos, lambda y: 1 / np.sin(y), partial(function, "acos"),
        lambda y: bool(y.min() >= 0 and 1 < y.max() <= math.pi), frozenset({"acos"}), prior=0.5,
    ),
)  # fmt: skip


class Population:
    """The archive of one read-out."""

    def __init__(self, read_out: ReadOut, fitter: Fitter, columns: list[int], grammar: Record, thrift: float) -> None:
        self.read_out, self._fitter, self._grammar = read_out, fitter, grammar
        target = fitter.noise.target
        self._sign = -1.0 if target.max() <= 0 else 1.0
        with np.errstate(all="ignore"):
            seen = read_out.transform(self._sign * target)
            weights = np.abs(fitter.noise.weights * read_out.slope(self._sign * target))
            usable = np.isfinite(seen * weights)
        inputs = fitter.inputs[usable]
        self.viable = read_out.applies(self._sign * target) and len(inputs) >= max(3, len(target) // 2)
        if not self.viable:
            return
        powers = [column for column in columns if inputs[:, column].all()]
        self._powers = powers if read_out.logarithmic and len(powers) + 3 <= len(inputs) else []
        rows = make_rows(inputs, seen[usable], weights[usable])
        self._habitat = evolution.Habitat(
            rows.columns,
            aligned_zeros(evolution.VECTORS, len(rows.target)),
            aligned_zeros(evolution.MAX_UNKNOWNS, len(rows.target)),
            new_values(len(inputs)),
            np.zeros(evolution.NICHES + 1, evolution.MEMBER),
            evolution.new_trees(),
        )
        self._habitat.vectors[: evolution.RESIDUAL] = rows.target, rows.weights, rows.target * rows.weights
        fixed = [rows.weights, *(rows.weights * _log_size(rows.columns[column]) for column in self._powers)]
        self._habitat.basis[: len(fixed)] = fixed
        archive = self._archive = np.zeros(1, evolution.ARCHIVE)[0]
        archive["logarithmic"], archive["fixed"], archive["measured"] = read_out.logarithmic, len(fixed), len(inputs)
        archive["most_trees"], archive["thrift"], archive["score"] = evolution.MAX_TREES, thrift, math.inf
        evolution.set_fixed_columns(archive, self._habitat.basis)
        self._programs = new_programs(evolution.MAX_TREES)

    @property
    def best_score(self) -> float:
        return float(self._archive["score"].min())

    def evolve(self, generator: Generator, broods: int) -> int:
        return evolution.evolve(self._archive, self._habitat, self._grammar, self._programs[0], generator, broods)

    def news(self, within: float) -> list[Sum]:
        """The best member not yet read, as formulas, if its score is `within` that of the best of all."""
        scores = np.where(self._archive["unread"], self._archive["score"], math.inf)
        niche = int(scores.argmin())
        if not scores[niche] < self.best_score + within:
            return []
        self._archive["unread"][niche] = False
        member, trees = self._habitat.members[niche], self._habitat.trees[niche]
        programs = self._programs[: member["count"]]
        for tree, program in zip(trees, programs, strict=False):
            decode(tree, program)
        terms = [self._fitter.canonical(program) for program in programs]
        if None in terms:
            return []
        level, *coefficients = member["coefficients"].tolist()
        parts = list(zip(terms, trees["special"].tolist(), coefficients[len(self._powers) :], strict=False))
        if not self.read_out.logarithmic:
            return list(filter(None, [attempt(partial(self._ratio, level, parts))]))
        values = [*self._fitter.inputs.T[self._powers], *predict(programs, self._fitter.inputs)]
        variables = [atom(self._fitter.columns.bases[column]) for column in self._powers]
        parts = [(variable, 1, exponent) for variable, exponent in zip(variables, coefficients, strict=False)] + parts
        ways = (attempt(partial(_product, level, parts, values, slack)) for slack in (0.3, 0.02))
        return list(filter(None, dict.fromkeys(ways)))

    def _ratio(self, level: float, parts: list[tuple[Sum, int, float]]) -> Sum:
        above, below = constant(level), constant(1.0)
        for term, special, coefficient in parts:
            if special:
                below = add(below, scale(term, -coefficient))
            else:
                above = add(above, scale(term, coefficient))
        return scale(self.read_out.invert(divide(above, below)), self._sign)


def _product(level: float, parts: list[tuple[Sum, int, float]], values: list[Floats], slack: float) -> Sum:
    """Exponents within `slack` of a half-integer are taken to be one. A base that changes sign needs an integer."""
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
