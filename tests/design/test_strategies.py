from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import trim_mean

from eqscout.design.choice import choose_point
from eqscout.design.evidence import Evidence
from eqscout.design.space import Space
from eqscout.design.strategies import STRATEGIES, auto, paper
from eqscout.formula import Formula
from eqscout.search.outcome import Entry
from eqscout.search.problem import Problem
from eqscout.search.searcher import search
from eqscout.search.stackgp import StackGP

SPACE = Space.from_ranges({"a": (0, 1), "b": (0, 1)})


def evidence_at(points, space=SPACE):
    none = np.empty((0, space.dimension))
    return Evidence(space, points, np.sin(9 * points[:, 0]) + points[:, -1], none, none)


def propose(strategy, count, evidence, outcome):
    rng = np.random.default_rng(1)
    for _ in range(count):
        point = choose_point(STRATEGIES[strategy], evidence, outcome, len(evidence.values), rng)
        evidence = replace(evidence, pending=np.vstack([evidence.pending, point]))
    return evidence.pending


def entry(text, exact=False):
    formula = Formula.parse(text)
    return Entry(formula, formula.size, 0.0, 0.0, exact)


@pytest.fixture(scope="module")
def evidence():
    return evidence_at(SPACE.sample(14, np.random.default_rng(0), 0.1))


@pytest.fixture(scope="module")
def outcome(evidence):
    problem = Problem(SPACE.names, evidence.measured, evidence.values, ("add", "sub", "mul", "div"))
    return search(problem, StackGP(), seed=np.random.SeedSequence(0), jobs=1, effort=0.1)


def ranked(outcome, *entries):
    return replace(outcome, best=entries[0], ranking=entries, pool=outcome.pool.take(np.arange(0)))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_batch_stays_in_the_box_and_repeats_only_one_point(strategy, evidence, outcome):
    points = propose(strategy, 8, evidence, outcome)
    assert np.all((points >= 0) & (points <= 1))
    distances = np.sort(pdist(np.vstack([points, evidence.measured])))
    assert distances[0] == 0  # the one repeat that tells noise from misfit
    assert distances[1] > 1e-3


@pytest.mark.parametrize("models", [2, 3, 4, 7, 10])
def test_uncertainty_is_the_deviation_over_the_trimmed_mean(models):
    responses = np.random.default_rng(models).normal(size=(models, 50))
    expected = responses.std(axis=0, ddof=1) / trim_mean(np.abs(responses), 0.3, axis=0)
    assert paper.uncertainty(responses) == pytest.approx(expected)
    assert paper.uncertainty(np.vstack([responses, np.full(50, np.nan)])) == pytest.approx(expected)


def test_uncertainty_is_zero_where_it_is_not_defined():
    assert list(paper.uncertainty(np.array([[np.nan, 1.0, 0.0], [np.inf, np.nan, 0.0]]))) == [0, 0, 0]


@pytest.mark.parametrize(("points", "models"), [(3, 3), (14, 10)])
def test_the_ensemble_has_a_different_model_for_each_cluster(points, models, evidence, outcome):
    ensemble = paper.ensemble_select(
        outcome.pool, evidence_at(evidence.measured[:points]), np.random.default_rng(0)
    )
    assert len(ensemble) == len({program.tobytes() for program in ensemble.programs}) == models


def test_the_ensemble_of_one_cluster_is_the_pareto_front(outcome):
    ensemble = paper.ensemble_select(
        outcome.pool, evidence_at(np.full((3, 2), 0.5)), np.random.default_rng(0)
    )
    assert list(ensemble.errors) == list(outcome.pool.errors[outcome.pool.front()])


