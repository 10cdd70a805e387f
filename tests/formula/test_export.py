import numpy as np
import pytest
import sympy

from eqscout import Formula
from eqscout.formula.nodes import walk

x, y = sympy.symbols("x y")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5*x*y**2", 0.5 * x * y**2),
        ("1/2*x**(3/2)/pi", x ** sympy.Rational(3, 2) / (2 * sympy.pi)),
        ("y*x/(x + 1)/(x + 1) - 2.5", y * x / (x + 1) ** 2 - 2.5),
        ("3*y*exp(-x)*sin(x + y)", 3 * y * sympy.exp(-x) * sympy.sin(x + y)),
        ("x - (y - x)", 2 * x - y),
        ("E*I*`T (K)`", sympy.Symbol("E") * sympy.Symbol("I") * sympy.Symbol("T (K)")),
    ],
)
def test_sympy_form_is_the_ordinary_one(text, expected):
    assert Formula.parse(text).to_sympy() == expected


def test_reals_keep_every_digit():
    constant = Formula.parse("0.30000000000000004").to_sympy()
    assert constant.is_Float
    assert float(constant) == float(str(constant)) == 0.1 + 0.2


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("2.0*exp(-(x - 1.7e9)/3600.0)", 1.7e9),
        ("x*exp(x - 1.7e9)", 1.7e9),
        ("0.3*(x - 1e9)", 1e9),
        ("x - 1e12 + 0.001", 1e12),
        ("(1e-100*x)**4", 1e100),
    ],
)
def test_printed_sympy_keeps_range_and_precision(text, start):
    formula = Formula.parse(text)
    values = start + np.array([0.25, 1.5, 3.0])
    exported = Formula.parse(str(formula.to_sympy())).predict({"x": values})
    np.testing.assert_allclose(exported, formula.predict({"x": values}), rtol=1e-13)


def test_a_huge_power_is_not_worked_out():
    assert str(Formula.parse("9**9**9").to_sympy()) == "9**387420489"


def test_sympy_agrees_with_predict(random_formulas, random_columns):
    point = {name: values[0] for name, values in random_columns.items()}
    numbers = {sympy.Symbol(name): sympy.Float(value) for name, value in point.items()}
    compared = 0
    for formula in random_formulas[:300]:
        [expected] = formula.predict(point)
        exported = formula.to_sympy()
        is_defined = all(np.isfinite(Formula(part).predict(point)) for part in walk(formula.root))
        if is_defined and not exported.has(sympy.zoo, sympy.nan):
            assert complex(exported.xreplace(numbers).doit()) == pytest.approx(
                expected, rel=1e-6, abs=1e-9
            ), formula
            assert formula.to_latex()
            compared += 1
    assert compared > 150


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("0.5*m*v**2", "0.5 m v^{2}"),
        ("6.6e-34*f", r"6.6 \cdot 10^{-34} f"),
        ("exp(-(t - 1.7e9)/3600.0)", r"e^{- \frac{t - 1.7 \cdot 10^{9}}{3600}}"),
        ("2.5e14**x", r"\left(2.5 \cdot 10^{14}\right)^{x}"),
        ("k_B*theta", r"k_{B} \theta"),
        ("`yield_% & $`", r"\text{yield\_\% \& \$}"),
        (r"`\input{x}`", r"\text{\textbackslash{}input\{x\}}"),
        ("pi*`pi`", r"\pi\,\text{pi}"),
        ("exp(e)", r"\exp\left(e\right)"),
    ],
)
def test_latex(text, latex):
    assert Formula.parse(text).to_latex() == latex
