"""Make a formula consistent, by writing out as a constant each number that needs a unit."""

import math
from dataclasses import replace
from itertools import count

from eqscout.formula.nodes import Call, Node, Real, call, is_fitted
from eqscout.search.units.analysis import needs_of
from eqscout.search.units.declared import Units
from eqscout.search.units.terms import (
    Signed,
    factors_of,
    is_exact,
    product_of,
    terms_of,
    total_of,
    value_of,
)

_LARGEST_EXPONENT = 300.0


def completed(root: Node, units: Units) -> Node:
    """The same function. With x in metres and t in seconds, `x + 2*t` becomes `x + 2.0*t`."""
    if not needs_of(root, units).terms:
        return root
    root = _with_fewer_needs(root, units)
    # The nodes are told apart by identity, since x may need a constant in one place and not in another.
    needy, apart = {id(term) for term in needs_of(root, units).terms}, count(1)

    def rebuilt(node: Node) -> Node:
        new = Call(node.operator, tuple(map(rebuilt, node.arguments))) if isinstance(node, Call) else node
        if id(node) not in needy:
            return new
        parts = factors_of(new)
        size = math.prod(value_of(part) ** side for part, side in parts if is_exact(part))
        # Constants of one magnitude would be fitted as one.
        constant = Real(size * (1 + 1e-14 * next(apart)))
        return product_of([(constant, 1), *(each for each in parts if not is_exact(each[0]))])

    return rebuilt(root)


def _with_fewer_needs(root: Node, units: Units) -> Node:
    """Use a constant that is there already, where one more would only repeat it."""
    needy = {id(term) for term in needs_of(root, units).terms}

    def is_needy(argument: Node) -> bool:
        return any(id(term) in needy for term, _ in terms_of(argument))

    def rebuilt(node: Node) -> Node:
        if id(node) in needy:
            node = _offset_out_of_exponential(node)
        match node:
            case Call("pow", (Real(base, False), exponent)) if base > 0 and is_needy(exponent):
                return call("exp", product_of([(Real(math.log(base)), 1), *factors_of(rebuilt(exponent))]))
            case Call("add" | "sub", _):
                terms = terms_of(node)
                for place, (term, _) in enumerate(terms):
                    parts = [part for part, _ in factors_of(term) if not _is_number(part)]
                    match parts:
                        case [Call("log", (argument,))] if is_needy(argument):
                            terms = _offset_in_logarithm(terms, place, argument)
                            break
                return total_of((rebuilt(term), sign) for term, sign in terms)
            case Call(name, arguments):
                return Call(name, tuple(map(rebuilt, arguments)))
        return replace(node)  # a node of its own, for `completed` to tell apart

    return rebuilt(root)


def _offset_out_of_exponential(term: Node) -> Node:
    """exp(u + b) is a*exp(u)."""
    parts = factors_of(term)
    for place, (part, side) in enumerate(parts):
        inside = terms_of(part.arguments[0]) if isinstance(part, Call) and part.operator == "exp" else []
        for other, (offset, sign) in enumerate(inside):
            if is_fitted(offset) and abs(offset.value) < _LARGEST_EXPONENT:
                parts[place] = call("exp", total_of(inside[:other] + inside[other + 1 :])), side
                return product_of([(Real(math.exp(side * sign * offset.value)), 1), *parts])
    return term


def _offset_in_logarithm(terms: list[Signed], place: int, argument: Node) -> list[Signed]:
    """a*log(x) + b is a*log(x/x0)."""
    term, sign = terms[place]
    numbers = [(part, side) for part, side in factors_of(term) if _is_number(part)]
    slope = sign * math.prod(value_of(part) ** side for part, side in numbers)
    for other, (offset, its_sign) in enumerate(terms):
        if is_fitted(offset) and abs(offset.value) < _LARGEST_EXPONENT * abs(slope):
            reference = Real(math.exp(-its_sign * offset.value / slope))
            logarithm = call("log", product_of([*factors_of(argument), (reference, -1)]))
            joined = [*terms[:place], (product_of([*numbers, (logarithm, 1)]), sign), *terms[place + 1 :]]
            return joined[:other] + joined[other + 1 :]
    return terms


def _is_number(node: Node) -> bool:
    return isinstance(node, Real) or is_exact(node)
