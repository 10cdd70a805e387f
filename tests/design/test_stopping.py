import numpy as np
import pytest

from eqscout.design.evidence import Evidence
from eqscout.design.space import Space
from eqscout.design.stopping import assess
from eqscout.formula import Formula

FITTED = [0.2, 0.45, 0.8]
CHECKS = [0.001, 0.999, 0.62]
EVERYWHERE = [*FITTED, 0.001, 0.999, 0.62, 0.1, 0.32, 0.71, 0.9, 0.53, 0.39, 0.26]


def verdict(text, law, xs=(*FITTED, *CHECKS), failed=(), fitted=3):
    xs = np.array(xs)
    space = Space.from_ranges({"x": (0, 1)})
    evidence = Evidence(space, xs[:, None], law(xs), np.reshape(failed, (-1, 1)), np.empty((0, 1)))
    return assess(Formula.parse(text), fitted, evidence)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("x**2 + x", lambda x: x * (x + 1)),
        ("6.6e-34*x", lambda x: x / (1 / 6.6e-34)),
        ("1e200*x", lambda x: x / 1e-200),
        ("1e9 + x/3", lambda x: 1e9 + x / 6 + x / 6),
        ("exp(60*x)", lambda x: np.exp(20 * x) ** 3),
        ("x**2 - 0.3844", lambda x: (x - 0.62) * (x + 0.62)),
    ],
)
def test_a_right_formula_is_confirmed_at_any_scale(text, law):
    assert verdict(text, law, EVERYWHERE).confirmed


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("x", lambda x: x + 1e-7 * x**2),
        ("1e-30*x", lambda x: 1e-30 * x**2),
        ("1e6 + x", lambda x: 1e6 + x + 1e-6 * x**2),
        ("exp(60*x)", lambda x: np.exp(60 * x) + 1e9),
        ("0", lambda x: 1e-20 * (x > 0.95)),
        ("x", lambda x: x * (1 + 1e-3 * np.random.default_rng(0).normal(size=len(x)))),
    ],
)
def test_a_nearly_right_formula_is_not(text, law):
    found = verdict(text, law, EVERYWHERE)
    assert not found.confirmed
    assert "more than rounding error" in found.reason


def test_only_points_that_were_not_fitted_are_checks():
    assert verdict("x**2", np.square).confirmed
    assert not verdict("x**2", np.square, fitted=4).confirmed
    assert "only 0 of the 3 checks" in verdict("x**2", np.square, fitted=6).reason


@pytest.mark.parametrize("last", [0.45, 0.451, 0.999, 0.97])
def test_replicates_and_near_neighbours_are_not_checks(last):
    assert "only 2 of the 3" in verdict("x**2", np.square, [*FITTED, 0.001, 0.999, last]).reason


def test_a_miss_at_an_earlier_or_a_later_point_counts():
    assert not verdict("x**2", lambda x: x**2 + (x == 0.2)).confirmed
    assert not verdict("x**2", lambda x: x**2 + (x == 0.26), EVERYWHERE).confirmed


def test_checks_that_miss_the_ends_of_a_range_must_be_twice_as_many():
    assert "only 3 of the 6" in verdict("x**2", np.square, [*FITTED, 0.1, 0.62, 0.9]).reason


@pytest.mark.parametrize("level", [0, 3])
def test_a_constant_needs_more_checks(level):
    def flat(x):
        return np.full_like(x, level)

    assert not verdict(str(level), flat).confirmed
    assert verdict(str(level), flat, EVERYWHERE).confirmed


def test_every_part_of_a_formula_must_have_mattered_at_a_check():
    def law(x):
        return x + np.exp(-(((x - 0.45) * 50) ** 2))

    text = "x + exp(-((x - 0.45)*50)**2)"
    assert "no prediction has tested that part" in verdict(text, law).reason
    assert not verdict(text, law, [*FITTED, *CHECKS, 0.45]).confirmed
    assert verdict(text, law, [*FITTED, *CHECKS, 0.47]).confirmed


def test_a_constant_that_cancels_itself_at_every_check_is_untested():
    def law(x):
        return 0.9 - np.abs(x - 0.9)

    text, xs = "0.9 - sqrt((x - 0.9)**2)", [0.2, 0.45, 0.999, 0.001, 0.62, 0.8]
    assert "no prediction has tested that part" in verdict(text, law, xs).reason
    assert verdict(text, law, [*xs, 0.94]).confirmed


def test_a_formula_may_be_undefined_only_where_measurements_failed():
    def law(x):
        return np.sqrt((x - 0.55) * (x - 0.6))

    text = "sqrt((x - 0.55)*(x - 0.6))"
    assert "no finite value near x = 0.5" in verdict(text, law).reason
    assert not verdict(text, law, failed=[0.3]).confirmed
    assert verdict(text, law, failed=[0.57]).confirmed
