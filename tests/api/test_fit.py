import json
import pickle
import signal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import eqscout
from eqscout.errors import InputError

A, B = np.random.default_rng(0).uniform(1, 5, (2, 12))
QUICK = eqscout.StackGP(runs=2, generations=40)
GOOD = {"x": [1, 2, 3], "y": [2, 4, 6]}


def fit(table, target="y", **options):
    return eqscout.fit(table, target, **{"engine": QUICK, "jobs": 1, **options})


def test_an_exact_fit_is_found_but_not_called_confirmed():
    table = pd.DataFrame({"E": A / B, "flow rate": A, "T (K)": B}, index=range(20, 32))
    original = table.copy()
    result = fit(table, "E")
    assert result.formula.predict({"flow rate": [30], "T (K)": [8]}) == pytest.approx([3.75])
    assert result.status == "unconfirmed"
    assert "matches every row" in result.reason
    assert [(past.n_points, past.formula) for past in result.history] == [(12, result.formula)]
    record = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (record["formula"], record["points"]) == (str(result.formula), 12)
    assert pickle.loads(pickle.dumps(result)).to_dict() == record
    result.points.iloc[0, 0] = 0
    pd.testing.assert_frame_equal(table, original)


def test_an_inexact_fit_says_so_and_does_not_depend_on_jobs():
    table = {"a": A, "y": A + np.random.default_rng(1).normal(0, 0.1, 12)}
    one, two = fit(table, jobs=1), fit(table, jobs=2)
    assert "does not match every row" in one.reason
    assert one.to_dict() == two.to_dict()


def test_column_names_need_not_be_text():
    result = fit(pd.DataFrame(np.column_stack([A, B, A * B])), 2)
    assert (result.target, set(result.formula.variables)) == ("2", {"0", "1"})


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame])
def test_text_dates_and_gaps_are_left_out_of_any_kind_of_table(kind):
    days = np.arange(12).astype("datetime64[D]").tolist()
    table = kind({"who": ["Ann"] * 12, "when": days, "a": [*A[:-1], None], "b": B, "Y": A * B})
    result = fit(table)
    assert (result.variables, result.n_points, len(result.left_out)) == (("a", "b"), 11, 3)
    assert "Left out row 11: no value in 'a'." in repr(result)
    assert result.predict(table)["prediction"][:11].tolist() == pytest.approx((A * B)[:11])


def test_arrays_are_tables_too():
    both = np.column_stack([A, B, A * B])
    results = [
        fit(both, -1),
        fit(both[:, :2], list(A * B)),
        fit(both, 2, inputs=[1, "x0"], error_bars=A * 1e-9),
    ]
    for result in results:
        assert result.formula.predict(np.array([[3, 4]])) == pytest.approx([12])
    assert [result.target for result in results] == ["x2", "y", "x2"]
    frame = pd.DataFrame({"a": A, "z": 2 * A})
    assert fit(frame, frame["z"]).variables == fit(frame[["a"]], frame["z"]).variables == ("a",)
    with pytest.raises(InputError, match="another order"):
        fit(frame[["a"]], frame["z"][::-1])


def test_several_targets_do_not_explain_each_other():
    results = fit({"a": A, "junk": B, "u": 2 * A, "w": [np.nan, *A[1:] ** 2]}, ["u", "w"], exclude="junk")
    assert [(name, each.variables, each.n_points) for name, each in results.items()] == [
        ("u", ("a",), 12),
        ("w", ("a",), 11),
    ]


def test_integers_too_large_for_int64_are_numbers():
    result = fit({"n": range(1, 11), "y": [n * 10**22 for n in range(1, 11)]})
    assert result.formula.predict({"n": [50]}) == pytest.approx([5e23])


@pytest.mark.parametrize("table", [{"x": [2], "y": [3.5]}, {"x": [1, 2, 3], "y": [3.5] * 3}])
def test_one_row_or_a_constant_target_gives_the_constant(table):
    assert list(fit(table).formula.predict({"x": [9, 10]})) == [3.5, 3.5]


def test_ctrl_c_gives_the_best_so_far():
    reports = []

    def progress(now):
        reports.append(now)
        if len(reports) == 1:
            signal.raise_signal(signal.SIGINT)

    result = fit({"a": A, "y": B}, time_limit=60, progress=progress)
    assert result.status == "interrupted"
    assert np.isfinite(result.formula.predict({"a": A})).all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({**GOOD, "x": [1, "two", 3]}, "Row 1 of column 'x' is 'two'"),
        (pd.DataFrame({**GOOD, "x": [1, np.inf, 3]}, index=list("abc")), "Row b of column 'x' is inf"),
        ({**GOOD, "x": [1j, 2, 3]}, "column 'x': it holds text"),
        ({**GOOD, "x": pd.date_range("2020-01-01", periods=3)}, "'x': it holds dates"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"]), "2 columns are named 'x'"),
        ({1: [1], "1": [2], "y": [3]}, "2 columns are named '1'"),
        ({"x": [1], "y1": [2]}, "Unknown target 'y'. Did you mean 'y1'"),
        ({"y": [1, 2]}, "no column of numbers"),
        ({"x": [], "y": []}, "no rows"),
        ({}, "no columns"),
        ({"x": [1], "y": [1, 2]}, "one length"),
        ("data.csv", "must be a DataFrame"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(table, message):
    with pytest.raises(InputError, match=message):
        eqscout.fit(table, "y")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"time_limit": limit}, "time limit") for limit in (0, -1, np.nan, np.inf, "5")),
        ({"jobs": -1}, "jobs"),
        ({"seed": 0.5}, "seed"),
        ({"operators": []}, "operators is empty"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        eqscout.fit(GOOD, "y", **options)
