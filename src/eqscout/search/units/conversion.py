"""Write a change of units into a formula, keeping its form.

A factor goes into a fitted constant if there is one to take it, and is otherwise written as an exact number.
"""

import math
from collections.abc import Mapping

from eqscout.formula.nodes import Call, Node, Real, Variable, is_fitted
from eqscout.formula.numbers import rounded
from eqscout.search.units.terms import (
    Signed,
    as_power,
    exact_factors,
    factors_of,
    is_exact,
    is_sum,
    product_of,
    terms_of,
    total_of,
    value_of,
)


def rescaled(root: Node, factors: Mapping[str, float], outer: float = 1.0) -> Node:
    """`outer` times the formula, with each variable multiplied by its factor."""
    factor, node = _pulled_out(root, factors)
    return _times(node, factor * outer)


def shifted(root: Node, shifts: Mapping[str, float], outer: float = 0.0) -> Node:
    """The formula plus `outer`, with its shift added to each variable. In T1 - T2 the shifts cancel."""
    terms: list[Signed] = []
    for term, sign in terms_of(root):
        if isinstance(term, Variable):
            outer += sign * shifts.get(term.name, 0.0)
        elif isinstance(term, Call):
            term = Call(term.operator, tuple(shifted(argument, shifts) for argument in term.arguments))
        terms.append((term, sign))
    if size := round(abs(float(outer)), 9):
        terms.append((Real(size, given=True), 1 if outer > 0 else -1))
    return total_of(terms)


def _pulled_out(node: Node, factors: Mapping[str, float]) -> tuple[float, Node]:
    """The rescaled formula, as a number times a tree."""
    if isinstance(node, Variable):
        return factors.get(node.name, 1.0), node
    if not isinstance(node, Call) or is_exact(node):
        return 1.0, node
    if is_sum(node):
        terms = [(*_pulled_out(term, factors), sign) for term, sign in terms_of(node)]
        rigid = (factor for factor, term, _ in terms if not _can_absorb(term))
        common = min(rigid, key=lambda factor: abs(math.log(factor)), default=1.0)
        return common, total_of((_times(term, factor / common), sign) for factor, term, sign in terms)
    if node.operator in ("mul", "div"):
        parts = [(*_pulled_out(part, factors), side) for part, side in factors_of(node)]
        whole = product_of([(part, side) for _, part, side in parts])
        return math.prod(factor**side for factor, _, side in parts), whole
    # A product under a fitted power is often a dimensionless group, and stays one.
    if (power := as_power(node)) and (
        isinstance(power[0], Variable) or all(map(is_exact, node.arguments[1:]))
    ):
        factor, base = _pulled_out(power[0], factors)
        return factor ** power[1], Call(node.operator, (base, *node.arguments[1:]))
    return 1.0, Call(node.operator, tuple(rescaled(argument, factors) for argument in node.arguments))


def _can_absorb(node: Node) -> bool:
    if is_sum(node):
        return all(_can_absorb(term) for term, _ in terms_of(node))
    parts = (part for part, _ in factors_of(node))
    return any(is_fitted(part) or (is_sum(part) and _can_absorb(part)) for part in parts)


def _times(node: Node, factor: float) -> Node:
    if math.isclose(factor, 1.0, rel_tol=1e-13):
        return node
    terms = terms_of(node)
    if is_sum(node) and (len(terms) == 1 or any(_can_absorb(term) for term, _ in terms)):
        return total_of((_times(term, factor), sign) for term, sign in terms)
    parts = factors_of(node)
    for place, (part, side) in enumerate(parts):
        if _can_absorb(part):
            taken = Real(part.value * factor**side) if is_fitted(part) else _times(part, factor**side)
            return product_of([*parts[:place], (taken, side), *parts[place + 1 :]])
    size = factor * math.prod(value_of(part) ** side for part, side in parts if is_exact(part))
    rest = [(part, side) for part, side in parts if not is_exact(part)]
    if (number := exact_factors(size)) is not None:
        return product_of([*number, *rest])
    for place, (part, side) in enumerate(parts):
        if isinstance(part, Call) and not is_exact(part) and (power := as_power(part)) and power[1] % 1:
            inner = factor ** (side / power[1]) if abs(power[1]) > 0.1 else 0.0
            if inner and (_can_absorb(power[0]) or exact_factors(inner) is not None):
                root = Call(part.operator, (_times(power[0], inner), *part.arguments[1:]))
                return product_of([*parts[:place], (root, side), *parts[place + 1 :]])
    return product_of([(Real(rounded(size, 15), given=True), 1), *rest])
