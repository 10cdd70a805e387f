import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from eqscout.design.space import Space
from eqscout.errors import InputError

RANGES = {"m": (1, 5), "v": (0.1, 10, "log"), "q": (-1e3, -1e-3, "log"), "t": [1.7e9, 1.7e9 + 3600]}


def test_the_middle_of_a_log_range_is_its_geometric_mean():
    middle = Space.from_ranges(RANGES).from_unit(np.full(4, 0.5))
    assert middle == pytest.approx([3, 1, -1, 1.7e9 + 1800], rel=1e-12)


def test_points_survive_the_round_trip_through_the_unit_cube():
    space = Space.from_ranges(RANGES)
    shares = np.random.default_rng(0).random((200, 4))
    assert space.to_unit(space.from_unit(shares)) == pytest.approx(shares, abs=1e-9)


def test_the_faces_of_the_cube_stay_inside_the_ranges():
    ends = Space.from_ranges(RANGES).from_unit(np.array([[0.0] * 4, [1.0] * 4]))
    for (low, high, *_), values in zip(RANGES.values(), ends.T, strict=True):
        assert low <= values[0] < values[1] <= high


def test_corners_are_just_inside_the_box_and_no_two_coordinates_are_equal():
    corners = Space.from_ranges({"a": (0, 1), "b": (0, 1)}).corners(100, np.random.default_rng(0))
    inset = np.minimum(corners, 1 - corners)
    assert np.all((inset > 0) & (inset < 0.01))
    assert len(np.unique(corners)) == corners.size
    assert len(np.unique(corners.round(), axis=0)) == 4


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({}, "no variables"),
        (["x"], "must map names to ranges"),
        (None, "must map names to ranges"),
        ({"x": (2, 2)}, "'x'.* empty"),
        ({"x": (3, 1)}, "'x'.* reversed"),
        ({"x": (0, 1, "log")}, "'x'.* touches zero"),
        ({"x": (-1, 1, "log")}, "'x'.* touches zero"),
        ({"x": (0, np.inf)}, "'x'.* not finite"),
        ({"x": (np.nan, 1)}, "'x'.* not finite"),
        ({"x": (1, 2, "lgo")}, "Did you mean 'log'"),
        ({"x": (1,)}, r"'x' must be \(low, high\)"),
        ({"x": 5}, r"'x' must be \(low, high\)"),
        ({"x": "12"}, r"'x' must be \(low, high\)"),
        ({"x": ("a", 2)}, r"'x' must be \(low, high\)"),
        ({"": (1, 2)}, "name must be text"),
        ({3: (1, 2)}, "name must be text"),
        ([("x", (1, 2)), ("x", (3, 4))], "'x' is repeated"),
    ],
)
def test_bad_ranges_are_refused_with_the_cause(ranges, message):
    with pytest.raises(InputError, match=message):
        Space.from_ranges(ranges)


def test_a_plain_box_keeps_its_random_points():
    space, rng, twin = Space.from_ranges(RANGES), np.random.default_rng(3), np.random.default_rng(3)
    assert np.array_equal(space.sample(50, rng, 0.03), space.from_unit(twin.uniform(0.03, 0.97, (50, 4))))
    inset = twin.uniform(2e-4, 2e-3, (9, 4))
    expected = space.from_unit(np.where(twin.random((9, 4)) < 0.5, inset, 1 - inset))
    assert np.array_equal(space.corners(9, rng), expected)


@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ((1, 4, "int"), [1, 2, 3, 4]),
        ((0, 0.3, "step", 0.1), [0, 0.1, 0.2, 0.3]),
        ((-0.25, 1, "step", 0.5), [-0.25, 0.25, 0.75]),
        ((0, 3e-9, "step", 1e-9), [0, 1e-9, 2e-9, 3e-9]),
        ({100, 1, 2.2}, [1, 2.2, 100]),
        (range(2, 7, 2), [2, 4, 6]),
        ({7}, [7]),
    ],
)
def test_each_value_of_a_dial_is_exact_and_equally_likely(declared, values):
    space, rng = Space.from_ranges({"x": declared}), np.random.default_rng(0)
    drawn, counts = np.unique(space.sample(4000, rng, 0.03), return_counts=True)
    assert list(drawn) == values
    assert counts == pytest.approx(4000 / len(values), rel=0.1)
    assert set(space.corners(50, rng).ravel()) == {values[0], values[-1]}
    assert space.size == len(values)


