"""How a formula's value depends on its fitted constants."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.formula import Formula
from eqscout.formula.nodes import Call, Node, Real, is_fitted, walk
from eqscout.formula.operators import OPERATORS
from eqscout.formula.prediction import Table


def fitted_constants(formula: Formula) -> list[float]:
    """In the order and with the sign of their first appearance."""
    firsts: dict[float, float] = {}
    for node in walk(formula.root):
        if is_fitted(node):
            firsts.setdefault(abs(node.value), node.value)
    return list(firsts.values())


def slopes(formula: Formula, table: Table) -> Floats:
    """The derivative by each fitted constant, with shape (rows, constants). 0 where it is not finite."""
    constants = fitted_constants(formula)
    places = {abs(value): place for place, value in enumerate(constants)}
    predicted = formula.predict(table)
    result = np.zeros((len(predicted), len(constants)))
    with np.errstate(all="ignore"):
        for value, adjoint in _adjoints(formula.root, predicted, 1.0, table):
            place = places[abs(value)]
            result[:, place] += adjoint * math.copysign(1.0, value * constants[place])
    return np.nan_to_num(result, posinf=0.0, neginf=0.0)


def _adjoints(node: Node, value: Any, adjoint: Any, table: Table) -> Iterator[tuple[float, Any]]:
    """Each fitted constant, with the derivative by it. A recursive closure would keep the table alive."""
    if is_fitted(node):
        yield node.value, adjoint
    elif isinstance(node, Call):
        values = [Formula(argument).predict(table) for argument in node.arguments]
        for argument, own, slope in zip(node.arguments, values, OPERATORS[node.operator].slopes, strict=True):
            if any(is_fitted(part) for part in walk(argument)):
                yield from _adjoints(argument, own, adjoint * slope(*values, value), table)


def with_constants(node: Node, values: dict[float, float]) -> Node:
    """The tree with each fitted constant's magnitude replaced by its entry in `values`."""
    if is_fitted(node):
        return Real(math.copysign(1.0, node.value) * values[abs(node.value)])
    if isinstance(node, Call):
        return Call(node.operator, tuple(with_constants(argument, values) for argument in node.arguments))
    return node
