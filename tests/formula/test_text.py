import copy
import math
import pickle
import re

import numpy as np
import pytest

from eqscout import Formula, InputError, UnknownNameError
from eqscout.formula.nodes import Call, Integer, Pi, Real, Variable, call
from eqscout.formula.operators import OPERATORS
from eqscout.formula.parser import MAX_DEPTH

a, b = Variable("a"), Variable("b")

AWKWARD_NAMES = [
    *["E", "I", "N", "e", "pi", "lambda", "exp", "inf", "flow rate", "T (K)", "1/T", "2", "", " x", "x²"],
    *["\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}", "温度", "a`b", "a\\", "a\\n", "a\nb", "\x1b[0m", "{}"],
    *["a\N{NO-BREAK SPACE}b", "\U000e0001"],
]


@pytest.mark.parametrize(
    "text",
    [
        *["0.5*m*v**2", "a - b", "-x/(2*pi)", "x**(3/2)", "a - (b - c)", "a + (b + c)", "a/(b*c)", "a*(b/c)"],
        *["-x**2", "(-x)**2", "(-2)**x", "x**(-2)", "(a**b)**c", "a**b**c", "-(a + b)", "exp(-t/6215.0)"],
        *["6.6e-34*f", "2.5e14", "0.001", "1e-5", "101325.0", "299792458.0", "1e9", "0.30000000000000004"],
    ],
)
def test_textbook_text_is_kept(text):
    assert str(Formula.parse(text)) == text


@pytest.mark.parametrize(
    ("root", "text"),
    [
        (call("add", a, call("mul", Real(-2.0), b)), "a - 2.0*b"),
        (call("sub", a, call("neg", b)), "a + b"),
        (call("mul", a, call("neg", b)), "-a*b"),
        (call("square", call("inv", a)), "(1/a)**2"),
        (call("div", a, call("inv", b)), "a/(1/b)"),
        (call("inv", call("mul", a, b)), "1/(a*b)"),
        (Real(np.float64(6215)), "6215.0"),
    ],
)
def test_trees_print_simply(root, text):
    assert str(Formula(root)) == text


def test_printing_then_parsing_changes_no_prediction(random_formulas, random_columns):
    for formula in random_formulas:
        again = Formula.parse(str(formula))
        assert str(again) == str(formula)
        np.testing.assert_array_equal(again.predict(random_columns), formula.predict(random_columns))


@pytest.mark.parametrize("operator", OPERATORS.values(), ids=OPERATORS)
def test_every_operator_parses_from_its_own_text(operator):
    formula = Formula.parse(str(Formula(Call(operator.name, (a, b)[: operator.arity]))))
    expected = operator.value(*(0.3, 0.7)[: operator.arity])
    assert formula.predict({"a": [0.3], "b": [0.7]}) == pytest.approx([expected])


def test_numbers_keep_their_value_and_kind():
    floats = np.random.default_rng(0).integers(2**64, size=500, dtype=np.uint64).view(np.float64)
    reals = [Real(float(value)) for value in [*floats[np.isfinite(floats)], 0, 2, 1e6, 1e22, 5e-324]]
    for number in [*reals, Integer(2), Integer(-7), Integer(10**23)]:
        assert Formula.parse(str(Formula(number))).root == number


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_any_name_is_a_variable(name):
    formula = Formula(call("mul", call("exp", Variable(name)), Pi()))
    assert str(formula).isprintable()
    assert Formula.parse(str(formula)) == formula
    assert Formula.parse(str(formula), [name]) == formula


@pytest.mark.parametrize(
    ("text", "variables", "value"),
    [
        ("x^2^3", None, 256),
        ("2**-x*3", None, 0.75),
        ("+x - -x", None, 4),
        ("ln(x) + arctan(x)", None, math.log(2) + math.atan(2)),
        ("log10(50*x)**2", None, 4),
        ("pow(x, 3) + square(x)", None, 12),
        ("e**x", ["x"], math.exp(2)),
        ("e", ["e"], 5),
        ("e", None, 5),
        ("pi", None, math.pi),
        ("pi", ["pi"], 7),
        ("pi*`pi`", ["pi"], 7 * math.pi),
    ],
)
def test_meaning(text, variables, value):
    assert Formula.parse(text, variables).predict({"x": [2], "e": [5], "pi": [7]}) == pytest.approx([value])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "is empty"),
        ("2x", "character 2: expected an operator before 'x'"),
        ("x(x + 1)", "character 2: expected an operator"),
        ("0,5*x", "decimals are written with a point"),
        ("x +", "character 4: expected a number"),
        ("x*(x + 1", "character 3: this '(' is never closed"),
        ("x)", "character 2: this ')' closes nothing"),
        ("`x", "backtick is never closed"),
        ("y = x", "only the right-hand side"),
        ("np.exp(x)", "without a module"),
        ("__import__('os')", "character 12"),
        ("x²", "write powers with **"),
        ("sin x", "sin needs parentheses"),
        ("sin(x, x)", "sin takes one argument, not 2"),
        ("sqr(x)", "Did you mean 'sqrt'?"),
        ("2*flow rate", "write 'flow rate' in backticks"),
        ("1e999", "outside the range"),
        ("1e-999", "outside the range"),
        pytest.param("9" * 5000, "outside the range", id="digits"),
        pytest.param("x+" * 5000 + "x", "the limit is 10,000", id="long"),
        pytest.param("x+" * 200 + "x", "100 operations deep", id="sum"),
        pytest.param("sin(" * 2000, "100 operations deep", id="calls"),
        pytest.param("-" * 5000 + "x", "100 operations deep", id="signs"),
    ],
)
def test_bad_text_names_the_cause(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Formula.parse(text, ["x", "flow rate"])


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(UnknownNameError, match="Did you mean 'mass'"):
        Formula.parse("2*mas", ["mass", "speed"])


def test_random_text_is_read_or_refused():
    generator = np.random.default_rng(0)
    pieces = [*"x2.e+-*/^(),` \\", "sin", "pi", "**"]
    accepted = 0
    for _ in range(3000):
        try:
            formula = Formula.parse("".join(generator.choice(pieces, size=generator.integers(1, 7))))
        except InputError:
            continue
        assert str(Formula.parse(str(formula))) == str(formula)
        accepted += 1
    assert accepted > 100


@pytest.mark.parametrize(
    ("layer", "depth"), [("sin({})", 1), ("x*({})", 1), ("{} + x", 1), ("x**({})", 1), ("1 + x/({})", 2)]
)
def test_the_deepest_formula_works_everywhere(layer, depth):
    text = "x"
    for _ in range(MAX_DEPTH // depth):
        text = layer.format(text)
    formula = Formula.parse(text)
    assert len({formula, Formula.parse(str(formula)), pickle.loads(pickle.dumps(formula))}) == 1
    assert copy.deepcopy(formula) == formula
    assert np.isfinite(formula.predict({"x": [0.5]})).all()
    assert "x" in formula.to_latex()
