import json
import math
import pickle
import signal

import numpy as np
import pytest

import eqscout
from eqscout.errors import InputError

QUICK = eqscout.StackGP(runs=2, generations=40)
BOX = {"m": (1, 5), "v": (0.1, 10, "log")}


def energy(m, v):
    return 0.5 * m * v**2


def awkward(m, v):
    return math.gamma(m) + math.erf(v)


def discover(measure, variables=BOX, **options):
    return eqscout.discover(measure, variables, **{"engine": QUICK, "jobs": 1, **options})


@pytest.mark.parametrize("strategy", ["auto", "paper", "random"])
def test_a_law_is_found_and_confirmed_by_points_it_was_not_fitted_on(strategy):
    calls = []
    result = discover(
        lambda **point: calls.append(point) or energy(**point), strategy=strategy, max_points=40
    )
    assert result.status == "confirmed"
    assert result.formula.predict({"m": [20], "v": [30]}) == pytest.approx([9000], rel=1e-9)
    assert result.points[["m", "v"]].to_dict("records") == calls
    assert [past.n_points for past in result.history] == list(range(3, len(calls) + 1))
    assert result.history[-6].formula.predict(result.points) == pytest.approx(result.points["y"], rel=1e-9)
    assert result.formula in [entry.formula for entry in result.front]
    for entry in result.front:
        error = np.sqrt(np.mean((entry.formula.predict(result.points) - result.points["y"]) ** 2))
        assert entry.error == pytest.approx(error, abs=1e-12)
    assert str(result).startswith(f"y = {result.formula}\nconfirmed: ")


def test_the_defaults_need_few_points():
    result = eqscout.discover(energy, BOX)
    assert result.status == "confirmed"
    assert len(result.points) <= 10


def test_a_run_can_go_on_after_it_is_confirmed():
    result = discover(energy, stop_when_confirmed=False, max_points=15)
    assert (result.status, len(result.points)) == ("confirmed", 15)


