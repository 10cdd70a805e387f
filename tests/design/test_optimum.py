import json
from dataclasses import replace

import numpy as np
import pytest

from eqscout.design.evidence import Evidence
from eqscout.design.goal import Goal
from eqscout.design.optimum import goal_point, recommend
from eqscout.design.space import Space
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.search.estimate import Estimate
from eqscout.search.residuals import Tangent
from eqscout.search.scatter import learn_noise

SQUARE = {"a": (0, 1), "b": (0, 1)}
HILL = "5.5 - (a - 0.3)**2 - 2*(b - 0.6)**2"
SEVEN = [f"x{i}" for i in range(7)]
MAX = Goal.read("max")


def measured(text, space, points=None, noise=0.0):
    """An estimate of the law, and the evidence for it."""
    law, rng = Formula.parse(text), np.random.default_rng(0)
    points = space.sample(20, rng, 0.05) if points is None else np.array(points, dtype=float)
    values = law.predict(dict(zip(space.names, points.T, strict=True))) + rng.normal(0, noise, len(points))
    evidence = Evidence(space, points, values, points[:0], points[:0])
    tangent = Tangent.of(law, evidence.problem)
    return Estimate.of(law, evidence.problem, tangent, *learn_noise(tangent)), evidence


@pytest.mark.parametrize(
    ("law", "ranges", "constraints", "goal", "expected"),
    [
        (HILL, SQUARE, [], "max", [0.3, 0.6]),
        (HILL, SQUARE, [], "min", [1, 0]),
        (f"1e-30*({HILL})", SQUARE, [], "max", [0.3, 0.6]),
        ("a*b**2", SQUARE, ["a + b <= 1"], "max", [1 / 3, 2 / 3]),
        ("3*a + 4*b", SQUARE, ["a**2 + b**2 = 1"], "max", [0.6, 0.8]),
        ("v + 1e-6/v", {"v": (1e-6, 1e3, "log")}, [], "min", [1e-3]),
        ("v**2", {"v": (1e-6, 1e3, "log")}, [], 4e-8, [2e-4]),
        ("x*sin(x)", {"x": (0, 30)}, [], "max", [26.7409160]),
        ("n*x - x**2 - 3*(n - 2.4)**2", {"n": (1, 9, "int"), "x": (0, 5)}, [], "max", [3, 1.5]),
        ("n*x", {"n": (1, 9, "int"), "x": (0, 5)}, ["n + 2*x <= 7.5"], "max", [4, 1.75]),
        (HILL, {"a": {0.1, 0.4, 1}, "b": (0, 1, "step", 0.25)}, [], "max", [0.4, 0.5]),
        ("*".join(SEVEN), dict.fromkeys(SEVEN, (0, 1)), ["+".join(SEVEN) + "=1"], "max", [1 / 7] * 7),
        (
            "x0*x1**3 + 1e-6*x2",
            dict.fromkeys(SEVEN, (0, 1, "step", 0.05)),
            ["+".join(SEVEN) + "=1"],
            "max",
            [0.25, 0.75, 0, 0, 0, 0, 0],
        ),
    ],
)
def test_the_recommendation_is_the_known_optimum(law, ranges, constraints, goal, expected):
    space = Space.from_ranges(ranges, constraints)
    found = recommend(Goal.read(goal), *measured(law, space))
    assert list(found.point.values()) == pytest.approx(expected, rel=1e-5)
    assert space.objection(list(found.point.values())) is None


def test_the_best_row_of_a_pool_is_recommended():
    space = Space.from_ranges(None, pool={"a": [0, 0.25, 0.3, 1], "b": [0.6, 0.7, 0.1, 1]})
    assert recommend(MAX, *measured(HILL, space)).point == {"a": 0.25, "b": 0.7}


def test_a_value_is_hit_or_said_to_be_out_of_reach():
    estimate, evidence = measured("a*exp(b)", Space.from_ranges(SQUARE))
    hit, missed = (recommend(Goal.read(value), estimate, evidence) for value in (1.25, 9))
    assert hit.prediction == pytest.approx(1.25, rel=1e-9)
    assert "comes closest" not in str(hit)
    assert missed.point == {"a": 1, "b": 1}
    assert "No allowed setting was found that gives 9" in str(missed)


