"""Results read as a textbook would print them, and are one formula in text, exports and `predict`."""

import numpy as np
import pytest
import sympy

import eqscout
from eqscout import Formula
from eqscout.formula.nodes import Call, Integer, walk

STACKGP = eqscout.StackGP(generations=20, runs=1)
ENGINES = pytest.mark.parametrize("engine", [eqscout.Auto(work=0.5), STACKGP], ids=["auto", "stackgp"])


@pytest.mark.parametrize(
    "law",
    ["pi*a*b", "4*pi*a**3/(3*b)", "a*b**2/2", "a/(2*pi*sqrt(b))", "sqrt(2)*a/b", "b*a**(3/2)", "2*a/3 - b"],
)
def test_exact_numbers_appear_where_they_are_true(recover, constants_of, law):
    assert constants_of(recover(law, a=(1, 5), b=(1, 5))) == []


@pytest.mark.parametrize(
    ("law", "constant"),
    [("3.1416*a*b", 3.1416), ("0.5001*a*b", 0.5001), ("1.41421*a/b", 1.41421), ("b*a**2.0001", 2.0001)],
)
def test_a_near_miss_stays_a_decimal(recover, constants_of, law, constant):
    assert constants_of(recover(law, a=(1, 5), b=(1, 5))) == [constant]


def test_rough_data_does_not_support_pi(fit, table_of):
    formula = fit(table_of("3.15*a*b", 30, noise=0.05, a=(1, 5), b=(1, 5)), work=0.5).formula
    assert "pi" not in str(formula)


@pytest.mark.parametrize(
    "law", ["a*b + a*c", "a + b + 2*a - c", "(a*b + 4.7*a*c)/a", "2.5*exp(0.3*a + 1)*b/c"]
)
def test_terms_are_merged_and_factors_pulled_out(fit, table_of, law):
    table = table_of(law, a=(1, 5), b=(1, 5), c=(1, 5))
    result = fit(table, work=10)
    assert result.error < 1e-10
    assert str(result.formula).count("a") <= 1
    assert result.formula.size < Formula.parse(law).size


def test_a_small_term_that_is_real_is_kept(recover):
    assert "b" in recover("2.7*a + 1.3e-5*b", a=(1, 5), b=(1, 5)).variables


@ENGINES
def test_every_engine_returns_no_dead_terms(fit, table_of, engine):
    table = table_of("a*b/c", a=(1, 5), b=(1, 5), c=(1, 5), idle=(1, 5))
    assert str(fit(table, engine=engine).formula) == "a*b/c"


@ENGINES
def test_noise_adds_no_dead_terms(fit, table_of, engine):
    formula = fit(table_of("7.3*a*b", 80, noise=0.01, a=(1, 5), b=(1, 5), idle=(1, 5)), engine=engine).formula
    assert set(formula.variables) == {"a", "b"}
    assert formula.size == 5, formula


@ENGINES
@pytest.mark.parametrize("noise", [0, 0.03])
def test_text_exports_and_errors_agree_along_the_front(fit, table_of, engine, noise):
    table = table_of("1.7*a/(0.8 + a) - 0.31*b", 40, noise, a=(0.1, 5), b=(-2, 2))
    result = fit(table, engine=engine)
    for entry in result.front:
        predicted = entry.formula.predict(table)
        np.testing.assert_allclose(Formula.parse(str(entry.formula)).predict(table), predicted, rtol=1e-12)
        expression = entry.formula.to_sympy()
        for row in range(3):
            point = {symbol: sympy.Float(table[symbol.name][row]) for symbol in expression.free_symbols}
            assert float(expression.subs(point)) == pytest.approx(predicted[row], rel=1e-9)
        assert entry.error == pytest.approx(np.sqrt(np.mean((predicted - table["y"]) ** 2)), abs=1e-15)
        assert entry.size == entry.formula.size
    assert len(result.front) > 1
    assert (np.diff([entry.size for entry in result.front]) > 0).all()
    assert (np.diff([entry.error for entry in result.front]) < 0).all()
    assert (result.formula, result.error) in [(entry.formula, entry.error) for entry in result.front]


def test_columns_may_have_the_names_of_constants_and_functions(fit, table_of):
    table = table_of("pi*a*exp(-b)/c", a=(1, 5), b=(0, 2), c=(1, 5))
    table = dict(zip(["pi", "exp", "T (K)", "y"], table.values(), strict=True))
    formula = fit(table, work=10).formula
    again = Formula.parse(str(formula), variables=["pi", "exp", "T (K)"])
    np.testing.assert_allclose(again.predict(table), table["y"], rtol=1e-12)
    assert {symbol.name for symbol in formula.to_sympy().free_symbols} == {"pi", "exp", "T (K)"}


def operators_in(formula):
    """A whole power is repeated multiplication, and a fraction of two numbers is a number."""
    calls = [node for node in walk(formula.root) if isinstance(node, Call) and Formula(node).variables]
    return {
        "mul" if node.operator == "pow" and isinstance(node.arguments[1], Integer) else node.operator
        for node in calls
        if node.operator != "div" or Formula(node.arguments[1]).variables
    }


@ENGINES
@pytest.mark.parametrize(
    "operators",
    [["add", "mul"], ["add", "mul", "div"], ["add", "mul", "exp"], ["add", "mul", "cos"]],
    ids="-".join,
)
def test_only_the_given_operators_are_used(fit, table_of, engine, operators):
    table = table_of("sin(a)/sqrt(b) + log(b)", a=(0.2, 3), b=(1, 5))
    other_spellings = {"neg", "square", *(["sub"] if "add" in operators else [])}
    for entry in fit(table, engine=engine, operators=operators).front:
        assert operators_in(entry.formula) <= {*operators, *other_spellings}, entry.formula


@pytest.mark.parametrize(
    ("law", "printed"),
    [
        ("50*x + 100", "50.0*x + 100.0"),
        ("x**2 + 2*x", "x**2 + 2*x"),
        ("3*x/(x + 2)", "3*x/(x + 2)"),
        ("100*1.05**x", "100.0*1.05**x"),
        ("2**x", "2**x"),
    ],
)
def test_round_constants_do_not_twist_the_form(fit, law, printed):
    table = {"x": np.arange(1.0, 13)}
    assert str(fit(table | {"y": Formula.parse(law).predict(table)}).formula) == printed


def test_values_saved_with_six_digits_give_the_short_constant(fit, table_of):
    table = table_of("4.905*x**2", 30, x=(1, 5))
    table["y"] = [float(f"{value:.6g}") for value in table["y"]]
    assert str(fit(table, work=0.3).formula) == "4.905*x**2"


def test_an_offset_needs_no_operator(fit, table_of):
    assert str(fit(table_of("2*sin(x) + 1", x=(1, 5)), operators=["sin"]).formula) == "2*sin(x) + 1"