def test_whole_numbers_on_a_log_scale_cover_every_decade_and_are_given_as_ints():
    space = Space.from_ranges({"n": (1, 10**6, "log", "int"), "x": (0, 1), "room": "recorded"})
    points = space.sample(1000, np.random.default_rng(0))
    assert np.mean(points[:, 0] < 1000) == pytest.approx(0.5, abs=0.05)
    assert {name: type(value) for name, value in space.settings(points[0]).items()} == {"n": int, "x": float}


def test_points_outside_the_ranges_keep_a_finite_place():
    space = Space.from_ranges({"c": (0.1, 10, "log"), "k": {1, 2, 5}})
    unit = space.to_unit(np.array([[0.0, 0.5], [-1.0, 0.0], [11.0, 6.0]]))
    assert np.isfinite(unit).all()
    assert np.all(unit[:2] < 0)
    assert np.all(unit[2] > 1)


def test_a_result_is_read_where_it_was_measured():
    space = Space.from_ranges({"T": (280, 420), "room": "recorded", "d": (0, 5, "step", 0.5)}, ["T <= 100*d"])
    asked = (300, np.nan, 4)
    assert space.read_point({"room": 21, "T": 421.5}, asked) == (421.5, 21, 4)
    assert np.isnan(space.read_point({}, asked, complete=False)[1])
    assert space.objection(asked) is None
    assert "T = 421.5" in space.objection((421.5, 21, 5))
    assert "steps of 0.5" in space.objection((300, 21, 4.1))
    assert "T <= 100*d" in space.objection((300, 21, 1))
    for given, at, message in [
        ({}, asked, "reading of 'room' is missing"),
        ({"room": 20, "T": 300}, None, "'d' is missing"),
        ({"rom": 20}, asked, "Did you mean 'room'"),
        ({"room": np.inf}, asked, "'room' must be a finite number"),
    ]:
        with pytest.raises(InputError, match=message):
            space.read_point(given, at)


def test_a_recorded_variable_takes_its_scale_from_the_readings():
    measured = np.array([[0.1, 18], [0.5, 19], [0.9, 26]])
    space = Space.from_ranges({"x": (0, 1), "room": "recorded"}).observed(measured)
    assert list(space.to_unit(measured)[:, 1]) == [0, 0.125, 1]
    assert set(space.sample(9, np.random.default_rng(0))[:, 1]) == {19}
    assert space.filled(np.array([[0.3, np.nan]])).tolist() == [[0.3, 19]]


def test_widening_keeps_the_scale_the_step_and_the_constraints():
    space = Space.from_ranges({"v": (1, 10, "log"), "n": (2, 4, "int"), "k": {1, 2}}, ["n <= v"])
    wider = space.widened({"v": (0.1, 100), "n": (1, 8), "k": {1, 2, 5}})
    assert wider == Space.from_ranges(
        {"v": (0.1, 100, "log"), "n": (1, 8, "int"), "k": {1, 2, 5}}, ["n <= v"]
    )
    for ranges, message in [
        ({"v": (2, 100)}, "leave out 1"),
        ({"k": {1, 5}}, "leave out 2"),
        ({"n": (0.5, 8)}, "leave out 2"),
        ({"w": (0, 1)}, "Unknown variable 'w'"),
        ({"v": "recorded"}, "cannot be widened"),
    ]:
        with pytest.raises(InputError, match=message):
            space.widened(ranges)


