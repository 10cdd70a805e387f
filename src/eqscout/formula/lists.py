"""A tree as nested lists, such as `["mul", 0.5, ["square", "v"]]`. Unlike text, they keep every node."""

import reprlib
from typing import Any

from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable
from eqscout.formula.operators import OPERATORS
from eqscout.formula.parser import MAX_DEPTH


def to_lists(node: Node) -> Any:
    match node:
        case Variable(name):
            return name
        case Real(value, given):
            return ["given", float(value)] if given else float(value)
        case Integer(value):
            return int(value)
        case Pi():
            return ["pi"]
        case Call(operator, arguments):
            return [operator, *map(to_lists, arguments)]


def from_lists(tree: Any, depth: int = 0) -> Node:
    match tree:
        case str():
            return Variable(tree)
        case float() if abs(tree) < float("inf"):
            return Real(tree)
        case int() if abs(tree) < 1e308:
            return Integer(int(tree))
        case ["given", float(value)] if abs(value) < float("inf"):
            return Real(value, given=True)
        case ["pi"]:
            return Pi()
        case [str(name), *parts] if name in OPERATORS and len(parts) == OPERATORS[name].arity:
            if depth < MAX_DEPTH:
                return Call(name, tuple(from_lists(part, depth + 1) for part in parts))
    raise ValueError(f"{reprlib.repr(tree)} is no part of a formula")
