import math

import numpy as np
import pytest

from eqscout.benchmarks.judge import Judge, relative_error, size_limit, sympy_size
from eqscout.benchmarks.laws import Law, Range
from eqscout.formula import Formula

TRUTH = "2.5*a*exp(-b/3)"
BLOATED = f"{TRUTH}*(sin(a + b)**2 + cos(a + b)**2)"


def judge_of(truth):
    law = Law("test", Formula.parse(truth), {"a": Range(1, 5), "b": Range(1, 5)})
    return Judge(law, np.random.default_rng(0))


def verdict(text, truth=TRUTH):
    return judge_of(truth).verdict(Formula.parse(text))


@pytest.mark.parametrize(
    ("truth", "text"),
    [
        (TRUTH, TRUTH),
        (TRUTH, "5*a/(2*exp(b)**(1/3))"),
        (TRUTH, "a*exp(0.9162907318741551 - 0.3333333333333333*b)"),
        (TRUTH, "2.5000000001*a*exp(-b/3)"),
        ("a/(4*pi*b**2)", "0.07957747154594767*a/(b*b)"),
        ("1/(1/a + 1/b)", "a*b/(a + b)"),
        ("(exp(a) - exp(-a))/2", "sinh(a)"),
    ],
)
def test_equivalent_forms_are_recovered(truth, text):
    assert verdict(text, truth).recovered


@pytest.mark.parametrize(
    "text",
    [
        "2.5*b*exp(-a/3)",
        "2.5*a/(1 + b/3 + b**2/18)",
        "2.5",
        "2.50000025*a*exp(-b/3)",
        f"{TRUTH} + 2e-7",
        f"{TRUTH} + exp(200*(a - 5))",
    ],
)
def test_wrong_and_nearly_right_formulas_are_rejected(text):
    assert verdict(text).word == "wrong"
    assert not verdict(text).recovered


@pytest.mark.parametrize("text", [f"{TRUTH} + 0*sqrt(a - 1.1)", "exp(1000*a)", "a/(b - b)"])
def test_a_formula_that_is_not_finite_everywhere_is_rejected(text):
    assert verdict(text).error == math.inf
    assert verdict(text).is_false_claim("confirmed")


def test_a_bloated_formula_matches_but_is_not_recovered():
    bloated = verdict(BLOATED)
    assert bloated.matches
    assert not bloated.recovered
    assert bloated.word == "too long"
    assert not bloated.is_false_claim("confirmed")


def test_the_size_limit_is_inclusive():
    assert size_limit(Formula.parse("a*sin(b)")) == 9
    at_limit, beyond = (verdict(f"a*sin(b) + 1e-30*{term}", "a*sin(b)") for term in ("sin(a)", "sin(sin(a))"))
    assert (at_limit.size, at_limit.recovered) == (9, True)
    assert (beyond.size, beyond.recovered) == (10, False)


@pytest.mark.parametrize(("text", "size"), [("a", 1), ("a*b", 3), ("a/(4*pi)", 3), ("sqrt(2)*a/b", 6)])
def test_size_counts_sympy_nodes_after_constants_are_merged(text, size):
    assert sympy_size(Formula.parse(text)) == size


@pytest.mark.parametrize("scale", ["1e-300", "1e-170", "1e170", "1e300"])
def test_tiny_and_huge_targets_are_judged_like_others(scale):
    truth = f"{scale}*a*b"
    assert verdict(f"a*b*{scale}", truth).recovered
    assert verdict(f"1.0000001*{truth}", truth).error == pytest.approx(verdict("1.0000001*a*b", "a*b").error)
    assert not verdict("0", truth).matches


def test_error_is_relative_to_the_spread_and_not_to_the_mean():
    true = np.array([1e6 - 2, 1e6 + 2])
    assert relative_error(true + 1, true) == 0.5


def test_a_false_claim_is_a_confirmed_formula_that_predicts_badly():
    assert verdict(f"1.00001*{TRUTH}").is_false_claim("confirmed")
    assert not verdict(f"1.00001*{TRUTH}").is_false_claim("unconfirmed")
    assert not verdict(f"1.0000001*{TRUTH}").is_false_claim("confirmed")


def test_points_to_find_are_those_of_the_first_recovered_round():
    texts = {3: "a", 4: BLOATED, 6: TRUTH, 7: "b", 8: TRUTH}
    rounds = [(points, Formula.parse(text)) for points, text in texts.items()]
    assert judge_of(TRUTH).points_to_find(rounds) == 6
    assert judge_of(TRUTH).points_to_find(rounds[:2]) is None
