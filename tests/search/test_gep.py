"""The four GEP engines, as a user meets them."""

import math
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import eqscout
from eqscout.errors import InputError
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.evaluate import predict
from eqscout.search.clock import Clock
from eqscout.search.crew import Crew
from eqscout.search.gep import GEP
from eqscout.search.gep.reproduction import reproduce
from eqscout.search.islands import run_islands
from eqscout.search.problem import Problem
from eqscout.search.registry import resolve_engine

NAMES = ["gep", "sp-gep", "gep-adf", "sp-gep-adf"]


def engine(name, **settings):
    return replace(resolve_engine(name), **settings)


def problem_of(law, rows=20, variables=2, operators=GEP.default_operators):
    inputs = np.random.default_rng(0).uniform(1, 3, (rows, variables))
    return Problem(tuple(f"x{index}" for index in range(variables)), inputs, law(*inputs.T[:2]), operators)


def easy(a, b):
    return 2.5 * a / b + 7


def hard(a, b):
    return np.sin(2.3 * a * b) + np.sqrt(a + 0.37 * b)


def finished(settings, problem, state=None):
    run = settings.start(problem, state, np.random.SeedSequence(0))
    run_islands(run, Crew(1), 1.0, Clock(), None, lambda fraction: None)
    return run


def least_error(run, problem):
    unit = np.abs(problem.target).max()
    with np.errstate(over="ignore"):
        return np.sqrt(
            (((predict(run.programs(), problem.inputs) - problem.target) / unit) ** 2).mean(1).min()
        )


@pytest.mark.parametrize("name", NAMES)
def test_each_engine_fits_a_table(name, table_of):
    assert resolve_engine(name).name == name
    table = table_of("3.7*a*sin(b) + 2", a=(1, 5), b=(0, 4)) | {"unchanged": np.full(24, 2.0)}
    result = eqscout.fit(table, target="y", engine=name, jobs=1)
    assert str(result.formula) == "3.7*a*sin(b) + 2"


@pytest.mark.parametrize(
    ("name", "strategy"),
    [("gep", "auto"), ("sp-gep", "paper"), ("gep-adf", "random"), ("sp-gep-adf", "auto")],
)
def test_each_engine_discovers_a_law(name, strategy):
    result = eqscout.discover(
        lambda m, v: 0.5 * m * v**2,
        {"m": (1, 5), "v": (1, 10)},
        engine=engine(name, generations=400),
        strategy=strategy,
        max_points=25,
        jobs=1,
    )
    assert result.status == "confirmed"
    assert result.formula.predict({"m": [8.0], "v": [20.0]}) == pytest.approx([1600])


def test_one_seed_gives_one_answer_for_any_jobs(table_of):
    table = table_of("a/b + a", noise=0.01, a=(1, 5), b=(1, 4))
    settings = engine("sp-gep-adf", generations=500)
    one, two = (eqscout.fit(table, target="y", engine=settings, seed=3, jobs=jobs) for jobs in (1, 2))
    assert (one.front, one.candidates) == (two.front, two.candidates)


@pytest.mark.parametrize("name", ["gep", "sp-gep"])
@pytest.mark.parametrize("unit", [2.0**600, 2.0**-600])
def test_the_search_does_not_depend_on_the_unit_of_the_target(name, unit):
    problem, settings = problem_of(hard), engine(name, generations=200)
    plain, scaled = (
        finished(settings, problem),
        finished(settings, replace(problem, target=unit * problem.target)),
    )
    assert np.array_equal(plain.state()["chromosomes"], scaled.state()["chromosomes"])
    assert np.allclose(
        predict(scaled.programs(), problem.inputs), unit * predict(plain.programs(), problem.inputs), atol=0
    )


@pytest.mark.parametrize("name", OPERATORS)
def test_every_operator_can_be_used(name):
    operator, inputs = OPERATORS[name], np.random.default_rng(0).uniform(0.1, 0.9, (12, 2))
    inputs -= 0.5 * (name in ("sign", "step"))
    problem = Problem(("a", "b"), inputs, operator.value(*inputs.T[: operator.arity]), (name,))
    assert least_error(finished(GEP(generations=20), problem), problem) < 1e-12


