import numpy as np
import pandas as pd
import pytest

from eqscout import Formula, InputError


def test_variables_and_size():
    formula = Formula.parse("v*m*v + 1")
    assert (formula.variables, formula.size) == (("v", "m"), 7)


def test_columns_are_matched_by_name():
    table = pd.DataFrame({"note": ["a", "b"], "v": [2.0, 4.0], "m": [1.0, 3.0], 0: [1, 1]})
    assert Formula.parse("0.5*m*v**2 + `0`").predict(table).tolist() == [3.0, 25.0]


@pytest.mark.parametrize("values", [np.array([10**10]), np.array([10**10], dtype=object), [10**10]])
def test_integers_are_computed_as_floats(values):
    prediction = Formula.parse("x*x + x**(-1)").predict({"x": values})
    assert prediction.dtype == np.float64
    assert prediction.tolist() == [1e20]


@pytest.mark.parametrize("table", [pd.DataFrame(index=range(3)), {"x": [1, 2, 3]}])
@pytest.mark.parametrize("text", ["2", "4/2"])
def test_a_constant_gives_one_value_a_row(table, text):
    assert Formula.parse(text).predict(table).tolist() == [2.0, 2.0, 2.0]


def test_a_single_number_stands_for_every_row():
    assert Formula.parse("a*x").predict({"a": 2, "x": [1, 2]}).tolist() == [2.0, 4.0]
    assert Formula.parse("a").predict({"a": 2, "x": [1, 2]}).tolist() == [2.0, 2.0]
    assert Formula.parse("a*x").predict({"a": 2, "x": 3}).tolist() == [6.0]


@pytest.mark.parametrize("text", ["x", "x**1", "x**3"])
def test_the_input_is_neither_shared_nor_changed(text):
    x = np.array([1.0, 2.0])
    assert not np.shares_memory(Formula.parse(text).predict({"x": x}), x)
    assert x.tolist() == [1.0, 2.0]


@pytest.mark.parametrize("exponent", range(-2, 11))
def test_whole_powers(exponent):
    x = np.array([-1.7, 0.3, 12.0])
    np.testing.assert_allclose(Formula.parse(f"x**{exponent}").predict({"x": x}), x**exponent, rtol=2e-15)


@pytest.mark.parametrize("text", ["log(x)", "x**0.5", "1/(x + 2)", "exp(-1000*x)", "1/0", "(-8)**(1/3)"])
def test_leaving_the_domain_gives_no_warning(text):
    assert not np.isfinite(Formula.parse(text).predict({"x": [-2.0]})).any()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a": [1]}, "needs 'b'"),
        ({"a": [1], "b": ["red"]}, "'b' does not hold real numbers"),
        ({"a": [1], "b": np.array([1j])}, "'b' does not hold real numbers"),
        ({"a": [1], "b": pd.to_datetime(["2020-01-01"])}, "'b' does not hold real numbers"),
        ({"a": [1], "b": [1, 2]}, "differ in length"),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "b", "b"]), "'b' must be one column"),
        (np.ones((2, 2)), "needs 'a', 'b'"),
        ([1, 2], "must be a DataFrame"),
    ],
)
def test_bad_tables_name_the_cause(table, message):
    with pytest.raises(InputError, match=message):
        Formula.parse("a + b").predict(table)
