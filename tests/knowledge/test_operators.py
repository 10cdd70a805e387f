import math
import pickle
import random
import subprocess
import sys
from math import exp

import numpy as np
import pytest
from scipy import special

import eqscout
from eqscout import Formula, InputError, Knowledge

RANGES = {"x": (0.4, 3), "z": (0.5, 3)}


@pytest.mark.parametrize(
    ("law", "operator"),
    [
        ("3*abs(x - 1.2)", "abs"),
        ("z*abs(x - 0.7*z)", "abs"),
        ("max(x, 2*z)", "max"),
        ("min(1.4*x*z, 3.3)", "min"),
        ("erf(x/2.3)", "erf"),
        ("5*erfc(0.8*x/sqrt(z))", "erfc"),
    ],
)
def test_a_requested_operator_is_found(fit, table_of, law, operator):
    formula = fit(table_of(law, **RANGES), operators=["default", operator]).formula
    fresh = table_of(law, 200, **RANGES)
    np.testing.assert_allclose(formula.predict(fresh), fresh["y"], rtol=1e-9, atol=1e-12)
    assert f"{operator}(" in str(formula)
    assert formula.size <= Formula.parse(law).size + 1


@pytest.mark.parametrize(
    ("rows", "noise", "operator"), [(40, 0, "step"), (40, 0, "sign"), (3000, 0, "step"), (60, 0.02, "step")]
)
def test_a_threshold_is_put_in_the_right_gap(fit, table_of, rows, noise, operator):
    table = table_of("1.3 + 2.2*step(x - 1.37)", rows, noise, x=(0, 3))
    result = fit(table, work=0.4, operators=["default", operator])
    np.testing.assert_allclose(result.formula.predict(table), table["y"], rtol=4 * noise + 1e-12)
    threshold = min(result.constants, key=lambda constant: abs(abs(constant.value) - 1.37))
    assert threshold.low < math.copysign(1.37, threshold.value) < threshold.high
    assert threshold.error < 10 / rows


def test_a_campaign_closes_in_on_a_threshold_before_it_confirms():
    options = {"operators": ["add", "mul", "step"], "engine": eqscout.Auto(work=0.3), "jobs": 1}
    result = eqscout.discover(lambda x: 1.3 + 2.2 * (x > 1.37), {"x": (0, 3)}, **options)
    assert result.status == "confirmed"
    assert result.formula.predict({"x": [1.368, 1.372]}) == pytest.approx([1.3, 3.5])


def test_the_default_operators_have_no_kinks():
    assert not {"abs", "sign", "step", "max", "min", "erf", "erfc"} & {*eqscout.Auto.default_operators}


def peak(x, centre, width):
    return 1 / (1 + ((x - centre) / width) ** 2)


def langevin(x):
    return 1 / np.tanh(x) - 1 / x


@pytest.mark.parametrize(
    ("law", "operator", "short"),
    [
        ("4.3/(1 + ((x - 2.2)/0.3)**2)", peak, "4.3*peak(x, 2.2, 0.3)"),
        ("2.7*(1/tanh(1.9*x/z) - z/(1.9*x))", langevin, "2.7*langevin(1.9*x/z)"),
        ("z*log(1 + exp(3.3*x))", "soft(u) = log(1 + exp(u))", "z*soft(3.3*x)"),
        ("1.3*x/(0.61 + x*z)", "held(a, b) = a/(0.61 + a*b)", "1.3*held(x, z)"),
    ],
)
def test_an_own_operator_is_found_with_the_constants_inside_it(fit, table_of, law, operator, short):
    result = fit(table_of(law, **RANGES), operators=["add", "mul", "div"], own_operators=[operator])
    assert dict(result.notes())["In short"] == short
    assert result.error < 1e-10
    assert 0.61 not in [constant.value for constant in result.constants]


def test_an_own_operator_is_favoured_under_noise(fit, table_of):
    table = table_of("4.3/(1 + ((x - 2.2)/0.3)**2) + 1.1*x", noise=0.02, x=(0, 3))
    assert dict(fit(table, work=0.6, own_operators=peak).notes())["In short"].count("peak(x, 2.") == 1