@pytest.mark.parametrize("region", [[[0, 1], [0, 1]], [[0.2, 0.4], [0.7, 0.8]]])
def test_uncertainty_is_maximised_within_the_region(region, evidence, outcome):
    rng, region = np.random.default_rng(0), np.array(region, dtype=float)
    ensemble = paper.ensemble_select(outcome.pool, evidence, rng)
    point = paper.maximize_uncertainty(ensemble, SPACE, region, rng)
    elsewhere = paper.uncertainty(ensemble.predict(rng.uniform(*region.T, (1000, 2))))
    assert np.all((region[:, 0] <= point) & (point <= region[:, 1] + 1e-12))
    assert paper.uncertainty(ensemble.predict(point[None]))[0] >= np.quantile(elsewhere, 0.98)


@pytest.mark.parametrize("variables", [1, 2, 6])
def test_auto_spreads_its_points_along_every_variable(variables):
    space = Space.from_ranges({f"x{i}": (0, 1) for i in range(variables)})
    points = propose("auto", 12, evidence_at(np.empty((0, variables)), space), None)
    assert np.diff(np.sort(points, axis=0), axis=0, prepend=0, append=1).max() < 0.3
    assert len(np.unique(points)) == points.size


def test_auto_measures_where_the_rivals_differ(outcome):
    start = evidence_at(np.array([[0.5, 0.1], [0.5, 0.5], [0.5, 0.9]]))
    high = propose("auto", 1, start, ranked(outcome, entry("b"), entry("b + a**8")))
    low = propose("auto", 1, start, ranked(outcome, entry("b"), entry("b + (1 - a)**8")))
    assert low[0, 0] < 0.3
    assert high[0, 0] > 0.7


def test_a_pole_of_a_rival_has_no_special_pull(evidence, outcome):
    line = np.column_stack([np.linspace(0, 1, 1000), np.full(1000, 0.5)])
    shares = auto.separation(line, ranked(outcome, entry("b"), entry("b + 1/(a - 0.3)")), evidence)
    assert np.mean(shares == shares.max()) >= 0.2


def test_auto_keeps_away_from_failures(evidence, outcome):
    failed = np.array([[0.1, 0.2], [0.2, 0.5], [0.1, 0.8]])
    troubled = replace(evidence_at(1 - failed), failed=failed)
    assert propose("auto", 6, troubled, outcome)[:, 0].min() > 0.35


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_exact_formula_is_tried_at_all_four_corners_and_inside(strategy, evidence, outcome):
    points = propose(strategy, 5, evidence, ranked(outcome, entry("sin(9*a) + b", exact=True)))
    at_corner = np.all(np.minimum(points, 1 - points) < 0.01, axis=1)
    assert at_corner.sum() == len(np.unique(points[at_corner].round(), axis=0)) == 4


def test_two_checks_reach_both_ends_of_many_variables(outcome):
    space = Space.from_ranges({f"x{i}": (0, 1) for i in range(12)})
    start = evidence_at(space.sample(3, np.random.default_rng(0), 0.1), space)
    points = propose("auto", 2, start, ranked(outcome, entry("sin(9*x0) + x11", exact=True)))
    assert np.ptp(points, axis=0).min() > 0.99


@pytest.mark.parametrize("patch", ["exp(-((a - 0.4)*200)**2)", "1e-15/(a - 0.400000000001)"])
def test_a_term_that_matters_at_one_point_is_tried_next_to_it(patch, outcome):
    winner = entry(f"b + {patch}", exact=True)
    start = evidence_at(np.array([[0.4, 0.5], [0.2, 0.8], [0.9, 0.3]]))
    start = replace(start, values=start.predict(winner.formula, start.measured))
    assert np.abs(propose("auto", 3, start, ranked(outcome, winner))[:, 0] - 0.4).min() <= 0.02


def test_an_exact_formula_is_first_tried_where_it_is_undefined(evidence, outcome):
    winner = entry("sin(9*a) + sqrt(b - 0.05)*sqrt(b - 0.05) + 0.05", exact=True)
    assert propose("auto", 1, evidence, ranked(outcome, winner))[0, 1] < 0.05
