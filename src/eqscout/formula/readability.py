"""How hard a formula is to read, for choosing among the spellings of one function."""

import math

from eqscout.formula.nodes import Call, Integer, Node, Real, Variable, walk
from eqscout.formula.numbers import apparent_digits

_PLAIN = ("neg", "square", "sqrt")


def reading_effort(root: Node) -> float:
    nodes = list(walk(root))
    digits = sum(
        apparent_digits(size) for size in {abs(node.value) for node in nodes if isinstance(node, Real)}
    )
    # A law that is zero at zero should show it: 3*x/(x + 2), and not 3 - 6/(x + 2).
    terms = root.arguments if isinstance(root, Call) and _is(root, "add", "sub") else ()
    offset = any(isinstance(term, Real | Integer) for term in terms)
    return 0.8 * digits + 2 * (offset and len(nodes) > 5) + sum(map(_own_effort, nodes))


def _own_effort(node: Node) -> float:
    match node:
        case Variable():
            return 1.5
        case Integer(value):
            return 0.7 + 0.3 * math.log2(abs(value) or 1)
        case Call("neg", _):
            return 0.4
        case Call("div", (above, below)):
            return 0.7 + 2 * _holds(below, "div") + _is(above, "add", "sub")
        case Call("mul", (left, right)):
            brackets = _is(left, "add", "sub") + _is(right, "add", "sub", "mul", "div", "neg")
            return 0.7 + brackets + 3 * (_holds(right, "exp") and _holds(left, "exp"))
        case Call(name, (argument,)) if name not in _PLAIN:
            nested = any(
                isinstance(n, Call) and len(n.arguments) == 1 and n.operator not in _PLAIN
                for n in walk(argument)
            )
            return 0.7 + 4 * nested + (name == "exp" and _has_offset(argument))
    return 0.7


def _is(node: Node, *operators: str) -> bool:
    return isinstance(node, Call) and node.operator in operators


def _holds(node: Node, operator: str) -> bool:
    return isinstance(node, Call) and (
        node.operator == operator or any(_holds(part, operator) for part in node.arguments)
    )


def _has_offset(node: Node) -> bool:
    """exp(0.83 - k*t) hides the factor of 2.3*exp(-k*t)."""
    sums = (part for part in walk(node) if isinstance(part, Call) and _is(part, "add", "sub"))
    return any(isinstance(term, Real) for total in sums for term in total.arguments)
