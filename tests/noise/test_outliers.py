import numpy as np
import pytest

import eqscout

X = np.linspace(1, 9, 30)
LAW = 41.7 * np.exp(-0.273 * X)


@pytest.mark.parametrize("factor", [10, 0.1])
@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("row", [0, 17])
def test_a_slipped_decimal_point_is_reported_and_does_not_bend_the_formula(fit, rng, factor, noise, row):
    y = LAW * rng.normal(1, noise, len(X))
    y[row] *= factor
    result = fit({"x": X, "y": y}, engine=eqscout.Auto(work=1))
    assert (result.suspects, result.status, len(result.points)) == ((row,), "unconfirmed", len(X))
    assert result.formula.predict({"x": X}) == pytest.approx(LAW, rel=noise or 1e-9)
    assert f"row {row}" in repr(result)


@pytest.mark.parametrize(
    "feature", [30 * np.exp(-(((X - 5) / 0.3) ** 2)), 20 * np.maximum(X - 8.3, 0)], ids=["peak", "regime"]
)
def test_a_real_feature_is_not_written_off(fit, rng, feature):
    assert fit({"x": X, "y": (LAW + feature) * rng.normal(1, 0.01, len(X))}).suspects == ()


def test_a_campaign_measures_a_suspect_again_and_then_confirms(discover):
    asked = []

    def measure(x):
        asked.append(x)
        return 2.7 * x**2 * (10 if len(asked) == 2 else 1)

    result = discover(measure, {"x": (1, 5)})
    assert asked.count(asked[1]) == 2
    assert (result.status, result.suspects, str(result.formula)) == ("confirmed", (1,), "2.7*x**2")


def test_values_that_span_all_of_float64_are_fitted(fit):
    x = np.geomspace(1e-150, 1e150, 12)
    assert fit({"x": x, "y": -3 * x * x}).formula is not None


def test_a_result_nearby_does_not_write_off_a_narrow_peak():
    campaign = eqscout.Campaign({"x": (1, 10)}, engine=eqscout.Auto(work=0.3), jobs=1)
    for x in (1, 2.3, 3.1, 5.6, 7.2, 8.9, 10):
        campaign.add({"x": x}, 3 * x)
    campaign.add({"x": 4.4}, 40.0)
    campaign.add({"x": 4.48}, 3 * 4.48)
    assert campaign.ask()[0].point == {"x": 4.4}
