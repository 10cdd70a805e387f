"""`discover` with a file, with goals and error bars, and with several measurements at once."""

import signal
import threading

import pytest

import eqscout
from eqscout import Campaign, InputError, MeasurementError

BOX = {"m": (1, 5), "v": (0.1, 10, "log")}


def energy(m, v):
    return 0.5 * m * v**2


@pytest.mark.parametrize("stop_at", [1, 6])
def test_a_stopped_run_resumes_and_repeats_nothing(file, stop_at):
    calls, stops = [], [stop_at]

    def measure(**point):
        if stops == [len(calls)]:
            stops.clear()
            signal.raise_signal(signal.SIGINT)
        calls.append(point)
        return energy(**point)

    assert eqscout.discover(measure, BOX, campaign=file, seed=2, jobs=1).status == "interrupted"
    resumed = eqscout.discover(measure, campaign=file, jobs=1)
    assert resumed.to_dict() == eqscout.discover(energy, BOX, seed=2, jobs=1).to_dict()
    assert eqscout.discover(measure, dict(reversed(BOX.items())), campaign=file).status == "confirmed"
    assert calls == resumed.points[["m", "v"]].to_dict("records")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"variables": {"m": (1, 6)}}, "other variables"),
        ({"seed": 1}, "seed = 0"),
        ({"target": "y"}, "target"),
    ],
)
def test_a_file_is_not_resumed_as_another_experiment(campaign, file, change, message):
    with pytest.raises(InputError, match=message):
        eqscout.discover(pytest.fail, **{"variables": BOX, **change}, campaign=file)


def test_measurements_overlap_up_to_the_limit(file):
    together = threading.Barrier(3, timeout=60)

    def measure(**point):
        together.wait()
        return energy(**point)

    result = eqscout.discover(measure, BOX, campaign=file, parallel=3, max_points=6, jobs=1)
    assert (len(result.points), Campaign.open(file).pending) == (6, [])
    assert result.formula.predict({"m": [20], "v": [30]}) == pytest.approx([9000])


def test_an_error_waits_for_the_measurements_under_way(file):
    first, raised = threading.Lock(), threading.Event()

    def measure(**point):
        if first.acquire(blocking=False):
            raised.set()
            raise OSError("no probe")
        raised.wait()
        threading.Event().wait(0.1)
        return 1.0

    with pytest.raises(MeasurementError, match="no probe") as caught:
        eqscout.discover(measure, BOX, campaign=file, parallel=3)
    assert len(Campaign.open(file).ids) == len(caught.value.points) == 2


def test_a_function_may_give_error_bars_and_readings(file):
    readings = iter([0.2, 0.3])
    variables = {"x": (1, 2), "h": "recorded"}
    eqscout.discover(lambda x: (x, 0.01, {"h": next(readings)}), variables, campaign=file, max_points=2)
    told = Campaign.open(file).log().measured
    assert [(entry.error_bar, entry.point["h"]) for entry in told] == [(0.01, 0.2), (0.01, 0.3)]


def test_a_value_that_cannot_be_recorded_is_in_the_message():
    with pytest.raises(MeasurementError, match=r"gave \(12.5, -1\).*above zero"):
        eqscout.discover(lambda m, v: (12.5, -1), BOX)


def test_a_run_with_a_goal_measures_its_recommendation():
    result = eqscout.discover(lambda x: x * (3 - x), {"x": (0, 4)}, goal="max", jobs=1)
    assert result.status == "confirmed"
    assert result.recommendation.point == pytest.approx({"x": 1.5}, rel=1e-4)
    assert result.points["y"].max() == pytest.approx(2.25) == result.to_dict()["recommendation"]["measured"]


def test_a_run_ends_when_its_grid_is_used_up():
    result = eqscout.discover(lambda n: 3 * n, {"n": (1, 4, "int")}, stop_when_confirmed=False, jobs=1)
    assert sorted(result.points["n"]) == [1, 2, 3, 4]
    assert "used up" in result.reason
