import math
import os
import subprocess
import sys

import numpy as np
import pytest

from eqscout.errors import InputError
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.evaluate import predict
from eqscout.kernels.pareto import pareto_ranks
from eqscout.kernels.program import ADD, ARITY, CODES, FIXED, FREE, MUL, SUB, new_programs, read_program
from eqscout.kernels.random import new_generator
from eqscout.search.clock import Clock
from eqscout.search.crew import Crew
from eqscout.search.islands import run_islands
from eqscout.search.problem import Problem
from eqscout.search.searcher import search
from eqscout.search.stackgp import StackGP, variation
from eqscout.search.stackgp.genome import MAX_OPERATORS, MODEL, POP, decode
from eqscout.search.stackgp.rules import new_rules
from eqscout.search.stackgp.selection import pareto_tournaments


def problem_of(law, rows=20, variables=3, operators=StackGP.default_operators):
    inputs = np.random.default_rng(0).uniform(1, 3, (rows, variables))
    return Problem(tuple("abcd"[:variables]), inputs, law(*inputs.T), operators)


def easy(a, b, c):
    return 2.5 * a * b / c + 7


def hard(a, b, c):
    return np.log(a + 0.37 * b) * np.tanh(c / 2.3)


def finished(problem, state=None, seed=0, **settings):
    run = StackGP(**settings).start(problem, state, np.random.SeedSequence(seed))
    run_islands(run, Crew(1), 1.0, Clock(), None, lambda fraction: None)
    return run


def least_error(run, problem):
    gaps = (predict(run.programs(), problem.inputs) - problem.target) / np.ptp(problem.target)
    return np.nanmin(np.abs(gaps).max(axis=1))


def decoded(model):
    programs = new_programs(1)
    decode(model, programs[0], np.zeros(128, np.int64))
    return programs


def model_of(operators, terminals):
    model = np.zeros(1, MODEL)[0]
    model["operator_count"], model["terminal_count"] = len(operators), len(terminals)
    model["operators"][: len(operators)], model["terminals"][: len(terminals)] = operators, terminals
    return model


def stacks(model):
    return (
        model["operators"][: model["operator_count"]].tolist(),
        model["terminals"][: model["terminal_count"]].tolist(),
    )


@pytest.mark.parametrize(
    ("operators", "terminals", "expected"),
    [
        ([ADD, POP, POP, SUB, MUL], [0, 1, 2, 3], (2 + 3) * (5 - 11)),
        ([SUB, SUB], [0, 1, 2], 2 - 3 - 5),
        ([POP, POP, CODES["square"], POP, SUB, POP], [0, 1], 2 - 9),
        ([POP], [2], 5),
        ([MUL, SUB], [-1, 0, -2], 2 * math.pi - math.e),
    ],
)
def test_decoding(operators, terminals, expected):
    programs = decoded(model_of(operators, terminals))
    assert predict(programs, np.array([[2.0, 3, 5, 11]])).item() == pytest.approx(expected)


def test_only_random_reals_are_free():
    program = decoded(model_of([ADD, ADD, ADD], [-1, -2, -3, -12345678]))[0]
    assert [code for code, *_ in read_program(program) if code != ADD] == [FIXED, FIXED, FIXED, FREE]


@pytest.mark.parametrize("max_complexity", [7, 99])
def test_variation_leaves_valid_models(max_complexity):
    rules = new_rules(StackGP(max_complexity=max_complexity), problem_of(easy))[0]
    generator, rng = new_generator(np.random.SeedSequence(0)), np.random.default_rng(0)
    parents, (child, spare) = np.zeros(8, MODEL), np.zeros(2, MODEL)
    for parent in parents:
        while not variation.spawn(parent, rules, generator):
            pass
    refused = 0
    for kind in rng.integers(variation.MUTATIONS + 1, size=6000):
        one, other = rng.integers(len(parents), size=2)
        if kind == variation.MUTATIONS:
            fits = variation.two_point_crossover(child, parents[one], parents[other], rules, generator)
        else:
            fits = variation.mutate(child, parents[one], kind, spare, rules, generator)
        if not fits:
            refused += 1
            continue
        operators, terminals = stacks(child)
        assert 1 <= len(operators) <= MAX_OPERATORS
        assert len(terminals) == 1 + (ARITY[operators] == 2).sum()
        assert max(terminals) < 3
        size = len(terminals) + len(operators) - operators.count(POP)
        assert decoded(child)["length"] == size <= max_complexity
        if len(operators) >= parents[one]["operator_count"]:  # drift up to the limits
            parents[one] = child
    assert refused