def test_a_result_with_an_own_operator_loads_and_goes_on_in_a_process_without_it(fit, table_of, tmp_path):
    table = table_of("4.3/(1 + ((x - 2.2)/0.3)**2)", x=(0, 3))
    result = fit(table, own_operators=peak)
    result.save(tmp_path / "peak.json")
    assert pickle.loads(pickle.dumps(result)).notes() == result.notes()
    program = """
import eqscout
saved = eqscout.load("peak.json")
known = eqscout.Knowledge.from_dict(saved.recipe.knowledge)
more = eqscout.fit(saved.points, resume=saved, knowledge=known, engine=eqscout.Auto(work=0.01), jobs=1)
print(saved.formula.predict({"x": 2.0})[0], dict(more.notes())["In short"], sep="\\n")
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.splitlines() == [str(result.formula.predict({"x": 2.0})[0]), "4.3*peak(x, 2.2, 0.3)"]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: math.exp(-x) * math.pi / math.sqrt(2),
        lambda x: exp(x) / (1 + exp(x)),
        lambda x, n=3: 2 ** -abs(x) + x**n - np.float64(0.25) * x,
        lambda x, y: max(x, y, 0.5) - min(x, 0) + np.hypot(x, y),
        lambda x: (x > 0) * x + (x <= 1) + np.where(x < 0.5, 2.5, x),
        lambda x: np.clip(x, -1, 1) + np.cbrt(x) + np.log10(np.square(x)),
        lambda x: special.erf(x) + special.expit(x) + math.log(abs(x), 3),
        lambda x: 2 * langevin(x),
        np.expm1,
    ],
)
def test_a_traced_function_keeps_its_values(function):
    [text] = Knowledge(own_operators={"mine": function}).own_operators
    heading, body = text.split(" = ")
    for point in np.random.default_rng(1).normal(size=(10, 2)).tolist():
        [traced] = Formula.parse(body).predict(dict(zip("xy", point, strict=True)))
        assert traced == pytest.approx(function(*point[: heading.count(",") + 1]))


def endless(x):
    while True:
        x = x * x


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"f": lambda x: x if x > 0 else 0}, "branches on a value. Use max"),
        ({"f": lambda x: math.gamma(x)}, "calls gamma"),
        ({"f": np.floor}, "calls floor"),
        ({"f": lambda x: float(x) + 1}, "plain number"),
        ({"f": lambda x: x * random.random()}, "its trace gives"),
        ({"f": lambda x: np.where(x > 0, np.sqrt(x), 0)}, "both sides"),
        ({"f": lambda x: x % 2}, "raised TypeError"),
        ({"f": lambda x: (x, x)}, "not one finite number"),
        ({"f": lambda *x: x[0]}, "no \\*args"),
        ({"f": lambda x, y: x + 1}, "does not use its argument y"),
        ([endless], "too many steps"),
        ([lambda x: x + 1], "needs a plain name"),
        ([3], "cannot use 3"),
        (["x/(1 + x)"], "is written like"),
        (["f(x) = a*x"], "a, which is not an argument"),
        (["exp(x) = 2**x"], "built in"),
        (["f(x) = f(x - 1)"], "Unknown function 'f'"),
        (["f(x) = x + 1", "f(x) = x + 2"], "Two of your operators"),
        (["f(x) = x*x", f"g(x) = {'f(' * 40}x{')' * 40}"], "too long"),
        (["f(x) = __import__('os')"], "not arithmetic"),
    ],
)
def test_an_operator_that_cannot_be_used_is_refused_with_the_reason(given, message):
    with pytest.raises(InputError, match=message):
        Knowledge(own_operators=given)


def test_an_own_operator_in_the_wrong_place_is_refused(fit, table_of):
    table = table_of("x", x=(1, 2))
    with pytest.raises(InputError, match="own_operators"):
        fit(table, operators=["add", peak])
    with pytest.raises(InputError, match="'stackgp' cannot use own_operators"):
        fit(table, engine="stackgp", own_operators=peak)


def test_an_offset_moves_into_the_argument_that_takes_it_and_a_width_is_positive(fit, table_of):
    table = table_of("4.3/(1 + ((x - 2.2)/0.3)**2)", x=(0, 3))
    result = fit(table, own_operators=peak, guesses="4.3*peak(x - 2, 1/5, -0.3)")
    assert dict(result.notes())["In short"] == "4.3*peak(x, 2.2, 0.3)"
