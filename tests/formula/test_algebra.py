"""The canonical form, its rewrites and its presentation keep a formula's values."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pytest

from eqscout.formula import Formula
from eqscout.formula.algebra import GROUP, Sum, atom, sums_within
from eqscout.formula.calls import PLACES
from eqscout.formula.nodes import Call, Integer, Pi, Real, Variable, walk
from eqscout.formula.numbers import apparent_digits, exact, nearby, without_rounding_error
from eqscout.formula.operators import OPERATORS
from eqscout.formula.presentation import present
from eqscout.formula.rewrites import attempt, rewrites
from eqscout.kernels.program import CODES, VARIABLE
from eqscout.search.columns import Columns
from eqscout.search.translation import Freedom, Layout, Sharing, instructions_of, sum_of

NAMES = ("x", "z", "u", "v")
POINTS = np.random.default_rng(0).uniform([0.1, 0.1, -2, -2], 2, size=(24, 4))  # u and v have both signs
COLUMNS = Columns.of(NAMES, POINTS)
BY_CODE = {code: OPERATORS[name] for name, code in CODES.items()}
COMMON = ["add", "add", "sub", "mul", "mul", "div", "square", "sqrt", "exp", "log"]


class Case(NamedTuple):
    formula: Formula
    form: Sum
    values: np.ndarray
    """NaN where the formula is undefined, or so steep that rounding error would show."""

    def is_matched_by(self, values, rows=True):
        known = np.isfinite(self.values) & rows
        return np.allclose(values[known], self.values[known], rtol=1e-6, atol=1e-6)


def random_node(generator, depth):
    if depth > 0 and generator.random() < 0.85:
        name = str(generator.choice(COMMON if generator.random() < 0.7 else list(OPERATORS)))
        return Call(name, tuple(random_node(generator, depth - 1) for _ in range(OPERATORS[name].arity)))
    leaves = [Real(generator.normal()), Integer(int(generator.integers(1, 4))), Pi(), *map(Variable, NAMES)]
    return leaves[generator.integers(len(leaves))]


def instructions(formula):
    return instructions_of(formula.root, {name: index for index, name in enumerate(NAMES)})


def canonical(text):
    return sum_of(instructions(Formula.parse(text)), COLUMNS.bases)


def run(program, wobble=0.0):
    """NaN wherever any step is not of a moderate size. `wobble` is a relative error put into each step."""
    results, generator = [], np.random.default_rng(0) if wobble else None
    sound = np.ones(len(POINTS), dtype=bool)
    with np.errstate(all="ignore"):
        for code, left, right, value in program:
            if code < VARIABLE:
                result = BY_CODE[code].value(*[results[left], results[right]][: BY_CODE[code].arity])
            else:
                result = POINTS[:, left] if code == VARIABLE else np.full(len(POINTS), value)
            if wobble and code <= VARIABLE:
                result = result * (1 + wobble * generator.normal(size=len(POINTS)))
                sound &= (abs(result) < 1e4) & (abs(result) > 1e-4)
            results.append(result)
    return np.where(sound, results[-1], np.nan)


def values_of(form):
    return run(Layout.of(form).instructions)


def predicted(formula):
    return formula.predict(dict(zip(NAMES, POINTS.T, strict=True)))


def shown(form, operators=tuple(OPERATORS)):
    return Formula(present(form, COLUMNS.spellings, operators))


def case_of(formula):
    program, values = instructions(formula), predicted(formula)
    steady = np.isclose(run(program, wobble=1e-11), values, rtol=1e-8, atol=1e-8)
    return Case(formula, sum_of(program, COLUMNS.bases), np.where(steady, values, np.nan))


@pytest.fixture(scope="module")
def cases():
    generator, found = np.random.default_rng(1), []
    while len(found) < 1000:
        with suppress(ArithmeticError, ValueError):
            case = case_of(Formula(random_node(generator, depth=4)))
            if case.formula.variables and np.isfinite(case.values).sum() >= 4:
                found.append(case)
    return found


def test_the_canonical_form_keeps_the_values(cases):
    assert [str(case.formula) for case in cases if not case.is_matched_by(values_of(case.form))] == []


@pytest.mark.parametrize("sharing", Sharing)
@pytest.mark.parametrize("freedom", Freedom)
def test_every_layout_keeps_the_values_and_reads_back(cases, freedom, sharing):
    for case in cases[:200]:
        program = Layout.of(case.form, freedom, sharing).instructions
        assert case.is_matched_by(run(program)), case.formula
        assert case.is_matched_by(values_of(sum_of(program, COLUMNS.bases))), case.formula


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x + z + x", "z + 2*x"),
        ("x*z/x", "z"),
        ("u - u + v", "v"),
        ("sqrt(x)*sqrt(x)", "x"),
        ("sqrt(x**2)", "x"),
        ("exp(u)*exp(v)", "exp(v + u)"),
        ("log(exp(u))", "u"),
        ("exp(2*log(x))", "x**2"),
        ("sin(-u)", "-sin(u)"),
        ("cos(-u)", "cos(u)"),
        ("sin(u + pi/2)", "cos(u)"),
        ("(2*x + 2*z)/(x + z)", "2"),
    ],
)
def test_spellings_of_one_function_have_one_form(one, other):
    assert canonical(one) == canonical(other)


@pytest.mark.parametrize(
    "text", ["sqrt(u**2)", "sqrt(u*v)", "sqrt(-u)", "sqrt(-x*u**3)", "log(u**2)", "log(u*v)", "(u**2)**0.3"]
)
def test_a_signed_variable_is_not_taken_for_positive(text):
    case = case_of(Formula.parse(text))
    assert np.isfinite(case.values[POINTS[:, 2] < 0]).any()
    assert case.is_matched_by(values_of(case.form))
    assert case.is_matched_by(predicted(shown(case.form)))


def rows_where_rewrites_hold(form):
    """Some rewrites of roots, logarithms and arctangents hold only where their parts are positive."""
    factors = [factor for part in sums_within(form) for product, _ in part for factor in product]
    if any(kind == GROUP and len(inside) == 1 for (kind, inside), _ in factors):
        return False  # the root of a product is split for either sign, and one of the two is wrong
    if any(kind in ("log", "atan") or (kind == GROUP and exponent % 1) for (kind, _), exponent in factors):
        return np.all([values_of(atom(base)) > 0 for base, _ in factors if base[0] not in PLACES], axis=0)
    return True


def test_every_rewrite_keeps_the_values(cases):
    wrong, checked = [], 0
    for case in cases:
        rows = rows_where_rewrites_hold(case.form) & np.isfinite(case.values)
        for new in map(attempt, rewrites(case.form)):
            if new is not None and rows.any():
                checked += 1
                if not case.is_matched_by(values_of(new), rows):
                    wrong.append((str(case.formula), str(shown(new))))
    assert checked > 2000
    assert wrong == []


@pytest.mark.parametrize(
    ("start", "goal"),
    [
        ("x*u + x*v", "x*(u + v)"),
        ("x*(u + v)", "x*u + x*v"),
        ("1 - 1/(1 + x)", "x/(1 + x)"),
        ("u**2 + 2*u*v + v**2", "(u + v)**2"),
        ("log(x) - log(z)", "log(x/z)"),
        ("sin(u)**2 + cos(u)**2", "1"),
        ("sin(u)/cos(u)", "tan(u)"),
        ("exp(u) + exp(-u)", "2*cosh(u)"),
    ],
)
def test_one_rewrite_leads_to_the_familiar_form(start, goal):
    assert canonical(goal) in map(attempt, rewrites(canonical(start)))


@pytest.mark.parametrize("operators", [tuple(OPERATORS), ("add", "mul", "sin"), ("add", "mul", "cos")])
def test_the_presented_formula_keeps_the_values(cases, operators):
    wrong = [
        (str(case.formula), str(formula))
        for case in cases
        if not case.is_matched_by(predicted(formula := shown(case.form, operators)))
    ]
    assert wrong == []


def test_a_column_is_presented_with_its_origin(cases):
    origins = np.array([1000.0, 0.0, -250.0, 0.0])
    moved = dict(zip(NAMES, (POINTS + origins).T, strict=True))
    for case in cases[:300]:
        formula = Formula(
            present(case.form, list(zip(NAMES, origins.tolist(), strict=True)), tuple(OPERATORS))
        )
        assert case.is_matched_by(formula.predict(moved)), (case.formula, formula)


@pytest.mark.parametrize(
    "text",
    ["x/(2*pi)", "4*pi*x**3/3", "sqrt(x/z)", "exp(-x/7.3)", "x/(0.37 + x)", "(x/z)**0.37", "x**z", "u - v"],
)
def test_a_textbook_spelling_is_kept(text):
    formula = shown(canonical(text))
    assert formula.size <= Formula.parse(text).size
    assert all(apparent_digits(node.value) <= 2 for node in walk(formula.root) if isinstance(node, Real))


EXACT = [
    1,
    2,
    12,
    1 / 2,
    2 / 3,
    3 / 2,
    math.pi,
    4 * math.pi / 3,
    1 / (4 * math.pi),
    2**0.5,
    (2 * math.pi) ** -0.5,
]


@pytest.mark.parametrize("value", EXACT)
def test_an_exact_number_is_recognised_and_a_near_miss_is_not(value):
    for same in (value, -value, math.nextafter(value, 0), math.nextafter(value, math.inf)):
        number = exact(same)
        spelt = (number.fraction * math.pi**number.pi_power) ** (0.5 if number.root else 1)
        assert spelt == pytest.approx(value, rel=1e-15)
        assert without_rounding_error(same) == math.copysign(number.value, same)
    for miss in (value * (1 + 1e-12), value * (1 - 1e-12), value * 1.0001):
        assert exact(miss) is None
        assert without_rounding_error(miss) == miss


def test_measured_numbers_are_not_exact():
    drawn = 10 ** np.random.default_rng(0).uniform(-3, 3, 2000)
    assert not any(map(exact, [0.0, 3.1416, 0.5001, 0.3333, 1.414, 6.6e-34, 1e300, *drawn]))


def test_nearby_numbers_keep_the_sign_the_distance_and_the_price():
    assert nearby(-3.1416, 1e-4, 20) == [-math.pi]
    assert nearby(3.1416, 1e-7, 20) == []
    assert nearby(3.1416, 1e-4, 2) == []
    assert nearby(3.1416, 0.1, 20, rational=True)[0] == 3