def test_each_mutation_changes_the_part_it_is_named_for():
    rules = new_rules(StackGP(), problem_of(easy))[0]
    generator, (child, spare) = new_generator(np.random.SeedSequence(0)), np.zeros(2, MODEL)
    old, old_terminals = [ADD, POP, POP, SUB, MUL], [0, 1, 2, 0]
    checks = {
        variation.TERMINAL_POINT: lambda new, terminals: (
            new == old and np.not_equal(terminals, old_terminals).sum() <= 1
        ),
        variation.OPERATOR_POINT: lambda new, _: np.not_equal(new, old).sum() <= 1,
        variation.PUSH_TOP: lambda new, _: len(new) > 5 and new[-5:] == old,
        variation.TRIM_BOTTOM: lambda new, _: len(new) < 5 and new == old[: len(new)],
        variation.PUSH_BOTTOM: lambda new, _: len(new) > 5 and new[:5] == old,
        variation.INSERTION: lambda new, _: (
            len(new) > 5 and any(new[:cut] + new[cut + len(new) - 5 :] == old for cut in range(6))
        ),
    }
    for kind, check in checks.items():
        children = set()
        for _ in range(50):
            assert variation.mutate(child, model_of(old, old_terminals), kind, spare, rules, generator)
            assert check(*stacks(child))
            children.add(str(stacks(child)))
        assert len(children) >= 4


def test_the_whole_front_of_a_tournament_wins():
    errors, complexities = np.array([0.1, 0.5, 0.6, 0.1]), np.array([9, 3, 3, 10])
    entrants, winners = np.zeros(60, np.int64), np.zeros(160, np.int64)
    pareto_tournaments(errors, complexities, entrants, 100, winners, new_generator(np.random.SeedSequence(0)))
    assert set(winners[:100]) == {0, 1}


def test_nothing_is_indexed_out_of_bounds(tmp_path):
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "variation or unusual_settings"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    "settings",
    [
        {"population_size": 2, "tournament_size": 2, "elitism_rate": 100, "selection_rate": 100},
        {"mutation_rate": 0, "crossover_rate": 100, "spawn_rate": 0, "elitism_rate": 0, "tournament_size": 1},
        {"mutation_rate": 0, "crossover_rate": 0, "spawn_rate": 100, "selection_rate": 0},
        {"max_complexity": 3, "runs": 1},
    ],
)
@pytest.mark.parametrize("rows", [2, 20])
def test_unusual_settings(settings, rows):
    problem = problem_of(hard, rows)
    state = finished(problem, generations=10, selection_rate=100).state()
    programs = finished(problem, state, generations=20, **settings).programs()
    assert 0 < programs["length"].max() <= settings.get("max_complexity", 99) + 4
    assert np.isfinite(predict(programs, problem.inputs)).all()


@pytest.mark.parametrize(("rows", "unit"), [(20, 1), (20, 1e200), (20, 1e-200), (5000, 1)])
def test_a_law_is_found_with_its_scale_and_offset(rows, unit):
    problem = problem_of(lambda a, b, c: unit * easy(a, b, c), rows)
    with np.errstate(over="ignore"):
        assert least_error(finished(problem, generations=60), problem) < 1e-12


