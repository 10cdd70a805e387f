"""The columns that formulas are built from."""

import math
from dataclasses import dataclass

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.algebra import POSITIVE, SIGNED, Base, Sum, add, atom, constant
from eqscout.formula.definitions import Definition, column_name, definition_of, folded, mapped
from eqscout.formula.nodes import Call, Node, Variable

_FAR = 12.0  # a variable this many times its own range from zero also appears as its distance from an origin
_ORIGIN_BITS = 6.0


@dataclass(frozen=True)
class Columns:
    """The variables, then each one that is far from zero again, measured from a round number near it.

    A template's unknown function may take an expression, such as `f(x/y)`. That counts as one more variable.
    """

    names: tuple[str, ...]
    origins: tuple[tuple[int, float], ...]
    bases: tuple[Base, ...]
    varying: tuple[int, ...]
    bits: list[float]
    """What one mention of each column costs."""
    definitions: tuple[str, ...] = ()
    """The keys of the user's own operators, and then that of the template."""

    @classmethod
    def of(cls, names: tuple[str, ...], inputs: Floats, definitions: tuple[str, ...] = ()) -> "Columns":
        template = _template_among(definitions)
        names, inputs = (*names, *_expressions(template)), _with_expressions(inputs, template)
        lows, highs = inputs.min(axis=0).tolist(), inputs.max(axis=0).tolist()
        origins = tuple(
            (index, _round_origin(low, high))
            for index, (low, high) in enumerate(zip(lows, highs, strict=True))
            if 0 < _FAR * (high - low) < min(abs(low), abs(high))
        )
        signed = [low < 0 for low in lows] + [False] * len(origins)
        bases = tuple((SIGNED if negative else POSITIVE, index) for index, negative in enumerate(signed))
        varying = tuple(
            index for index in range(len(bases)) if index >= len(names) or lows[index] < highs[index]
        )
        choice = 1.0 + math.log2(max(len(varying), 1))
        return cls(
            names,
            origins,
            bases,
            varying,
            [choice] * len(names) + [choice + _ORIGIN_BITS] * len(origins),
            definitions,
        )

    @property
    def template(self) -> Definition | None:
        return _template_among(self.definitions)

    @property
    def own_operators(self) -> tuple[str, ...]:
        return self.definitions[: -1 if self.template else None]

    @property
    def expressions(self) -> dict[str, Node]:
        return _expressions(self.template)

    @property
    def spellings(self) -> list[tuple[str, float]]:
        """Each column's variable, and the origin that it is measured from."""
        return [(name, 0.0) for name in self.names] + [(self.names[i], origin) for i, origin in self.origins]

    def values(self, inputs: Floats) -> Floats:
        inputs = _with_expressions(inputs, self.template)
        return np.column_stack([inputs, *(inputs[:, index] - origin for index, origin in self.origins)])

    def of_unknown(self, name: str) -> list[int]:
        """The columns that one of the template's unknown functions may use."""
        assert self.template
        own = set(map(column_name, self.template.unknowns[name]))
        return [column for column, (variable, _) in enumerate(self.spellings) if variable in own]

    def folded(self, root: Node) -> Node:
        """A tree as the search holds it: with calls of the definitions, wherever it has their shape."""
        template = self.template
        if not (template and (arguments := template.match(root))):
            return folded(root, self.own_operators)
        variables: dict[Node, Node] = {node: Variable(name) for name, node in self.expressions.items()}
        inner = (mapped(argument, lambda node: variables.get(node, node)) for argument in arguments)
        return Call(template.key, tuple(folded(argument, self.own_operators) for argument in inner))

    def from_zero(self, base: Base) -> Sum:
        """A column in terms of the user's variables."""
        if base[1] < len(self.names):
            return atom(base)
        index, origin = self.origins[base[1] - len(self.names)]
        return add(atom(self.bases[index]), constant(-origin))

    def from_origin(self, base: Base) -> Sum:
        """A column in terms of the distance from its origin, if it has one."""
        for place, (index, origin) in enumerate(self.origins, len(self.names)):
            if index == base[1]:
                return add(atom(self.bases[place]), constant(origin))
        return atom(base)


def _template_among(definitions: tuple[str, ...]) -> Definition | None:
    return last if definitions and not (last := definition_of(definitions[-1])).name else None


def _expressions(template: Definition | None) -> dict[str, Node]:
    arguments = (node for nodes in template.unknowns.values() for node in nodes) if template else ()
    return {column_name(node): node for node in arguments if not isinstance(node, Variable)}


def _with_expressions(inputs: Floats, template: Definition | None) -> Floats:
    if not (template and (expressions := _expressions(template))):
        return inputs
    table = dict(zip(template.variables, inputs.T, strict=True))
    return np.column_stack([inputs, *(Formula(node).predict(table) for node in expressions.values())])


def _round_origin(low: float, high: float) -> float:
    """The number with the fewest digits that lies at or a little below the range."""
    digits = -math.ceil(math.log10(abs(low)))
    while low - (origin := round(math.floor(low * 10.0**digits) / 10.0**digits, digits)) > high - low:
        digits += 1
    return min(origin, low)
