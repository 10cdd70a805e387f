import numpy as np
import pytest

from eqscout.design.space import Space
from eqscout.errors import InputError

SQUARE = {"a": (0, 1), "b": (0, 1)}


def fractions(count, relation, declared=(0, 1)):
    names = [f"x{i}" for i in range(count)]
    return dict.fromkeys(names, declared), [f"{' + '.join(names)} {relation} 1"]


def close(values, wanted):
    return np.abs(values - wanted) <= 2e-12 * abs(wanted)


CASES = {
    "triangle": (SQUARE, ["a + b <= 1"], lambda a, b: a + b <= 1),
    "at most 1": (*fractions(7, "<="), lambda *x: sum(x) <= 1),
    "exactly 1": (*fractions(7, "="), lambda *x: close(sum(x), 1)),
    "weighed in steps": (
        *fractions(7, "==", (0, 1, "step", 0.05)),
        lambda *x: close(sum(x), 1) & np.all(np.round(x, 2) == x, axis=0),
    ),
    "grid": ({"a": (0, 1, "step", 0.1), "b": {0.1, 0.2}}, ["a + b <= 0.3"], lambda a, b: a + b < 0.31),
    "band": (SQUARE, ["0.999 < a + b ≤ 1.001"], lambda a, b: (a + b > 0.999) & (a + b <= 1.001)),
    "circle": ({"a": (-2, 2), "b": (-2, 2)}, ["a^2 + b^2 = 1"], lambda a, b: close(a * a + b * b, 1)),
    "speck": (SQUARE, ["a + 1000*b <= 1e-3"], lambda a, b: a + 1000 * b <= 1e-3),
    "undefined half": (SQUARE, ["sqrt(a - b) >= 0.5"], lambda a, b: a - b >= 0.25),
    "log mixture and a dial": (
        {"a": (1e-4, 1, "log"), "b": (1e-2, 1, "log"), "c": (0.1, 0.9), "n": (1, 5, "int")},
        ["a + b + c = 1", "n*b <= 1"],
        lambda a, b, c, n: close(a + b + c, 1) & (n * b <= 1) & (n % 1 == 0),
    ),
    "awkward names": ({"T<5": (0, 1), "e": (0, 1)}, ["`T<5` > e"], lambda a, b: a > b),
}


@pytest.mark.parametrize("case", CASES)
def test_every_point_obeys_the_constraints_and_reaches_their_ends(case):
    ranges, constraints, obeys = CASES[case]
    space, rng = Space.from_ranges(ranges, constraints), np.random.default_rng(0)
    inside, corners = space.sample(200, rng, 0.03), space.corners(256, rng)
    anywhere = Space.from_ranges(ranges).sample(50, rng)
    for points in (
        space.sample(1, rng),
        inside,
        corners,
        space.near(corners, 50, rng, 0.1),
        space.nearest(anywhere),
    ):
        assert len(points)
        assert obeys(*points.T).all()
        assert all(space.objection(point) is None for point in points[:10])
    assert len(np.unique(inside, axis=0)) >= min(190, space.size or 190)
    assert space.ends(corners, 0.01).any(axis=0).all()
    assert np.abs(space.to_unit(inside) - 0.5).max() <= 0.5 + 1e-6
    assert np.array_equal(space.nearest(inside), inside)


@pytest.mark.parametrize(("count", "relation", "parts"), [(7, "<=", 8), (7, "=", 7), (20, "=", 20)])
def test_mixtures_are_sampled_evenly_and_reach_each_pure_component(count, relation, parts):
    space, rng = Space.from_ranges(*fractions(count, relation)), np.random.default_rng(0)
    levels = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    quantiles = 1 - (1 - levels) ** (1 / (parts - 1))
    assert np.mean(space.sample(1000, rng).ravel()[:, None] < quantiles, axis=0) == pytest.approx(
        levels, abs=0.03
    )
    assert space.corners(256, rng).max(axis=0).min() > 0.99
    assert space.from_unit(np.ones(count)) == pytest.approx(1)
    assert space.freedom == parts - 1


def test_a_stored_space_gives_the_same_points():
    space = Space.from_ranges(*fractions(4, "="))
    first, second = (
        each.sample(5, np.random.default_rng(1)) for each in (space, Space.from_dict(space.to_dict()))
    )
    assert np.array_equal(first, second)


def test_a_region_of_one_point_is_found():
    space = Space.from_ranges(SQUARE, ["a + b >= 2"])
    assert space.sample(3, np.random.default_rng(0)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("ranges", "constraints", "message"),
    [
        (SQUARE, ["a <= b", "a + b >= 3"], r"ranges satisfies 'a \+ b >= 3'\.$"),
        (SQUARE, ["a > 0.6", "b < 2", "a < 0.5"], "satisfies 'a > 0.6' together with 'a < 0.5'"),
        (SQUARE, ["log(-1 - a) < 1"], "No setting"),
        (*fractions(7, "=", (0.2, 1)), "No setting"),
        (*fractions(3, "=", (0, 1, "step", 0.3)), "No setting"),
        (SQUARE, ["a + b"], "must compare two formulas"),
        (SQUARE, ["a != b"], "must compare two formulas"),
        (SQUARE, ["a <="], "side of it is empty"),
        (SQUARE, ["1 < 2"], "names no variable"),
        (SQUARE, ["a + c <= 1"], "Unknown variable 'c'"),
        (SQUARE, ["a <= 0,5"], "character 7.*decimals are written with a point"),
        (SQUARE, ["a < __import__('os')"], "not arithmetic"),
        (SQUARE, [lambda a, b: a < b], "must be text"),
        (SQUARE, ["a < 1"] * 101, "limit is 100"),
        ({"a": (0, 1), "room": "recorded"}, "a < room", "'room' is only recorded"),
    ],
)
def test_constraints_that_cannot_be_used_are_refused_with_the_cause(ranges, constraints, message):
    with pytest.raises(InputError, match=message):
        Space.from_ranges(ranges, constraints)
