from dataclasses import replace

import numpy as np
import pytest

from eqscout.design.challenge import challenge, untried_corners
from eqscout.design.domain import same_function, undefined_points
from eqscout.design.evidence import Evidence
from eqscout.design.proposing import admissible, candidates, is_used_up
from eqscout.design.space import Space, UsedUpError
from eqscout.formula import Formula

GRID = Space.from_ranges({"a": (1, 3, "int"), "b": {0.5, 2}})
SQUARE = Space.from_ranges({"a": (0, 1), "b": (0, 1)})
LAW = Formula.parse("a + 10*b")


def evidence_of(space, measured=(), law=LAW, **others):
    measured, others = rows(space, measured), {kind: rows(space, each) for kind, each in others.items()}
    values = law.predict(dict(zip(space.names, measured.T, strict=True)))
    return Evidence(space, measured, values, **{"failed": rows(space), "pending": rows(space), **others})


def rows(space, points=()):
    return np.array(points, dtype=float).reshape(-1, space.dimension)


def ask(evidence, wanted, count, **options):
    rng = np.random.default_rng(0)
    for _ in range(count):
        point = admissible(np.array(wanted, dtype=float), evidence, rng, **options)
        evidence = replace(evidence, pending=np.vstack([evidence.pending, point]))
    return evidence


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (GRID, "grid is used up: all 6"),
        (
            Space.from_ranges({"a": (1, 5, "int"), "b": (1, 5, "int")}, ["a + b <= 4"]),
            "grid is used up: all 6",
        ),
        (Space.from_ranges(None, pool={"a": range(6), "b": [3, 1, 4, 1, 5, 9]}), "pool is used up: all 6"),
        (Space.from_ranges({"a": (0, 999, "int"), "b": (0, 999, "int")}, ["a + b <= 2"]), "grid is used up"),
    ],
)
def test_a_finite_space_is_given_out_once_and_then_says_so(space, message):
    almost = ask(evidence_of(space), (1, 1), 5)
    full = ask(almost, (1, 1), 1)
    assert len(np.unique(full.pending, axis=0)) == 6
    assert all(space.objection(point) is None for point in full.pending)
    assert (is_used_up(almost), is_used_up(full)) == (False, True)
    with pytest.raises(UsedUpError, match=message):
        ask(full, (1, 1), 1)
    assert list(ask(full, full.pending[2], 1, replicate=True).pending[-1]) == list(full.pending[2])


def test_a_failed_run_is_retried_once_and_last_but_an_impossible_one_never():
    evidence = evidence_of(GRID, [(1, 0.5), (1, 2), (2, 0.5)], failed=[(2, 2)], impossible=[(3, 2)])
    assert ask(evidence, (2, 2), 2).pending.tolist() == [[3, 0.5], [2, 2]]
    with pytest.raises(UsedUpError, match="near an impossible one"):
        ask(evidence, (3, 2), 3)


def test_the_neighbourhood_of_an_impossible_setting_is_avoided_but_not_that_of_a_failure():
    spot, measured = (0.5, 0.5), [(0.1, 0.1), (0.9, 0.8)]
    barred = evidence_of(SQUARE, measured, impossible=[spot])
    drawn = np.vstack(
        [candidates(2000, barred, np.random.default_rng(0)), ask(barred, spot, 3, replicate=True).pending]
    )
    assert 0.14 < np.linalg.norm(drawn - spot, axis=1).min() < 0.16
    assert ask(evidence_of(SQUARE, measured, failed=[spot]), (0.5, 0.501), 1).pending.tolist() == [
        [0.5, 0.501]
    ]


def test_a_success_next_to_an_impossible_setting_keeps_its_side_open():
    evidence = evidence_of(SQUARE, [(0.6, 0.5)], impossible=[(0.5, 0.5)])
    assert ask(evidence, (0.58, 0.5), 1).pending.tolist() == [[0.58, 0.5]]


def test_a_dial_that_slipped_has_used_its_step_but_a_result_between_steps_has_not():
    evidence = evidence_of(GRID, [(1.02, 0.5), (2.5, 0.5), (9, 2)])
    left = np.unique(candidates(200, evidence, np.random.default_rng(0)), axis=0)
    assert left.tolist() == [[1, 2], [2, 0.5], [2, 2], [3, 0.5], [3, 2]]


def test_settings_are_repeated_evenly_when_a_recorded_variable_may_differ():
    space = Space.from_ranges({"a": {1, 2}, "b": "recorded"})
    evidence = ask(evidence_of(space, [(1, 20), (2, 23)], pending=[(1, np.nan)]), (1, 0), 3)
    assert sorted(evidence.pending[:, 0]) == [1, 1, 2, 2]
    assert not same_function(Formula.parse("a*b"), Formula.parse("a*21.5"), evidence)


@pytest.mark.parametrize(
    ("ranges", "constraints", "corners"),
    [
        ({"a": (0, 1), "b": (1, 9, "log"), "c": (1, 5, "int")}, [], 8),
        ({"a": (0, 1), "b": (0, 1)}, ["a + b <= 0.01"], 3),
        ({"a": (0, 1), "b": (0, 1), "c": (0, 1), "d": (0, 1)}, ["a + b + c + d = 1"], 4),
        ({"a": (0, 4, "int"), "b": (0, 4, "int")}, ["a <= b"], 3),
    ],
)
def test_challenges_try_every_corner_and_the_inside_of_any_space(ranges, constraints, corners):
    space, rng = Space.from_ranges(ranges, constraints), np.random.default_rng(0)
    evidence = evidence_of(space, space.sample(3, rng, 0.1))
    assert len(untried_corners(LAW, evidence))
    for _ in range(corners * 3 // 2 + 1):
        evidence = evidence_of(space, np.vstack([evidence.measured, challenge(LAW, 3, evidence, rng)]))
    assert not len(untried_corners(LAW, evidence))
    assert all(space.objection(point) is None for point in evidence.measured)
    assert len(np.unique(evidence.measured, axis=0)) == len(evidence.measured)
    at_corner = space.ends(evidence.measured, 0.01).sum(axis=1) == space.dimension
    assert at_corner.sum() == corners
    assert not at_corner[3:].all()


def test_a_formula_is_judged_only_where_settings_can_be_made():
    root, inverse = Formula.parse("sqrt(b - a)"), Formula.parse("b/a")
    above = Space.from_ranges({"a": (0, 1), "b": (0, 1)}, ["a <= b"])
    assert len(undefined_points(root, evidence_of(SQUARE)))
    assert not len(undefined_points(root, evidence_of(above)))
    grid = Space.from_ranges({"a": (-0.3, 0.7, "step", 0.1), "b": (1, 9, "int")})
    assert set(undefined_points(inverse, evidence_of(grid))[:, 0]) == {0}
    assert not len(undefined_points(inverse, evidence_of(grid, failed=[(0, 4)])))
