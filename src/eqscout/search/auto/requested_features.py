"""Features for the operators that a search has only on request: kinks, steps, erf, and the user's own."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, permutations, product
from random import Random
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.definitions import mapped
from eqscout.formula.nodes import Call, Node, Real, Variable, call
from eqscout.formula.parser import parse
from eqscout.kernels.program import FREE, MAX_LENGTH, new_programs, write_program
from eqscout.search.auto.features import Family, Features, collect
from eqscout.search.auto.requested_shapes import CALL_BITS, smooth_functions
from eqscout.search.fitter import Fitter
from eqscout.search.translation import instructions_of

_MOST_FEATURES = 1500
_BARE_CALLS = 60
_STARTS_FOR_A_CONSTANT = 14
_THRESHOLDS = 64
_KINKS = 16
# Each compares a variable or a product g with h, which is a constant or a multiple of another variable.
_PIECEWISE = {
    "abs": ["abs(g - h)"],
    "sign": ["sign(g - h)"],
    "step": ["step(g - h)", "step(h - g)"],
    "max": ["max(g, h)", "max(g - h, 0)", "max(h - g, 0)"],
    "min": ["min(g, h)"],
}
_FORMS = ("g", "p*g", "g - q", "p*(g - q)")


def requested_features(fitter: Fitter, active: list[int], random: Random) -> Features | None:
    """Drawn anew at each restart, so that in time every way to fill the arguments has its turn."""
    operators = fitter.problem.rules.operators
    functions = smooth_functions(operators, fitter.columns.own_operators)
    if not (active and (functions or operators & {*_PIECEWISE})):
        return None
    maker = _Maker(fitter, active, random)
    makers = [
        maker.piecewise(text) for name in sorted(operators & {*_PIECEWISE}) for text in _PIECEWISE[name]
    ]
    makers += [maker.calls(*function) for function in functions]
    families: list[Family] = []
    for each in makers:
        room = _MOST_FEATURES // min(len(makers), 3)
        for family in each:
            families.append(family)
            if (room := room - len(family.programs)) < 0:
                break
    return collect(families, fitter)


class _Operand(NamedTuple):
    node: Node
    values: Floats
    bits: float


class _Maker:
    def __init__(self, fitter: Fitter, active: list[int], random: Random) -> None:
        self._random, self._chance = random, np.random.default_rng(random.getrandbits(32))
        self._places = {str(column): column for column in active}
        self._columns = [
            _Operand(Variable(str(column)), fitter.inputs[:, column], fitter.columns.bits[column])
            for column in random.sample(active, len(active))
        ]
        self._starts: list[Floats] = []

    def piecewise(self, text: str) -> Iterator[Family]:
        pairs = list(permutations(self._columns, 2))
        self._random.shuffle(pairs)
        products = [(self._product(), None) for _ in pairs[:4]]
        for g, other in [*product(self._columns, [None]), *pairs[:8], *products]:
            with np.errstate(all="ignore"):
                levels = np.unique(g.values / other.values if other else g.values)
                middles = (levels[1:] + levels[:-1]) * 0.50000001
            if len(middles := middles[np.isfinite(middles)]):
                count = min(len(middles), _THRESHOLDS if text[0] == "s" and not other else _KINKS)
                h = self._constant(middles[np.linspace(0, len(middles) - 1, count).round().astype(int)])
                tree = _filled(text, g=g.node, h=call("mul", h, other.node) if other else h)
                yield from self._family(tree, CALL_BITS + 3 + g.bits + (other.bits if other else 0))

    def calls(self, key: str, count: int) -> Iterator[Family]:
        for roles in self._roles(count):
            if varying := [g for g, form in roles if form]:
                constants = sum(len({*form} & {"p", "q"}) if form else 1 for _, form in roles)
                size = max(min(constants, 3) * _STARTS_FOR_A_CONSTANT, 1)
                arguments = [
                    self._argument(g, form, size) if form else self._parameter(varying[0], size)
                    for g, form in roles
                ]
                yield from self._family(Call(key, tuple(arguments)), CALL_BITS + sum(g.bits for g in varying))

    def _roles(self, count: int) -> Iterator[list[tuple[_Operand, str]]]:
        """For each argument, an operand and its form, which is empty for a constant.

        Variables alone come first. Then calls with one varying argument take turns with random mixtures.
        """
        random, columns = self._random, self._columns
        for chosen in islice(permutations(columns, count), _BARE_CALLS):
            yield [(g, "g") for g in chosen]
        single = list(product(columns, range(count), _FORMS))
        for g, main, form in random.sample(single, len(single)):
            yield [(g, form if place == main else "") for place in range(count)]
            for _ in range(min(len(columns) - 1, 2)):
                operands = (
                    self._product() if random.random() < 0.6 / count else random.choice(columns)
                    for _ in range(count)
                )
                yield [(operand, random.choice(("", "g", "g", "p*g", "p*g"))) for operand in operands]

    def _product(self) -> _Operand:
        chosen = self._random.sample(self._columns, min(len(self._columns), self._random.choice((2, 2, 3))))
        node, values, bits = chosen[0]
        for other in chosen[1:]:
            divides = self._random.random() < 0.5 and other.values.all()
            node, bits = call("div" if divides else "mul", node, other.node), bits + other.bits + 1
            values = values / other.values if divides else values * other.values
        return _Operand(node, values, bits)

    def _argument(self, g: _Operand, form: str, size: int) -> Node:
        parts = {"g": g.node}
        if "p" in form:
            reach = np.ptp(g.values) if "q" in form else np.abs(g.values).max()
            signs = self._chance.choice([-1, 1, 1], size)
            parts["p"] = self._constant(signs * 10 ** self._chance.uniform(-0.3, 1.5, size) / (reach or 1.0))
        if "q" in form:
            parts["q"] = self._constant(self._chance.choice(g.values, size) * 1.0000001)
        return _filled(form, **parts)

    def _parameter(self, g: _Operand, size: int) -> Node:
        """A constant argument may be a place, a width, a rate or a pure number."""
        span, chance = np.ptp(g.values) or 1.0, self._chance
        choices = [
            chance.choice(g.values, size) * 1.0000001,
            span * 10 ** chance.uniform(-1.5, 0, size),
            10 ** chance.uniform(-0.3, 1.3, size) / span,
            10 ** chance.uniform(-0.7, 0.7, size),
        ]
        return self._constant(
            np.choose(chance.integers(4, size=size), choices) * chance.choice([-1, *[1] * 9], size)
        )

    def _constant(self, starts: Floats) -> Node:
        """It stands for the starts by their number, until `_family` fills them in."""
        self._starts.append(starts)
        return Real(float(len(self._starts)))

    def _family(self, tree: Node, bits: float) -> Iterator[Family]:
        starts, self._starts = self._starts, []
        if len(instructions := instructions_of(tree, self._places)) <= MAX_LENGTH // 2:
            programs = new_programs(1)
            write_program(programs[0], instructions)
            programs = np.repeat(programs, len(starts[0]) if starts else 1)
            for place, (code, _, _, number) in enumerate(instructions):
                if code == FREE:
                    programs["value"][:, place] = starts[int(number) - 1]
            yield Family(programs, len(starts), bits)


def _filled(text: str, **parts: Node) -> Node:
    return mapped(_parsed(text), lambda node: parts[node.name] if isinstance(node, Variable) else node)


_parsed = lru_cache(maxsize=32)(parse)