def test_a_pool_offers_only_its_rows_within_the_ranges_and_constraints():
    pool = pd.DataFrame({"label": list("pqrst"), "a": [1, 2, 3, 4, 4], "b": [9, 1, 5, 7, 7], "y": np.nan})

    def rows(space):
        return sorted(space.sample(99, np.random.default_rng(0)).tolist())

    assert rows(Space.from_ranges(None, pool=pool)) == [[1, 9], [2, 1], [3, 5], [4, 7]]
    narrow = Space.from_ranges({"b": "pool", "a": (1, 3)}, ["b > a"], pool)
    assert rows(narrow) == [[5, 3], [9, 1]]
    assert rows(narrow.widened({"a": (1, 4)})) == [[5, 3], [7, 4], [9, 1]]
    assert Space.from_ranges({"room": "recorded"}, pool=pool).names == ("a", "b", "room")


@pytest.mark.parametrize(
    ("ranges", "pool", "message"),
    [
        ({"x": [1, 2, 5]}, None, "a set of values such as"),
        ({"x": (0, 1, "step")}, None, "'step', size"),
        ({"x": (0, 1, "step", 0)}, None, "must be above zero"),
        ({"x": (0, 1, "step", 2)}, None, "shorter than its step"),
        ({"x": (0, 1, "step", 1e-320)}, None, "leave the step out"),
        ({"x": (0.5, 4, "int")}, None, "must be whole"),
        ({"x": set()}, None, "lists 0 values"),
        ({"x": range(10**12)}, None, "from 1 to 200,000"),
        ({"x": {"Pd", "Pt"}}, None, "must be a finite number"),
        ({"x": "recorded"}, None, "at least one that can be set"),
        ({"x": "pool"}, None, "none is given"),
        (None, {"a": [1, "n/a"]}, "'a' in row 2 of the pool"),
        (None, {"a": [1, 2], "b": [1]}, "differ in length"),
        (None, {"a": []}, "no rows"),
        (None, [[1, 2]], "DataFrame or a mapping"),
        ({"mas": "pool"}, {"mass": [1]}, "Did you mean 'mass'"),
        ({"a": (5, 6)}, {"a": [1, 2]}, "No row of the pool is within"),
    ],
)
def test_bad_declarations_are_refused_with_the_cause(ranges, pool, message):
    with pytest.raises(InputError, match=message):
        Space.from_ranges(ranges, pool=pool)


VERSION_1 = """{"version": 1, "variables": [
    {"name": "flow rate", "kind": "range", "low": 0.1, "high": 10.0, "log": true, "step": null},
    {"name": "n", "kind": "range", "low": 1.0, "high": 8.0, "log": false, "step": 1.0},
    {"name": "k", "kind": "listed", "values": [1.0, 2.5]},
    {"name": "room", "kind": "recorded"}],
  "constraints": ["`flow rate`*n <= 20"], "pool": [[0.5, 2.0, 1.0], [3.0, 4.0, 2.5]]}"""


def test_version_1_of_the_stored_form_is_read_and_written():
    space = Space.from_ranges(
        {"flow rate": (0.1, 10, "log"), "n": (1, 8, "int"), "k": "pool", "room": "recorded"},
        ["`flow rate`*n <= 20"],
        {"flow rate": [3, 0.5], "n": [4, 2], "k": [2.5, 1]},
    )
    assert Space.from_dict(json.loads(VERSION_1)) == space
    assert json.loads(json.dumps(space.to_dict())) == json.loads(VERSION_1)
    with pytest.raises(InputError, match="version 2"):
        Space.from_dict({**space.to_dict(), "version": 2})
    with pytest.raises(InputError, match="damaged"):
        Space.from_dict({"version": 1})


def test_checking_a_point_loads_nothing_heavy():
    program = (
        "import json, sys; from eqscout.design.space import Space;"
        f"space = Space.from_dict(json.loads({VERSION_1!r}));"
        "space.objection(space.read_point({'room': 20}, (0.5, 2, 1, 0)));"
        "print({'numba', 'pandas', 'scipy', 'sympy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
