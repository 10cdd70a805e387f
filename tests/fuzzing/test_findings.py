"""Inputs that once gave a crash, a traceback or a warning. Those that took too long are in test_limits.py."""

import numpy as np
import pytest

import eqscout
from eqscout import Formula, Knowledge

X, Y = np.random.default_rng(0).uniform(1, 2, (2, 12))


@pytest.mark.parametrize(("language", "infinity"), [("numpy", "inf"), ("c", "INFINITY"), ("latex", "infty")])
def test_a_constant_far_beyond_any_float_is_exported_as_it_is_predicted(language, infinity):
    assert infinity in Formula.parse("x + exp(exp(exp(exp(exp(9)))))").export(language)


def test_a_power_in_a_unit_may_be_a_fraction_of_decimals():
    assert Knowledge(units={"x": "m^(1.5/3)"}).units


def test_a_constant_with_almost_no_effect_has_a_wide_interval_and_gives_no_warning():
    known, table = Knowledge(template="A*x**n/y + 5e-324*b"), {"x": X, "y": Y, "z": 3 * X / Y}
    named = eqscout.fit(table, "z", knowledge=known).named
    assert named["A"].value == pytest.approx(3)
    assert named["b"].high > 1e300


def test_more_equalities_than_variables_do_not_crash_the_optimiser():
    for proposal in eqscout.Campaign({"x": (0, 1), "y": (0, 1)}, constraints=["x + 2*y = 1"] * 20).ask(3):
        assert proposal.point["x"] + 2 * proposal.point["y"] == pytest.approx(1)
