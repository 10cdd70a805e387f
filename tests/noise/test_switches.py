import numpy as np
import pytest

import eqscout
from eqscout.design.domain import unlocated_switches
from eqscout.design.evidence import Evidence
from eqscout.design.space import Space
from eqscout.search.scatter import Noise

X = np.r_[np.linspace(1, 4, 8), np.linspace(6, 9, 8)]
NOISES = pytest.mark.parametrize("noise", [None, Noise("proportional", 0, 0.01), Noise("constant", 0.05)])


def switches(text, noise):
    formula, nowhere = eqscout.Formula.parse(text), np.empty((0, 1))
    space = Space.from_ranges({"x": (1, 9)})
    evidence = Evidence(space, X[:, None], formula.predict({"x": X}), nowhere, nowhere)
    return unlocated_switches(formula, evidence, noise)


@NOISES
@pytest.mark.parametrize("text", ["3.1 + 1.3*tanh(90.5*x - 420.5)", "1.7*x + 2.2*step(x - 5.3)"])
def test_a_switch_in_a_gap_is_found(text, noise):
    points = switches(text, noise)
    assert len(points)
    assert ((points > 4) & (points < 6)).all()


@NOISES
@pytest.mark.parametrize(
    "text",
    ["3.1 + 1.3*tanh(0.9*x - 4.2)", "900.5/x**5", "2.2e-7*exp(2.3*x)", "2.5*(x - 4.4)", "1.7*1.9*x", "x"],
)
def test_a_smooth_law_has_none(text, noise):
    assert not len(switches(text, noise))


def test_a_rounded_kink_whose_derivatives_overflow_is_found():
    assert len(switches("1.7*x + 0.003*asinh(exp(150.5*(x - 5.1))/2)", None))


def test_a_rounded_kink_with_its_place_in_a_factor_is_found():
    assert len(switches("1.7*x + 0.012*asinh(1.3e-130*exp(60.5*x))", None))


def test_a_jump_that_no_constant_moves_is_found():
    assert len(switches("2*x + atan(32**3*(x - 23/5))", None))


def test_a_table_with_a_gap_at_its_step_is_not_confirmed(fit):
    x = np.r_[np.linspace(1, 4, 40), np.linspace(6, 9, 40)]
    knowledge = eqscout.Knowledge(template="a*x + b*step(x - c)")
    result = fit({"x": x, "y": 1.7 * x + 2.2 * (x > 5)}, knowledge=knowledge)
    assert result.status == "unconfirmed"
    assert "changes abruptly near x = " in result.reason