def test_the_interval_is_that_of_a_line_fitted_by_least_squares():
    from scipy import stats

    x = np.linspace(0, 1, 30)
    estimate, evidence = measured("2.5*x + 10.5", Space.from_ranges({"x": (0, 2)}), x[:, None], 0.1)
    found = recommend(MAX, estimate, evidence, level=0.9)
    error = estimate.noise.floor * np.sqrt(1 / 30 + 1.5**2 / np.sum((x - 0.5) ** 2))
    assert found.high - found.prediction == pytest.approx(stats.t.ppf(0.95, 28) * error, rel=0.01)
    assert found.measurement_low < found.low < 15.5 < found.high < found.measurement_high
    assert "90% interval" in str(found)
    assert "extrapolated" in str(found)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["point"] == {"x": 2}


def test_variables_can_be_held_and_readings_assumed():
    space = Space.from_ranges({**SQUARE, "room": "recorded"}, ["a + b <= 1"])
    points = [(0.1, 0.2, 18), (0.5, 0.1, 20), (0.3, 0.6, 27)]
    estimate, evidence = measured("b - 10*(a - room/100)**2", space, points)
    assert "assumes room = 20" in str(recommend(MAX, estimate, evidence))
    assert recommend(MAX, estimate, evidence, fixed={"room": 30}).point == pytest.approx(
        {"a": 0.25, "b": 0.75}
    )
    assert recommend(MAX, estimate, evidence, fixed={"a": 0.6}).point == pytest.approx({"a": 0.6, "b": 0.4})
    with pytest.raises(InputError, match="'a' cannot be held at 2"):
        recommend(MAX, estimate, evidence, fixed={"a": 2})


def test_a_pole_is_recommended_only_with_a_warning():
    found = recommend(MAX, *measured("1/(x - 0.5)", Space.from_ranges({"x": (0, 1)})))
    assert "far beyond every result" in str(found)


def follow(goal, law, turns, noise=0.0):
    """The points that the goal asks for, when random ones fill the other turns."""
    space, rng = Space.from_ranges(SQUARE), np.random.default_rng(1)
    points, asked = space.sample(12, rng), []
    for _ in range(turns):
        point = goal_point(goal, *measured(law, space, points, noise))
        asked += [] if point is None else [point]
        points = np.vstack([points, space.sample(1, rng) if point is None else point])
    return asked, recommend(goal, *measured(law, space, points, noise))


@pytest.mark.parametrize(("law", "aim"), [(HILL, "max"), ("a*exp(b)", 1.25), ("a**2", "max")])
def test_an_exact_recommendation_is_measured_once(law, aim):
    asked, found = follow(Goal.read(aim), law, 6)
    assert len(asked) == 1
    assert found.measured == pytest.approx(found.prediction)


def test_a_noisy_recommendation_is_measured_three_times():
    asked, found = follow(MAX, HILL, 10, noise=0.01)
    assert np.array(asked) == pytest.approx(np.tile([0.3, 0.6], (3, 1)), abs=1e-3)
    assert found.measurement_low < found.measured < found.measurement_high


def test_a_recommendation_is_awaited_retried_once_and_then_given_up():
    estimate, evidence = measured(HILL, Space.from_ranges(SQUARE))
    top, elsewhere = goal_point(MAX, estimate, evidence), (0.9, 0.1)
    assert goal_point(MAX, estimate, replace(evidence, pending=np.array([top, elsewhere]))) is None
    assert goal_point(MAX, estimate, replace(evidence, failed=np.array([top, elsewhere]))) == pytest.approx(
        top
    )
    for troubled in ({"failed": np.array([top, top])}, {"impossible": np.array([top, elsewhere])}):
        assert 0.02 <= np.linalg.norm(goal_point(MAX, estimate, replace(evidence, **troubled)) - top) < 0.2


def test_beside_an_impossible_optimum_a_proven_setting_is_recommended():
    space, beside = Space.from_ranges({"x": (0, 1)}), 0.87
    for last, notes in ((0.6, "proved impossible"), (beside, "Measured there")):
        estimate, evidence = measured("x", space, [[0.1], [0.3], [0.5], [last]])
        found = recommend(MAX, estimate, replace(evidence, impossible=np.array([[0.93], [1.0]])))
        assert notes in str(found)
    assert found.point == {"x": beside}


@pytest.mark.parametrize(("given", "aim"), [(" Maximize", "max"), ("min", "min"), ("-2.5", -2.5), (0, 0)])
def test_a_goal_is_read_and_stored_as_text(given, aim):
    assert Goal.read(given) == Goal.read(Goal.read(given).to_text()) == Goal(aim)


@pytest.mark.parametrize("given", ["best", "nan", "2,5", True, None])
def test_other_goals_are_refused(given):
    with pytest.raises(InputError, match="'max', 'min' or a number"):
        Goal.read(given)