def test_an_exact_fit_ends_the_search_only_with_rows_to_spare():
    settings = GEP(generations=2000, runs=1)
    assert finished(settings, problem_of(easy, rows=5000)).spent < 1
    assert finished(settings, problem_of(easy, rows=3)).spent == 1


@pytest.mark.parametrize("name", NAMES)
def test_a_warm_start_keeps_the_best(name):
    problem, once = problem_of(hard), engine(name, generations=1)
    first = finished(engine(name, generations=300), problem)
    warm, cold = (least_error(finished(once, problem, state), problem) for state in (first.state(), None))
    assert warm <= least_error(first, problem) * (1 + 1e-9) < cold


def test_a_foreign_or_damaged_state_is_ignored():
    problem, once, briefly = problem_of(hard), GEP(generations=1), GEP(generations=5)
    state, cold = finished(briefly, problem).state(), finished(once, problem).programs()
    for other in (
        {},
        {**state, "version": state["version"] + 1},
        {**state, "chromosomes": state["chromosomes"] + 20},
        {**state, "chromosomes": state["chromosomes"][:, 1:]},
        finished(briefly, problem_of(hard, variables=3)).state(),
        finished(briefly, problem_of(hard, operators=tuple(OPERATORS)[:8])).state(),
        finished(replace(briefly, adf=True), problem).state(),
    ):
        assert np.array_equal(finished(once, problem, other).programs(), cold)


@pytest.mark.parametrize(
    ("settings", "rows", "variables"),
    [
        ({"population_size": 2, "head_length": 1, "constants": 0}, 2, 2),
        ({"mutation_rate": 1, "recombination_rate": 1, "head_length": 60, "adf": False}, 300, 2),
        ({"mutation_rate": 0, "recombination_rate": 0, "subspaces": 1}, 9, 2),
        ({"adf_count": 8, "adf_head_length": 5, "switch_threshold": 100, "epsilon": 1}, 9, 2),
        ({"mixed_prefixes": True, "linear_scaling": False, "selection": "roulette"}, 65, 40),
        ({"head_length": 1, "adf_head_length": 20, "mixed_prefixes": True}, 9, 1200),
    ],
)
def test_unusual_settings(settings, rows, variables):
    problem = problem_of(hard, rows, variables)
    run = finished(engine("sp-gep-adf", generations=20, **settings), problem)
    assert np.isfinite(predict(run.programs(), problem.inputs)).all()
    assert len(run.programs()) > 0


def test_nothing_is_indexed_out_of_bounds(tmp_path):
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "unusual_settings or plain_error"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("rows", [20, 300])
def test_a_reproduction_reports_the_plain_error_of_its_formula(name, rows):
    problem = problem_of(hard, rows)
    found = reproduce(problem, engine(name, generations=150), 1, goal=0)
    error = math.sqrt(np.mean((found.formula.predict(problem.table) - problem.target) ** 2))
    assert found.error == found.errors[-1] == pytest.approx(error, rel=1e-6)
    assert found.generations == len(found.errors) == len(found.diversity) == 150
    assert (np.diff(found.errors) <= 0).all()
    assert found.errors[-1] < found.errors[0]
    assert found.individuals == pytest.approx(150 * 100 * (1 + 2 * 0.7), rel=0.02)
    assert 0 < found.candidates < 0.9 * found.individuals


def test_a_reproduction_stops_at_its_goal():
    found = reproduce(problem_of(lambda a, b: a * a + np.sin(b)), GEP(constants=0), 0)
    assert found.errors[-1] < 0.01 <= found.errors[-2]


def test_space_partition_keeps_more_diversity_under_the_same_selection():
    plain, partitioned = (
        reproduce(problem_of(hard), engine(name, generations=500, selection="rank"), 0).diversity.mean()
        for name in ("gep", "sp-gep")
    )
    assert 0 < 2 * plain < partitioned <= 1


@pytest.mark.parametrize(
    "settings",
    [
        {"adf": "yes"},
        {"mutation_rate": 3},
        {"epsilon": math.nan},
        {"population_size": 1},
        {"generations": 1e4},
        {"runs": True},
        {"selection": "tournament"},
        {"constants": 11, "head_length": 60},
        {"adf_head_length": 6, "adf": True},
    ],
)
def test_bad_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        GEP(**settings)


def test_the_settings_do_not_import_numba():
    code = "import sys, eqscout.search.registry; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