def test_hopeless_models_get_fewer_rows_but_the_front_gets_all():
    problem = problem_of(hard, 2000)
    problem = problem.take(np.argsort(problem.target))
    run = finished(problem, generations=30, runs=1)
    assert 256 < run.tally[1] / run.candidates < 1500
    models = run.team.latest[0].models
    front = pareto_ranks(models["error"], models["complexity"]) == 0
    gaps = (predict(run.programs()[front], problem.inputs) - problem.target) / problem.target.std()
    assert np.mean(gaps**2, axis=1) == pytest.approx(models["error"][front])


@pytest.mark.parametrize("name", OPERATORS)
def test_every_operator_can_be_used(name):
    operator, inputs = OPERATORS[name], np.random.default_rng(0).uniform(0.1, 0.9, (12, 2))
    inputs -= 0.5 * (name in ("sign", "step"))
    problem = Problem(("a", "b"), inputs, operator.value(*inputs.T[: operator.arity]), (name,))
    assert least_error(finished(problem, generations=20), problem) < 1e-12


def test_programs_are_distinct_and_end_in_scale_and_offset():
    run = finished(problem_of(hard), generations=30)
    programs = [tuple(read_program(program)) for program in run.programs()]
    assert len(set(programs)) == len(programs) > 300
    assert 0.5 * 4 * 300 * 30 < run.candidates < 4 * 300 * 30
    for program in programs:
        scale, product, offset, total = program[-4:]
        assert (scale[0], offset[0], total[0]) == (FREE, FREE, ADD)
        assert product[:3] == (MUL, len(program) - 4, len(program) - 5)


def test_an_exact_fit_ends_the_search_only_with_rows_to_spare():
    assert finished(problem_of(easy), generations=1200, runs=1).spent < 1
    assert finished(problem_of(easy, rows=3), generations=1200, runs=1).spent == 1


def test_a_warm_start_keeps_the_best_models():
    problem = problem_of(hard)
    first = finished(problem, generations=150)
    state = first.state()
    assert len(state["runs"]) == math.ceil(0.2 * len(first.programs()))

    def error(run):
        with np.errstate(over="ignore"):
            return ((predict(run.programs(), problem.inputs) - problem.target) ** 2).mean(axis=1).min()

    assert error(finished(problem, state, generations=1)) <= error(first) * (1 + 1e-9)
    assert error(finished(problem, generations=1)) > 2 * error(first)


def test_a_foreign_or_damaged_state_is_ignored():
    problem = problem_of(hard)
    state, cold = finished(problem, generations=5).state(), finished(problem, generations=1).programs()
    for other in (
        {},
        {**state, "version": state["version"] + 1},
        {**state, "terminals": np.full_like(state["terminals"], 3)},
        {**state, "operators": np.full_like(state["operators"], 200)},
        finished(problem_of(np.add, variables=2), generations=5).state(),
        finished(problem_of(hard, operators=("add", "mul")), generations=5).state(),
    ):
        assert np.array_equal(finished(problem, other, generations=1).programs(), cold)


def test_one_seed_gives_one_answer_for_any_jobs():
    one, two = (
        search(problem_of(easy), StackGP(generations=400), seed=np.random.SeedSequence(3), jobs=jobs)
        for jobs in (1, 2)
    )
    assert np.array_equal(one.pool.programs, two.pool.programs)
    assert (one.best, one.candidates) == (two.best, two.candidates)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("mutation_rate", 0.79),
        ("spawn_rate", -1),
        ("elitism_rate", math.nan),
        ("selection_rate", "20"),
        ("population_size", 1),
        ("population_size", 300.5),
        ("tournament_size", 301),
        ("runs", True),
        ("generations", 0),
        ("max_complexity", 100),
    ],
)
def test_bad_settings(setting, value):
    with pytest.raises(InputError, match=setting):
        StackGP(**{setting: value})


def test_the_settings_do_not_import_numba():
    code = "import sys, eqscout.search.stackgp; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
