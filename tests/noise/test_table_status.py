import numpy as np

import eqscout

TINY = eqscout.Auto(work=0.15)


def test_a_narrow_feature_outside_the_sample_of_a_long_table_is_named(fit, rng):
    x = np.linspace(1, 10, 50_000)
    for start in (6112, 11667):
        y = rng.normal(3 * x, 0.1)
        y[start : start + 2] += 20
        result = fit({"x": x, "y": y}, error_bars=0.1, engine=TINY)
        assert result.status == "unconfirmed"
        assert result.suspects or f"x = {x[start]:.4g}" in result.reason


def test_two_values_of_a_variable_neither_confirm_nor_settle_its_part(fit, rng):
    x, t = rng.uniform(1, 5, 80), rng.choice([1.0, 2.0], 80)
    result = fit({"x": x, "T": t, "y": x * (1 + np.log2(t))})
    assert (result.status, result.settled) == ("unconfirmed", False)
    assert "no row has T between" in result.reason
    assert result.predict({"x": [3, 3, 3], "T": [1, 1.5, 2]})["outside"].tolist() == [False, True, False]


def test_rows_spread_over_decades_leave_no_hole(fit):
    x = np.geomspace(1, 1e12, 45)
    assert fit({"x": x, "y": 3.3 * x}).status == "confirmed"


def test_neighbouring_rows_do_not_pass_fine_structure_off_as_noise(fit):
    x = np.linspace(1, 10, 150)
    assert fit({"x": x, "y": 3 * x + 0.3 * (7.3 * x % 1)}, engine=TINY).status == "unconfirmed"


def test_sorting_by_the_target_is_not_taken_for_drift(fit, rng):
    x, z = rng.uniform(1, 5, (2, 200))
    y = rng.normal(2.7 * x / z, 0.5)
    order = np.argsort(y)
    result = fit({"x": x[order], "z": z[order], "y": y[order]}, error_bars=0.5, engine=TINY)
    assert result.status == "confirmed"
