import numpy as np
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
