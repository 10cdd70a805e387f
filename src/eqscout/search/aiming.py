"""Starting values for constants that have none, drawn so that each part of the formula has a sensible size.

In `A*exp(-E/T)` the argument of exp should be neither tiny nor huge, which gives E the size of T. In `x - c`,
c should be like x. Such wishes are passed down the tree, for many trials at once, so no unit matters.
"""

from collections.abc import Mapping

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Node, Variable, walk
from eqscout.formula.operators import OPERATORS

_POWERS = {"square": 2.0, "sqrt": 0.5, "inv": -1.0}
# The size of a function's argument, from and to a power of ten.
_REACH = {"exp": (-0.7, 2.1), "sin": (0.0, 2.2), "cos": (0.0, 2.2), "asin": (-1.0, 0.0), "acos": (-1.0, 0.0)}
_USUAL_REACH = (-0.7, 1.4)


class Aim:
    """One batch of trials. Every array has a row for each trial, and a column or one for each measurement."""

    def __init__(self, known: Mapping[str, Floats], trials: int, generator: np.random.Generator) -> None:
        """`known` holds the variables, and the constants that keep their values."""
        self.values = {name: np.atleast_2d(value) for name, value in known.items()}
        self._shape, self._generator = (trials, 1), generator

    def at(self, node: Node, wish: Floats) -> Floats:
        """Set the constants in `node` so that it is about `wish`, as far as they can. Returns its values."""
        if isinstance(node, Variable):
            return self.values.setdefault(node.name, np.broadcast_to(wish, self._shape))
        if not isinstance(node, Call):
            return np.atleast_2d(Formula(node).predict({}))
        name, first = node.operator, node.arguments[0]
        if name == "pow":
            values = self._power(first, node.arguments[1], wish)
        elif len(node.arguments) == 2:
            values = self._pair(node, wish)
        elif name == "neg":
            values = [self.at(first, -wish)]
        elif name in _POWERS:
            values = [self.at(first, np.abs(wish) ** (1 / _POWERS[name]))]
        else:
            sign = 1.0 if name == "log" else self._signs()
            values = [self.at(first, sign * self._decades(*_REACH.get(name, _USUAL_REACH)))]
        return np.asarray(OPERATORS[name].value(*values))

    def _power(self, base: Node, exponent: Node, wish: Floats) -> list[Floats]:
        is_known = not any(isinstance(part, Variable) for part in walk(exponent))
        times = self.at(exponent, self._generator.uniform(-2.5, 4, self._shape))
        return [self.at(base, np.abs(wish) ** (1 / times) if is_known else self._decades(-0.7, 0.7)), times]

    def _pair(self, node: Call, wish: Floats) -> list[Floats]:
        """The side that is less free to choose its size goes first, and the other one follows it."""
        name, swapped = (
            node.operator,
            self._is_scalable(node.arguments[0]) > self._is_scalable(node.arguments[1]),
        )
        leader, follower = node.arguments[:: -1 if swapped else 1]
        if name in ("mul", "div"):
            led = self.at(leader, self._decades(-0.5, 0.5))
            size = self._size(led)
            wanted = wish / size if name == "mul" else wish * size if swapped else size / wish
        else:
            led = self.at(leader, wish * self._decades(-0.7, 0.3))
            one, sign = self._on_some_row(led), -1.0 if name == "add" else 1.0
            alike = self._signs() * self._size(led) * self._decades(-1.5, 1)
            wanted = self._either(sign * one, sign * one, alike, alike, sign * (one - wish))
        return [led, self.at(follower, wanted)][:: -1 if swapped else 1]

    def _is_scalable(self, node: Node) -> bool:
        match node:
            case Variable(name):
                return name not in self.values
            case Call("mul" | "div", parts):
                return any(map(self._is_scalable, parts))
            case Call("add" | "sub" | "max" | "min" | "neg" | "abs" | "square" | "sqrt" | "inv", parts):
                return all(map(self._is_scalable, parts))
            case Call("pow", (base, _)):
                return self._is_scalable(base)
        return False

    def _size(self, values: Floats) -> Floats:
        largest, span = np.abs(values).max(axis=1, keepdims=True), np.ptp(values, axis=1, keepdims=True)
        size = self._either(largest, span, np.abs(self._on_some_row(values)))
        return np.where(size > 0, size, largest)

    def _on_some_row(self, values: Floats) -> Floats:
        rows = self._generator.integers(values.shape[1], size=self._shape)
        return np.take_along_axis(np.broadcast_to(values, (self._shape[0], values.shape[1])), rows, axis=1)

    def _either(self, *choices: Floats) -> Floats:
        return np.asarray(np.choose(self._generator.integers(len(choices), size=self._shape), choices))

    def _decades(self, low: float, high: float) -> Floats:
        return 10 ** self._generator.uniform(low, high, self._shape)

    def _signs(self) -> Floats:
        return self._generator.choice([-1.0, 1.0], self._shape)
