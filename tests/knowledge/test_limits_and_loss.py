import json
import re

import numpy as np
import pytest
from scipy.optimize import linprog

import eqscout
from eqscout import InputError, Knowledge

ENGINES = [eqscout.Auto(work=0.4), eqscout.StackGP(generations=40), eqscout.GEP(generations=60)]


def shown(result):
    return [result.formula, *result.rivals, *(entry.formula for entry in result.front)]


@pytest.mark.parametrize("engine", ENGINES)
def test_every_formula_shown_keeps_within_the_size(fit, table_of, engine):
    table = table_of("2.5*exp(-x*z) + x/(1 + z)", noise=0.05, x=(0, 2), z=(1, 2))
    assert 4 < max(formula.size for formula in shown(fit(table, engine=engine, max_size=8))) <= 8


def test_a_law_of_exactly_the_size_allowed_is_found(fit, table_of):
    assert (
        str(fit(table_of("2.7*x**2/(z + 1.3)", x=(1, 3), z=(0, 4)), max_size=8).formula)
        == "2.7*x**2/(z + 1.3)"
    )


@pytest.mark.parametrize(
    ("known", "pattern"),
    [
        ({"max_nesting": 0}, r"[a-z]\([^)]*x"),
        ({"max_nesting": 1}, r"[a-z]\([^)]*[a-z]\("),
        ({"never_inside": {"exp": ["sin", "cos"]}}, r"exp\([^)]*(sin|cos)\("),
    ],
)
def test_a_law_that_nests_too_much_is_not_shown(fit, table_of, known, pattern):
    table = table_of("exp(sin(x))", x=(0, 6))
    assert re.search(pattern, str(fit(table).formula))
    result = fit(table, work=0.4, **known)
    assert not any(re.search(pattern, str(formula)) for formula in shown(result))
    assert result.error < 0.3


@pytest.fixture(scope="module")
def line():
    generator = np.random.default_rng(0)
    x = generator.uniform(1, 30, 60)
    return {"x": x, "y": (2.3 * x + 4.1) * generator.normal(1, 0.05, 60)}


def constants_of(result):
    return [result.named[name].value for name in "ab"]


@pytest.mark.parametrize("loss", ["squared", "relative"])
def test_the_constants_minimise_a_squared_loss(fit, line, loss):
    best = np.polyfit(line["x"], line["y"], 1, w=1 / line["y"] if loss == "relative" else None)
    assert constants_of(fit(line, template="a*x + b", loss=loss)) == pytest.approx(best, rel=4e-3)


def test_the_constants_minimise_the_absolute_loss(fit, line):
    design, each = np.column_stack([line["x"], np.ones(60)]), np.eye(60)
    bounds = [(None, None)] * 2 + [(0, None)] * 120
    least = linprog(
        [0, 0] + [1] * 120, A_eq=np.hstack([design, each, -each]), b_eq=line["y"], bounds=bounds
    ).fun
    found = fit(line, template="a*x + b", loss="absolute").formula.predict(line)
    assert np.abs(found - line["y"]).sum() == pytest.approx(least, rel=1e-3)


def test_a_loss_that_does_not_suit_the_noise_has_wider_errors(fit, line):
    learned, squared = (
        fit(line, template="a*x + b", loss=loss).named["b"].error for loss in (None, "squared")
    )
    assert 1.5 * learned < squared < 5 * learned


def test_the_absolute_loss_sees_past_a_fifth_of_the_rows(fit, table_of):
    table = table_of("2.7*x**2", 50, x=(1, 3))
    truth = table["y"].copy()
    table["y"][::5] += np.random.default_rng(0).uniform(3, 15, 10)
    np.testing.assert_allclose(fit(table, work=0.4, loss="absolute").formula.predict(table), truth, rtol=2e-3)


def test_the_loss_chooses_where_a_short_formula_is_close(fit, table_of):
    table = table_of("x + 0.7*x**4", x=(0.05, 5))
    squared, relative = (
        fit(table, work=0.3, max_size=5, loss=loss).formula.predict(table) - table["y"]
        for loss in ("squared", "relative")
    )
    assert np.linalg.norm(squared) < 0.5 * np.linalg.norm(relative)
    assert np.linalg.norm(relative / table["y"]) < np.linalg.norm(squared / table["y"])


def test_weights_are_repeats_in_any_order(line):
    weights, options = np.arange(60) % 4, {"engine": eqscout.Auto(work=0.1), "jobs": 1}
    repeated = {name: np.repeat(column, weights)[::-1] for name, column in line.items()}
    weighted = eqscout.fit(line, weights=weights, **options)
    assert weighted.formula == eqscout.fit(repeated, weights=np.ones(weights.sum()), **options).formula
    assert len(weighted.points) == 45


def test_weights_multiply_the_loss(line):
    weights = np.random.default_rng(0).uniform(0, 1, 60) ** 4
    result = eqscout.fit(line, weights=weights, knowledge=Knowledge(template="a*x + b", loss="squared"))
    assert constants_of(result) == pytest.approx(
        np.polyfit(line["x"], line["y"], 1, w=weights**0.5), rel=5e-3
    )


def test_knowledge_is_plain_values():
    known = Knowledge(
        max_size=np.int64(20),
        never_inside={"twice": "exp"},
        own_operators={"twice": lambda x: 2 * x},
        guesses=["a*x"],
        loss="absolute",
    )
    assert {Knowledge.from_dict(json.loads(json.dumps(known.to_dict())))} == {known}


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"max_size": 2}, "at least 3"),
        ({"max_nesting": 1.5}, "whole number"),
        ({"never_inside": ["exp"]}, "must map a function"),
        ({"never_inside": {"exp": ["sine"]}}, "Did you mean 'sin"),
        ({"loss": "square"}, "Did you mean 'squared'"),
        ({"guesses": ["x"] * 51}, "50 at most"),
        ({"largest": 3}, "Unknown kind of knowledge"),
    ],
)
def test_bad_knowledge_is_refused(known, message):
    with pytest.raises(InputError, match=message):
        Knowledge.from_dict(known)