@pytest.mark.parametrize("strategy", ["auto", "paper"])
def test_one_seed_gives_one_result_for_any_number_of_jobs(strategy):
    one, two = (discover(awkward, strategy=strategy, max_points=5, seed=3, jobs=jobs) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()


@pytest.mark.parametrize(("a_end", "b_end"), [(1, 1), (1, 2), (2, 1), (2, 2)])
def test_a_second_regime_in_a_corner_is_found_out(a_end, b_end):
    def law(a, b):
        return a * b + (abs(a - a_end) + abs(b - b_end) < 0.02)

    result = discover(law, {"a": (1, 2), "b": (1, 2)}, max_points=9)
    assert result.status == "unconfirmed"
    assert (result.points["y"] != result.points["a"] * result.points["b"]).any()


@pytest.mark.parametrize("strategy", ["auto", "paper", "random"])
def test_a_kink_near_the_end_of_a_range_is_found_out(strategy):
    result = discover(lambda x: min(x, 4.8), {"x": (1, 5)}, strategy=strategy, max_points=12)
    right = result.formula.predict({"x": [4.7, 4.85]}) == pytest.approx([4.7, 4.8], rel=1e-8)
    assert result.points["x"].max() > 4.8
    assert right or result.status == "unconfirmed"


def test_noisy_measurements_are_not_confirmed():
    rng = np.random.default_rng(0)
    result = discover(lambda m, v: energy(m, v) * rng.normal(1, 0.01), max_points=10)
    assert (result.status, len(result.points)) == ("unconfirmed", 10)
    assert "noisy" in result.reason


def test_a_constant_is_confirmed():
    result = discover(lambda x: 7, {"x": (0, 1)})
    assert (result.status, str(result.formula)) == ("confirmed", "7")


def test_any_name_can_be_a_variable():
    result = discover(lambda **at: at["flow rate"] / at["lambda"], {"flow rate": (1, 2), "lambda": (3, 4)})
    assert result.formula.predict({"flow rate": [10], "lambda": [4]}) == pytest.approx([2.5])


@pytest.mark.parametrize("failure", [math.nan, -math.inf])
def test_failed_runs_are_recorded_and_the_run_goes_on(failure):
    result = discover(lambda m, v: failure if m > 4 else energy(m, v))
    assert result.status == "confirmed"
    assert list(result.points["y"].isna()) == list(result.points["m"] > 4)
    record = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert record["failed"] == [taken["value"] for taken in record["measurements"]].count(None) > 0
    assert record["points"] == len(result.points)


def test_failed_runs_count_towards_the_limit():
    result = discover(lambda m, v: math.nan, max_points=6)
    assert (result.formula, result.status, len(result.points)) == (None, "unconfirmed", 6)
    assert "All 6 measurements failed" in result.reason


def test_a_single_point_gives_a_formula():
    result = discover(energy, max_points=1)
    assert result.status == "unconfirmed"
    assert result.formula.predict(result.points) == pytest.approx(result.points["y"])


def test_the_measurements_survive_an_exception():
    values = [1.0, 2.0]
    with pytest.raises(eqscout.MeasurementError, match=r"At m = .* raised IndexError") as caught:
        discover(lambda m, v: values.pop())
    assert isinstance(caught.value.__cause__, IndexError)
    assert list(pickle.loads(pickle.dumps(caught.value)).points["y"]) == [2.0, 1.0]


@pytest.mark.parametrize("returned", [None, "1.5", 1j, [1, 2], np.ones(2)])
def test_a_result_that_is_no_number_is_an_error(returned):
    values = [returned, np.array([2.0])]
    with pytest.raises(eqscout.MeasurementError, match="not a real number") as caught:
        discover(lambda m, v: values.pop())
    assert list(caught.value.points["y"]) == [2.0]


@pytest.mark.parametrize("taken", [0, 2, 4])
def test_ctrl_c_while_measuring_keeps_what_there_is(taken):
    values = []

    def measure(m, v):
        if len(values) == taken:
            signal.raise_signal(signal.SIGINT)
        values.append(awkward(m, v))
        return values[-1]

    result = discover(measure)
    assert (result.status, list(result.points["y"])) == ("interrupted", values)
    assert (result.formula is None) == (taken < 3)


@pytest.mark.parametrize("just_measured", [True, False])
def test_ctrl_c_before_or_in_a_search_gives_the_best_so_far(just_measured):
    def progress(now):
        if now.points == 5 and (now.measurement is not None) == just_measured:
            signal.raise_signal(signal.SIGINT)

    result = discover(awkward, progress=progress)
    assert (result.status, len(result.points)) == ("interrupted", 5)
    error = np.sqrt(np.mean((result.formula.predict(result.points) - result.points["y"]) ** 2))
    assert result.error == pytest.approx(error)


def test_progress_reports_each_measurement_once():
    reports = []
    result = discover(energy, progress=reports.append)
    measured = [{**now.measurement, "y": now.value} for now in reports if now.measurement]
    assert measured == result.points.to_dict("records")
    assert [now.candidates for now in reports] == sorted(now.candidates for now in reports)
    assert (reports[-1].formula, reports[-1].candidates) == (result.formula, result.candidates)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "stakgp"}, "Did you mean 'stackgp'"),
        ({"strategy": "papr"}, "Did you mean 'paper'"),
        ({"operators": ["add", "sqr"]}, "Unknown operator 'sqr'"),
        ({"max_points": 0}, "max_points"),
        ({"max_points": 2.5}, "max_points"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"target": "v"}, "name of a variable"),
    ],
)
def test_bad_options_are_refused_before_any_measurement(options, message):
    with pytest.raises(InputError, match=message):
        eqscout.discover(lambda m, v: pytest.fail("measured"), BOX, **options)


def test_swapped_arguments_are_refused():
    with pytest.raises(InputError, match="must be the measuring function"):
        eqscout.discover(BOX, energy)
