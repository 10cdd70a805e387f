"""Edits that bend or swap a part of a formula. No first-order gain can rank them, so they are drawn at random."""

from collections.abc import Callable
from itertools import accumulate
from random import Random

from eqscout.formula.algebra import GROUP, VARIABLES
from eqscout.formula.numbers import exact
from eqscout.search.editor import Edit, Opened, Template, template

_FREE_EXPONENT = template("k*exp(p*log(s*g))", 1, 2)
_POWER_OF_SUM = template("r*exp(p*log(r*u))", 1, 5)
_EXPONENT = template("k*g**r", 0, 1)
_TIMES = template("k*u*g", 0, 4)
_OVER = template("k*u/g", 0, 4)
_SWAP = template("k*g", 0, 0)
_SWAP_FITTED = template("K*g", 0, 0)
_SHIFT = template("u + p", 1, 5)
_COMPOUND = template("exp(p*log(1 + q*g))", 1, 6)
_KNEE = template("k*u/(1 + exp(q*log(p*u)))", 2, 12)

# Each is u itself where p*u is small. They come with the usual size of p*u, and whether its sign matters.
_BENDS = [
    ("exp(p*u) - 1", 9, True),
    ("exp(p*u) - 1", 9, True),
    ("log(1 + p*u)", 8, True),
    ("u/(1 + p*u)", 9, True),
    ("u/sqrt(1 + p*u)", 13, True),
    ("u*u/(exp(p*u) - 1)", 14, True),
    ("exp(p*u)", 3, True),
    ("u/sqrt(1 + (p*u)**2)", 15, False),
    ("tanh(p*u)", 7, False),
    ("sin(p*u)", 6, False),
    ("atan(p*u)", 8, False),
    ("sinh(p*u)", 8, False),
    ("asinh(p*u)", 10, False),
    ("asin(p*u)", 9, False),
]
_BEND_TEMPLATES = [
    (template(f"k*({text})", 1, bits), template(f"K*({text})", 1, bits), signed) for text, bits, signed in _BENDS
]

# What a factor may turn out to be, as a function of a term g inside it.
_PROFILES = [
    template(f"k*({text})", 0, bits)
    for text, bits in [
        ("exp(p*g)", -3),
        ("1 + p*g", -2),
        ("1/(1 + p*g)", -2),
        ("sqrt(1 + p*g)", 1),
        ("1/sqrt(1 + p*g)", 1),
        ("exp(p*g) - 1", 2),
        ("(exp(p*g) - 1)/g", 5),
        ("1/(exp(p*g) - 1)", 2),
        ("g/(exp(p*g) - 1)", 5),
        ("1/(exp(p*g) + 1)", 2),
        ("log(1 + p*g)", 1),
        ("log(1 + p*g)/g", 4),
        ("tanh(p*g)", 0),
        ("tanh(p*g)/g", 3),
        ("cosh(p*g)", 1),
        ("1/cosh(p*g)", 1),
        ("sinh(p*g)", 1),
        ("(g/sinh(p*g))**2", 8),
        ("log(cosh(p*g))", 6),
        ("1/tanh(p*g) - 1/(p*g)", 10),
        ("sin(p*g)", 0),
        ("cos(p*g)", 0),
        ("sin(p*g)/g", 3),
        ("atan(p*g)", 2),
    ]
]


