"""The recommended formula is the one that the data supports, with every free number paid for."""

import re

import numpy as np
import pytest
from scipy.optimize import least_squares

import eqscout
from eqscout.formula.nodes import Real, walk


def recommended(result):
    return next(entry for entry in result.front if entry.formula == result.formula)


def test_a_power_law_of_five_variables_comes_from_three_points(recover, constants_of):
    assert constants_of(recover("a*b**2*c/(d*f)", rows=3, **dict.fromkeys("abcdf", (1, 5)))) == []


@pytest.mark.parametrize("rows", [2, 3, 4])
def test_rows_do_not_prove_as_many_constants(fit, table_of, constants_of, rows):
    result = fit(table_of("1.37 + 0.829*x + 2.113*x**2 - 0.417*x**3", rows, x=(1, 5)))
    assert len(constants_of(result.formula)) < rows
    assert not any(entry.exact for entry in result.front)


def test_repeated_rows_are_no_new_evidence(fit, table_of):
    table = table_of("1.37 + 0.829*x + 2.113*x**2", 3, x=(1, 5))
    result = fit({name: np.tile(values, 8) for name, values in table.items()}, work=0.5)
    assert not any(entry.exact for entry in result.front)


def test_rows_to_spare_do_prove_the_constants(fit, table_of):
    assert recommended(fit(table_of("1.37 + 0.829*x + 2.113*x**2", 10, x=(1, 5)), work=10)).exact


@pytest.mark.parametrize(("rows", "mean"), [(12, 10), (30, 0), (100, 10)])
def test_pure_noise_gives_next_to_nothing(fit, table_of, rows, mean):
    table = table_of("a", rows, a=(1, 5), b=(-2, 2), c=(1, 5))
    result = fit(table | {"y": np.random.default_rng(1).normal(mean, 1, rows)}, work=1)
    assert result.formula.size <= 5, result.formula
    assert not any(entry.exact for entry in result.front)


def test_pure_noise_is_never_confirmed():
    generator = np.random.default_rng(0)
    result = eqscout.discover(
        lambda x: generator.normal(), {"x": (1, 5)}, engine=eqscout.Auto(work=0.3), max_points=10, jobs=1
    )
    assert (result.status, len(result.points)) == ("unconfirmed", 10)


@pytest.mark.parametrize("law", ["2.4*tanh(3*x)", "1.8*exp(-x**2)", "1.3*x + 0.4"])
def test_no_pole_lies_between_the_points(fit, table_of, law):
    table = table_of(law, 14, x=(-2, 2))
    table["y"] += np.random.default_rng(1).normal(0, 0.05, 14)
    table["y"][np.argsort(table["x"])[7]] += 0.4  # a pole beside this point would explain it
    between = fit(table, work=1).formula.predict(
        {"x": np.linspace(min(table["x"]), max(table["x"]), 100_001)}
    )
    assert abs(between).max() < 2 * abs(table["y"]).max()


@pytest.mark.parametrize("relative", [True, False], ids=["relative noise", "even noise"])
def test_scipy_cannot_clearly_improve_a_noisy_power_law(fit, table_of, constants_of, relative):
    table = table_of("3.7*x**1.37", 100, x=(1, 30))
    x, spread = table["x"], 0.01 * table["y"] if relative else 1.0
    y = table["y"] + spread * np.random.default_rng(1).normal(size=100)
    formula = fit({"x": x, "y": y}, work=1).formula
    best = least_squares(lambda p: (p[0] * x ** p[1] - y) / spread, [3.7, 1.37])
    assert len(constants_of(formula)) == 2, formula
    # A rise of 1 in chi-square is one standard error.
    assert np.sum(((formula.predict(table) - y) / spread) ** 2) < 2 * best.cost + 1


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e160, 1e300])
@pytest.mark.parametrize("law", ["2.3*x*z", "2.3"])
def test_a_target_near_the_ends_of_float64_is_fitted(fit, table_of, law, scale):
    table = table_of(law, x=(1, 5), z=(1, 5))
    table["y"] *= scale
    formula = fit(table, work=0.2).formula
    np.testing.assert_allclose(formula.predict(table), table["y"], rtol=1e-9)
    assert formula.size <= 5, formula


def with_even_noise(table):
    return table | {"y": table["y"] + np.random.default_rng(1).normal(0, 0.05, len(table["y"]))}


@pytest.mark.parametrize(("law", "rows"), [("sin(x)", 40), ("exp(-x)", 2000)])
def test_noise_does_not_tie_an_amplitude_to_a_rate(fit, table_of, law, rows):
    formula = fit(with_even_noise(table_of(law, rows, x=(0, 5))), work=0.3).formula
    sizes = [abs(node.value) for node in walk(formula.root) if isinstance(node, Real)]
    assert len(sizes) == len(set(sizes)), formula


def test_a_noisy_decay_keeps_its_amplitude_in_front(fit, table_of):
    formula = fit(with_even_noise(table_of("2.3*exp(-0.4*x)", 40, x=(0, 5))), work=0.3).formula
    assert re.fullmatch(r"2\.\d+\*exp\(-0\.\d+\*x\)", str(formula))


@pytest.mark.parametrize(("values", "printed"), [([2.1, 3.9, 6.2], r"2(\.0\d+)?\*x"), ([1, 4, 9], r"x\*\*2")])
def test_a_value_of_two_digits_is_two_digits_of_evidence(fit, values, printed):
    assert re.fullmatch(printed, str(fit({"x": [1, 2, 3], "y": values}).formula))


def test_a_column_that_varies_in_one_row_of_a_large_table(fit, table_of):
    table = table_of("2*x", 1000, x=(1, 5))
    table["flag"] = (np.arange(1000) == np.argsort(table["x"])[2]).astype(float)
    table["y"] += 0.37 * table["flag"]
    assert set(fit(table).formula.variables) == {"x", "flag"}
