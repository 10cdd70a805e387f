import re
from pathlib import Path

import numpy as np
import pytest

import eqscout
from eqscout.design.strategies import STRATEGIES

FRACTIONS = dict.fromkeys("abc", (0, 1))


def test_the_example_in_the_manual_measures_its_own_recommendation():
    manual = (Path(__file__).parents[2] / "docs" / "spaces.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    result = names["result"]
    assert result.status == "confirmed"
    assert result.recommendation.point == pytest.approx({"a": 0.5, "b": 0.5, "passes": 4})
    assert result.recommendation.measured == pytest.approx(1)
    assert (result.points["a"] + result.points["b"] <= 1).all()


def test_a_law_is_confirmed_on_a_mixture():
    result = eqscout.discover(lambda a, b, c: 3 * a * b, FRACTIONS, constraints=["a + b + c = 1"], jobs=1)
    assert result.status == "confirmed"
    assert result.formula.predict({"a": 0.2, "b": 0.5, "c": 0.3}) == pytest.approx(0.3)
    assert result.points[list(FRACTIONS)].sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(("values", "status"), [({2, 5}, "unconfirmed"), ({2, 3, 5}, "confirmed")])
def test_a_small_grid_confirms_a_law_only_if_it_has_points_left_to_predict(values, status):
    result = eqscout.discover(lambda a, b: a * b**2, {"a": (1, 2, "int"), "b": values}, jobs=1)
    assert (str(result.formula), result.status) == ("a*b**2", status)
    assert not result.points.duplicated().any()
    assert status == "confirmed" or "used up" in result.reason


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_gives_out_each_row_of_a_pool_once(strategy):
    pool = dict(zip("mv", np.random.default_rng(0).uniform(1, 5, (2, 10)), strict=True))
    result = eqscout.discover(
        lambda m, v: m * v, None, pool=pool, strategy=strategy, stop_when_confirmed=False, jobs=1
    )
    assert sorted(result.points["m"]) == sorted(pool["m"])
    assert result.status == "confirmed"
