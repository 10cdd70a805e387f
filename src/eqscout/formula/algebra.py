"""Formulas in a canonical form: a sum of products of powers.

Like terms and like factors merge as a formula is built, so that each constant left in it does some work.
The types are plain tuples because the search builds thousands of formulas a second. A step that leaves the
real numbers raises `ArithmeticError` or `ValueError`.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from eqscout.formula.calls import is_packed, packed, scale_partners, signless_places, unpacked
from eqscout.formula.definitions import definition_of, is_defined
from eqscout.formula.numbers import without_rounding_error
from eqscout.formula.operators import OPERATORS
from eqscout.formula.prediction import predict

Base: TypeAlias = tuple[str, Any]
"""(POSITIVE or SIGNED, a column), or (GROUP or a function's name, a Sum). See also `calls`."""
Product: TypeAlias = tuple[tuple[Base, float], ...]
"""Bases and their exponents, sorted."""
Term: TypeAlias = tuple[Product, float]
Sum: TypeAlias = tuple[Term, ...]
"""Products and their coefficients, sorted, so a constant term comes first. Zero is the empty sum."""

POSITIVE, SIGNED, GROUP = "+x", "+-x", "()"
VARIABLES = (POSITIVE, SIGNED)
_NEVER_NEGATIVE = (POSITIVE, "exp", "cosh", "acos", "abs", "erfc")
EXTREMES = {"max": "min", "min": "max"}
SCALE_FREE = ("abs", "sign", "step")
"""The last term of their argument has a coefficient of 1 or -1."""
_LARGEST_EXPONENT = 100.0  # a larger constant stays inside its exponential, where it cannot overflow


def constant(value: float) -> Sum:
    return (((), value),) if value else ()


def atom(base: Base) -> Sum:
    return ((((base, 1.0),), 1.0),)


def is_constant(a: Sum) -> bool:
    return not a or not a[-1][0]


def constant_part(a: Sum) -> float:
    return a[0][1] if a and not a[0][0] else 0.0


def add(a: Sum, b: Sum) -> Sum:
    terms = dict(a)
    for product, coefficient in b:
        total = terms.pop(product, 0.0) + coefficient
        if abs(total) > 1e-14 * abs(coefficient):
            terms[product] = total
    return tuple(sorted(terms.items()))


def scale(a: Sum, factor: float) -> Sum:
    return tuple([(product, coefficient * factor) for product, coefficient in a]) if factor else ()


def as_term(a: Sum) -> Term:
    """A sum of several terms becomes a group, whose first coefficient is 1 or -1."""
    if len(a) == 1:
        return a[0]
    lead = abs(a[0][1])
    return (((GROUP, tuple([(product, coefficient / lead) for product, coefficient in a])), 1.0),), lead


def from_term(product: Product, coefficient: float) -> Sum:
    if len(product) == 1 and product[0][0][0] == GROUP and product[0][1] == 1:
        return scale(product[0][0][1], coefficient)
    return ((product, coefficient),) if coefficient else ()


def multiply(a: Sum, b: Sum) -> Sum:
    if is_constant(a):
        return scale(b, constant_part(a))
    if is_constant(b):
        return scale(a, constant_part(b))
    (first, coefficient), (second, other) = as_term(a), as_term(b)
    coefficient *= other
    factors = dict(first)
    for base, exponent in second:
        if base[0] == "exp":
            for earlier in [known for known in factors if known[0] == "exp"]:
                del factors[earlier]
                base = ("exp", add(earlier[1], base[1]))
            if is_constant(base[1]):
                coefficient *= math.exp(constant_part(base[1]))
                continue
        elif base in factors:
            exponent = without_rounding_error(factors.pop(base) + exponent)
        if abs(exponent) > 1e-15:
            factors[base] = exponent
    return from_term(tuple(sorted(factors.items())), coefficient)


def power(a: Sum, exponent: float) -> Sum:
    if is_constant(a) or not exponent:
        return constant(math.pow(constant_part(a), exponent))
    product, coefficient = as_term(a)
    if exponent % 1 == 0:
        return from_term(_raised(product, exponent), coefficient**exponent)
    # A root may be taken factor by factor only where the factor is known not to be negative.
    known = tuple(factor for factor in product if factor[0][0] in _NEVER_NEGATIVE or factor[1] % 1)
    unknown = tuple(factor for factor in product if factor not in known)
    result = from_term(
        _raised(known, exponent), math.pow(abs(coefficient) if unknown else coefficient, exponent)
    )
    if not unknown:
        return result
    sign = math.copysign(1.0, coefficient)
    if len(unknown) == 1 and unknown[0][1] % 2 == 1:
        base, times = unknown[0]
        rest = _raised(
            ((base if sign > 0 else (GROUP, scale(from_term(((base, 1.0),), 1.0), -1.0)), times),), exponent
        )
    else:
        rest = (((GROUP, ((unknown, sign),)), exponent),)
    return multiply(result, from_term(rest, 1.0))


def _raised(product: Product, exponent: float) -> Product:
    return tuple(
        [
            (("exp", scale(base[1], exponent)), 1.0)
            if base[0] == "exp"
            else (base, without_rounding_error(times * exponent))
            for base, times in product
        ]
    )


def divide(a: Sum, b: Sum) -> Sum:
    return multiply(a, power(b, -1.0))


def _exp(a: Sum) -> Sum:
    result, rest = constant(1.0), []
    for product, coefficient in a:
        if not product and abs(coefficient) < _LARGEST_EXPONENT:
            result = scale(result, math.exp(coefficient))
        elif len(product) == 1 and product[0][0][0] == "log" and product[0][1] == 1:
            result = multiply(result, power(product[0][0][1], coefficient))
        else:
            rest.append((product, coefficient))
    return multiply(result, atom(("exp", tuple(rest)))) if rest else result


def _log(a: Sum) -> Sum:
    if len(a) > 1 or a[0][1] < 0:
        return atom(("log", a))
    product, coefficient = a[0]
    result = constant(math.log(coefficient))
    for base, _ in product:
        if base[0] == "exp":
            rest = from_term(tuple(factor for factor in product if factor[0] != base), 1.0)
            return add(add(result, base[1]), function("log", rest))
    if len(product) == 1 and (product[0][0][0] in _NEVER_NEGATIVE or product[0][1] % 2):
        return add(result, scale(atom(("log", from_term(((product[0][0], 1.0),), 1.0))), product[0][1]))
    return add(result, atom(("log", ((product, 1.0),))))


def _wave(name: str, a: Sum) -> Sum:
    """Whole quarter turns leave the phase, so that a sine with a phase of pi/2 is a cosine."""
    quarters = round(constant_part(a) / (math.pi / 2))
    if abs(quarters) > 1000:  # the phase offsets a variable that is far from zero
        return atom((name, a))
    a = add(a, constant(-quarters * math.pi / 2))
    quarters += name == "cos"
    return scale(atom(("cos" if quarters % 2 else "sin", a)), -1.0 if quarters % 4 > 1 else 1.0)


def function(name: str, a: Sum) -> Sum:
    if name == GROUP:
        return a
    if name not in _SIMPLE:
        return _call(name, a)
    if is_constant(a):
        with np.errstate(all="raise", under="ignore"):
            return constant(float(OPERATORS[name].value(constant_part(a))))
    if name == "exp":
        return _exp(a)
    if name == "log":
        return _log(a)
    parity = OPERATORS[name].parity
    if parity and a[-1][1] < 0:
        return scale(function(name, scale(a, -1.0)), parity)
    if name in SCALE_FREE:
        return _scale_free(name, a)
    return _wave(name, a) if name in ("sin", "cos") else atom((name, a))


def _divided(a: Sum, divisor: float) -> Sum:
    return tuple([(product, coefficient / divisor) for product, coefficient in a])


def _scale_free(name: str, a: Sum) -> Sum:
    size = abs(a[-1][1])
    if name != "abs":
        return atom((name, _divided(a, size)))
    if len(a) > 1:
        return scale(atom((name, _divided(a, size))), size)
    known = tuple(factor for factor in a[0][0] if factor[0][0] in _NEVER_NEGATIVE or factor[1] % 2 != 1)
    rest = tuple(factor for factor in a[0][0] if factor not in known)
    return multiply(from_term(known, size), atom((name, from_term(rest, 1.0))) if rest else constant(1.0))


def _call(name: str, inside: Sum) -> Sum:
    """Of a function with several arguments, or the wrapping of one of those."""
    if name[0] == "#":
        return atom((name, inside))
    if not is_packed(inside):
        raise ValueError(f"{name} has lost its arguments")
    return applied(name, unpacked(inside))


def applied(name: str, arguments: list[Sum]) -> Sum:
    """max, min, or a definition by its key."""
    if not is_defined(name):
        return _extreme(name, *arguments)
    definition = definition_of(name)
    if not definition.name:
        arguments = _with_scales_merged(name, arguments)
    elif all(map(is_constant, arguments)):
        values = dict(zip(definition.parameters, map(constant_part, arguments), strict=True))
        if not math.isfinite(value := float(predict(definition.body, definition.parameters, values)[0])):
            raise ValueError(f"{definition.name} has no value there")
        return constant(value)
    elif signless := signless_places(name):
        arguments = [
            constant(abs(constant_part(a))) if place in signless and is_constant(a) else a
            for place, a in enumerate(arguments)
        ]
    return atom((name, packed(arguments)))


def _with_scales_merged(template: str, arguments: list[Sum]) -> list[Sum]:
    """In `A*f(x)` the first coefficient of f is 1, so that A alone is the scale."""
    arguments = list(arguments)
    for place, (partner, times) in reversed(scale_partners(template).items()):
        lead = arguments[place][0][1] if arguments[place] else 0.0
        arguments[place] = _divided(arguments[place], lead) or constant(1.0)
        arguments[partner] = scale(arguments[partner], lead**times)
    return arguments


def _extreme(name: str, a: Sum, b: Sum) -> Sum:
    """The first argument has a variable, and its last coefficient is 1."""
    if is_constant(difference := add(a, scale(b, -1.0))):
        return a if (constant_part(difference) > 0) == (name == "max") else b
    if is_constant(a) or (not is_constant(b) and _shape(b) < _shape(a)):
        a, b = b, a
    lead = a[-1][1]
    inside = packed([_divided(a, lead), _divided(b, lead)])
    return scale(atom((name if lead > 0 else EXTREMES[name], inside)), lead)


def _shape(a: Sum) -> list[Product]:
    return [product for product, _ in reversed(a)]


def _general_power(a: Sum, b: Sum) -> Sum:
    return power(a, constant_part(b)) if is_constant(b) else function("exp", multiply(b, function("log", a)))


_ARITHMETIC: dict[str, Callable[[Sum, Sum], Sum]] = {
    "add": add,
    "sub": lambda a, b: add(a, scale(b, -1.0)),
    "mul": multiply,
    "div": divide,
    "pow": _general_power,
    "neg": lambda a, _: scale(a, -1.0),
    "inv": lambda a, _: power(a, -1.0),
    "square": lambda a, _: power(a, 2.0),
    "sqrt": lambda a, _: power(a, 0.5),
    "max": lambda a, b: _extreme("max", a, b),
    "min": lambda a, b: _extreme("min", a, b),
}
_SIMPLE = frozenset(OPERATORS) - frozenset(EXTREMES)


def operation(name: str) -> Callable[[Sum, Sum], Sum]:
    """An operator of the table, on sums. One of a single argument ignores the second."""
    return _ARITHMETIC.get(name) or (lambda a, _: function(name, a))


def rebuild(
    a: Sum,
    coefficient: Callable[[float], float] = float,
    exponent: Callable[[float], float] = float,
    variable: Callable[[Base], Sum] = atom,
) -> Sum:
    """The formula with each coefficient, exponent and variable replaced."""
    total: Sum = ()
    for product, number in a:
        term = constant(coefficient(number))
        for base, times in product:
            kind, inside = base
            new = (
                variable(base)
                if kind in VARIABLES
                else function(kind, rebuild(inside, coefficient, exponent, variable))
            )
            term = multiply(term, power(new, exponent(times)))
        total = add(total, term)
    return total


def sums_within(a: Sum) -> Iterator[Sum]:
    """The formula, and every group and argument in it."""
    yield a
    for product, _ in a:
        for (kind, inside), _ in product:
            if kind not in VARIABLES:
                yield from sums_within(inside)


def columns_in(a: Sum) -> set[int]:
    bases = (base for inner in sums_within(a) for product, _ in inner for base, _ in product)
    return {column for kind, column in bases if kind in VARIABLES}


def as_template(a: Sum) -> tuple[str, list[Sum]] | None:
    """The key and the arguments of a formula that is one template, filled in."""
    if len(a) != 1 or len(a[0][0]) != 1:
        return None
    kind, inside = base = a[0][0][0][0]
    is_template = is_defined(kind) and not definition_of(kind).name and a == atom(base)
    return (kind, unpacked(inside)) if is_template else None
