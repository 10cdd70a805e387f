import numpy as np
import pytest

import eqscout

X = np.geomspace(1, 100, 150)
LAW = 3.7 * X**1.43


@pytest.mark.parametrize(
    ("kind", "floor", "share"),
    [("none", 0, 0), ("constant", 4, 0), ("proportional", 0, 0.02), ("both", 2, 0.02)],
)
def test_the_kind_and_size_of_the_noise_are_learned(fit, rng, kind, floor, share):
    noise = fit({"x": X, "y": rng.normal(LAW, np.hypot(floor, share * LAW))}).noise
    assert noise.kind == kind
    assert noise.at(LAW) == pytest.approx(np.hypot(floor, share * LAW), rel=0.4)


def test_rounded_readings_are_told_from_noise(fit):
    result = fit({"x": X, "y": LAW.round(1)})
    assert (result.noise.kind, result.status) == ("rounded", "confirmed")
    assert sorted(constant.value for constant in result.constants) == pytest.approx([1.43, 3.7], rel=1e-4)


def test_error_bars_weight_the_rows(fit, rng):
    bars = np.where(np.arange(len(X)) % 2, 1e-4, 0.05) * LAW
    result = fit({"x": X, "y": rng.normal(LAW, bars), "bar": bars}, error_bars="bar")
    assert (result.noise.kind, result.status) == ("error bars", "confirmed")
    assert result.formula.predict({"x": X}) == pytest.approx(LAW, rel=1e-4)


def test_error_bars_that_are_too_small_do_not_confirm_or_narrow_the_intervals(fit, rng):
    result = fit({"x": X, "y": rng.normal(LAW, 3)}, error_bars=0.3)
    assert result.status == "unconfirmed"
    assert "times the noise shown by the error bars" in result.reason
    assert result.noise.at(LAW) == pytest.approx(3, rel=0.3)


@pytest.mark.parametrize("bad", [0.0, -1.0, np.nan])
def test_a_bad_error_bar_is_named(fit, bad):
    bars = np.r_[1.0, bad, np.ones(len(X) - 2)]
    with pytest.raises(eqscout.InputError, match="error bar"):
        fit({"x": X, "y": LAW, "bar": bars}, error_bars="bar")


def test_a_table_is_confirmed_only_if_something_shows_the_noise(fit, rng):
    x, z = rng.uniform(1, 5, (2, 70))
    alone = fit({"x": x, "z": z, "y": rng.normal(2.7 * x / z, 0.02)})
    assert alone.status == "unconfirmed"
    assert "error bars" in alone.reason
    x, z = np.r_[x, x[:30]], np.r_[z, z[:30]]
    assert fit({"x": x, "z": z, "y": rng.normal(2.7 * x / z, 0.02)}).status == "confirmed"


def test_intervals_cover_the_truth_about_as_often_as_they_say(fit, rng):
    x, new = np.linspace(1, 9, 12), {"x": np.array([2.2, 8.5])}
    slopes, laws, readings = [], [], []
    for _ in range(60):
        table = {"x": x, "y": rng.normal(7.37 * x, 0.5)}
        result = fit(table, operators=["mul"], engine=eqscout.Auto(work=0.01, islands=1))
        bands, truth = result.predict(new, level=0.8), 7.37 * new["x"]
        reading = rng.normal(truth, 0.5)
        slopes += [each.low < 7.37 < each.high for each in result.constants[:1]]
        laws += list((bands["low"] < truth) & (truth < bands["high"]))
        readings += list((bands["measurement_low"] < reading) & (reading < bands["measurement_high"]))
    assert np.mean(slopes) > 0.85
    assert 0.65 < np.mean(laws) < 0.92
    assert 0.65 < np.mean(readings) < 0.92


def test_predictions_outside_the_measured_region_are_flagged(fit, rng):
    x = rng.uniform(1, 5, 40)
    z = x + rng.uniform(-0.3, 0.3, 40)
    result = fit({"x": x, "z": z, "y": x * z})
    assert result.predict({"x": [3, 9, 1.5], "z": [3, 9, 4.5]})["outside"].tolist() == [False, True, True]


def test_a_law_that_256_rows_would_hide_is_found_in_a_long_table(fit, rng):
    a, b, c = rng.uniform(1, 5, (3, 8000))
    law = a * np.hypot(b, c)
    result = fit({"a": a, "b": b, "c": c, "y": rng.normal(law, 1.3)}, engine=eqscout.Auto(work=5))
    assert result.formula.predict({"a": a, "b": b, "c": c}) == pytest.approx(law, rel=0.003)


def test_a_plain_law_in_a_long_table_ends_the_search_early(fit, rng):
    a, b = rng.uniform(1, 5, (2, 2000))
    fractions = []
    result = fit(
        {"a": a, "b": b, "y": rng.normal(2.6 * a / b, 0.1)},
        engine=eqscout.Auto(work=2),
        progress=lambda news: fractions.append(news.fraction),
    )
    assert result.formula.predict({"a": [2], "b": [1]}) == pytest.approx([5.2], rel=0.01)
    assert max(fractions[:-1]) < 0.2