class Reshaper:
    def __init__(self, operators: frozenset[str], variables: list[int], plain: int, random: Random) -> None:
        """`variables` are the features that are bare variables, among the first `plain` features."""
        self._operators, self._variables, self._plain, self._random = operators, variables, plain, random
        moves: dict[Callable[[Opened], Edit | None], float] = {
            self._bend: 7,
            self._profile: 5,
            self._shift: 3,
            self._new_exponent: 3,
            self._times_variable: 4,
            self._times_part: 2,
            self._swap: 2,
            self._power: 2,
            self._compound: 1,
            self._knee: 1,
        }
        self._moves, self._odds = list(moves), list(accumulate(moves.values()))

    def propose(self, opened: Opened, count: int, first_visit: bool) -> list[Edit]:
        if not opened.layout.factors:
            return []
        drawn = [move(opened) for move in self._random.choices(self._moves, cum_weights=self._odds, k=count)]
        if first_visit and "pow" in self._operators:
            drawn += [
                Edit(_FREE_EXPONENT, factor.node, factor.base, factor.exponent, sign)
                for factor in opened.layout.factors
                if exact(factor.exponent) and factor.kind != "exp" and (sign := _sign(opened, factor.base))
            ]
        return [edit for edit in dict.fromkeys(drawn) if edit and self._allows(edit.template)]

    def _allows(self, shape: Template) -> bool:
        return shape.functions <= self._operators or (shape.functions == {"exp", "log"} and "pow" in self._operators)

    def _part(self, opened: Opened) -> tuple[int, bool]:
        """Any part that varies, and whether it has no coefficient outside it to set its level."""
        layout, draw = opened.layout, self._random.random()
        if draw < 0.3:
            site = self._random.choice(layout.sums)
            return site.node, not site.is_group
        if draw < 0.55:
            return self._random.choice([term for term in layout.terms if term.product]).node, True
        factor = self._random.choice(layout.factors)
        return (factor.node if draw < 0.8 else factor.base), False

    def _rate(self, opened: Opened, node: int) -> float:
        """A number p at which a function of p*u starts to bend within the data."""
        largest = max(-opened.least[node], opened.greatest[node]) or 1.0
        if self._random.random() < 0.6:
            return self._random.choice((0.3, 0.6, 0.95, 2.0)) / largest
        return self._random.choice((0.5, 1.0, 2.0)) / (abs(opened.mean[node]) or largest)

    def _bend(self, opened: Opened) -> Edit:
        node, needs_level = self._part(opened)
        fixed, fitted, signed = self._random.choice(_BEND_TEMPLATES)
        sign = self._random.choice((-1, 1)) if signed else 1
        return Edit(fitted if needs_level else fixed, node, 0, sign * self._rate(opened, node))

    def _profile(self, opened: Opened) -> Edit | None:
        factors = [factor for factor in opened.layout.factors if factor.inner_terms]
        if not factors:
            return None
        factor = self._random.choice(factors)
        inner = self._random.choice(factor.inner_terms)
        rate = self._random.choice((-1, 1)) * self._random.choice((1.0, 2.0, self._rate(opened, inner)))
        return Edit(self._random.choice(_PROFILES), self._random.choice((factor.node, factor.base)), inner, rate)

    def _shift(self, opened: Opened) -> Edit:
        factor = self._random.choice(opened.layout.factors)
        node = self._random.choice((factor.base, factor.node))
        size = opened.least[node] or opened.mean[node]
        return Edit(_SHIFT, node, 0, size * self._random.choice((-0.7, -0.1, 0.1, 2.0)))

    def _new_exponent(self, opened: Opened) -> Edit:
        factor = self._random.choice(opened.layout.factors)
        now = round(2 * factor.exponent) / 2
        exponent = self._random.choice((now + 1, now - 1, now + 0.5, now - 0.5, 2 * now, now / 2, -now))
        return Edit(_EXPONENT, factor.node, factor.base, exponent)

    def _times_variable(self, opened: Opened) -> Edit:
        term = self._random.choice(opened.layout.terms)
        return Edit(self._random.choice((_TIMES, _OVER)), term.node, ~self._random.choice(self._variables))

    def _times_part(self, opened: Opened) -> Edit:
        term, factor = self._random.choice(opened.layout.terms), self._random.choice(opened.layout.factors)
        return Edit(self._random.choice((_TIMES, _OVER)), term.node, factor.base)

    def _swap(self, opened: Opened) -> Edit:
        node, needs_level = self._part(opened)
        feature = self._random.choice(self._variables) if self._random.random() < 0.4 else self._random.randrange(self._plain)
        return Edit(_SWAP_FITTED if needs_level else _SWAP, node, ~feature)

    def _power(self, opened: Opened) -> Edit | None:
        site = self._random.choice(opened.layout.sums)
        sign = _sign(opened, site.node)
        return Edit(_POWER_OF_SUM, site.node, 0, sign) if sign > 0 and site.terms > 1 and not site.is_group else None

    def _compound(self, opened: Opened) -> Edit | None:
        """exp(g) is the limit of (1 + g/n)**n."""
        factor = self._random.choice(opened.layout.factors)
        if factor.kind != "exp":
            return None
        reach = max(-opened.least[factor.argument], opened.greatest[factor.argument], 1.0)
        times = reach * self._random.choice((-3, -1.2, 1.2, 3))
        return Edit(_COMPOUND, factor.base, factor.argument, times, 1 / times)

    def _knee(self, opened: Opened) -> Edit | None:
        factor = self._random.choice(opened.layout.factors)
        if opened.least[factor.node] <= 0 or (factor.kind != GROUP and factor.kind not in VARIABLES):
            return None
        return Edit(_KNEE, factor.node, 0, self._rate(opened, factor.node), self._random.choice((0.6, 1.5)))


def _sign(opened: Opened, node: int) -> float:
    """1 or -1 if the instruction has one sign on every row, and else 0."""
    return 1.0 if opened.least[node] >= 0 else -1.0 if opened.greatest[node] <= 0 else 0.0
