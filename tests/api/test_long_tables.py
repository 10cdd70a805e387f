"""Tables that are searched through a sample."""

import numpy as np
import pandas as pd
import pytest

import eqscout

ROWS = 100_000
QUICK = {"engine": eqscout.Auto(work=0.1), "jobs": 1}


@pytest.fixture(scope="module")
def columns():
    rng = np.random.default_rng(5)
    return (*rng.uniform(1, 5, (3, ROWS)), rng.standard_normal(ROWS))


def fit(columns, y, **options):
    return eqscout.fit(dict(zip("abcy", [*columns[:3], y], strict=True)), **QUICK | options)


@pytest.mark.parametrize("loss", [None, "squared"])
def test_constants_and_their_errors_are_those_of_all_rows(columns, loss):
    a, b, _, noise = columns
    y = 2.37 * a * b + 0.3 * noise
    (constant,) = fit(columns, y, knowledge=eqscout.Knowledge(loss=loss)).constants
    error = 0.3 / np.linalg.norm(a * b)
    assert constant.error == pytest.approx(error, rel=0.02)
    assert constant.value == pytest.approx(a * b @ y / (a * b @ (a * b)), abs=0.11 * error)


def test_a_number_that_only_a_sample_takes_for_exact_is_fitted(columns):
    a, b, _, noise = columns
    (constant,) = fit(columns, 1.001 * a / b * (1 + 0.03 * noise)).constants
    assert constant.value == pytest.approx(1.001, abs=3e-4)


def test_a_narrow_peak_is_found_and_slips_beside_it_are_set_aside(columns):
    a, b, _, _ = columns
    y = 2.1 * a * b + 4 * np.exp(-(((a - 2.6) / 4e-4) ** 2))
    result = fit(columns, y * np.where(np.isin(np.arange(ROWS), [7, 5000]), 10, 1))
    assert result.suspects == (7, 5000)
    assert result.formula.predict({"a": a, "b": b}) == pytest.approx(y, rel=1e-9)


def test_a_corner_hidden_in_the_noise_is_named_and_noise_alone_is_confirmed(columns):
    a, b, c, noise = columns
    plain = 2.1 * a * b + 0.1 * noise
    assert fit(columns, plain, error_bars=0.1).status == "confirmed"
    result = fit(columns, plain + 0.15 * ((b > 4.85) & (c < 1.15)), error_bars=0.1, operators=["mul"])
    assert (result.status, result.suspects) == ("unconfirmed", ())
    assert all(words in result.reason for words in ("b from 4.8", "c from 1.0", "too low for", "together"))


def test_a_ridge_across_two_columns_is_not_taken_for_outliers(columns):
    a, b, c, _ = columns
    result = fit(columns, 2.1 * a * b + (np.abs(a - c) < 1e-3), operators=["mul"])
    assert (result.status, result.suspects) == ("unconfirmed", ())


def test_the_rounding_of_the_readings_is_no_feature(columns):
    result = eqscout.fit({"a": columns[0], "y": np.round(2.3 * columns[0], 2)}, **QUICK)
    assert (str(result.formula), result.noise.kind) == ("2.3*a", "rounded")
    assert "together" not in result.reason


def test_a_result_says_how_many_rows_there_was_time_for(columns, tmp_path):
    a, b, _, _ = columns
    table = pd.DataFrame({"a": a, "b": b, "y": a / b})
    result = eqscout.fit(table, time_limit=0.05, jobs=1)
    assert 0 < result.points_used < result.n_points == ROWS
    assert result.status == "unconfirmed"
    assert f"{result.points_used:,} of the 100,000 rows" in result.reason
    result.save(tmp_path / "saved.json")
    assert eqscout.load(tmp_path / "saved.json").to_dict()["points_used"] == result.points_used
    table.loc[0, "a"] = -1.0
    assert result.points.loc[0, "a"] == a[0]


def test_the_json_says_which_rows_of_a_table_it_lists_and_lists_all_of_a_campaign(columns):
    a, b, _, _ = columns
    result = fit(columns, a / b)
    facts = result.to_dict()
    assert 0 < facts["unlisted_measurements"] == ROWS - len(facts["measurements"])
    assert all(each["point"]["a"] == a[each["row"]] for each in facts["measurements"])
    measured = eqscout.Result(None, None, "interrupted", "", "y", result.points).to_dict()
    assert (len(measured["measurements"]), measured["unlisted_measurements"]) == (ROWS, 0)


def test_the_estimator_shares_no_rows_with_its_caller(columns):
    inputs, target = np.column_stack(columns[:2]), columns[0] / columns[1]
    points = eqscout.SymbolicRegressor(QUICK["engine"]).fit(inputs, target).result_.points
    inputs[:], target[:] = 0.0, 0.0
    assert (points.to_numpy() > 0).all()
