"""Each step of the SP-GEP paper by itself."""

from collections import deque

import numpy as np
import pytest

from eqscout.formula.operators import OPERATORS
from eqscout.kernels.evaluate import predict
from eqscout.kernels.random import new_generator
from eqscout.kernels.rows import make_rows
from eqscout.search.bandit import epsilon_greedy_arm, has_stopped_exploring, upper_confidence_arm
from eqscout.search.gep import GEP
from eqscout.search.gep.chromosome import REALS, new_individuals
from eqscout.search.gep.expression import programs_of
from eqscout.search.gep.island import GEPIsland
from eqscout.search.gep.partition import new_partition, record_visits
from eqscout.search.gep.rules import new_rules
from eqscout.search.gep.selection import select
from eqscout.search.gep.variation import mutate, recombine, transpose
from eqscout.search.problem import Problem

INPUTS = np.random.default_rng(0).uniform(1, 2, (9, 2))
PROBLEM = Problem(("x", "y"), INPUTS, np.sin(7 * INPUTS.prod(axis=1)), ("add", "sub", "mul", "atan"))
SYMBOLS = ["a", "b", *PROBLEM.operators, "f", "g", "?", "x", "y"]


@pytest.fixture
def generator():
    return new_generator(np.random.SeedSequence(0))


def random_individuals(count, rules):
    individuals, lowest = new_individuals(count), rules["lowest"][: rules["length"]]
    highest = lowest + rules["choices"][: rules["length"]]
    individuals["chromosome"][:, : rules["length"]] = np.random.default_rng(1).integers(
        lowest, highest, (count, len(lowest))
    )
    return individuals


def island_of(**settings):
    settings = GEP(**settings)
    rules, rows = new_rules(settings, PROBLEM), make_rows(PROBLEM.inputs, PROBLEM.target)
    return GEPIsland(settings, rules, rows, new_individuals(0), np.random.SeedSequence(0))


def textbook_value(chromosome):
    """Build each gene's tree level by level, for a head of 8 and two ADFs, and evaluate it by recursion."""
    pool = (chromosome[40:50] + 0.5) * 10 / REALS - 5
    constants = iter(pool[chromosome[31:40]])

    def tree(gene):
        nodes = ([SYMBOLS[symbol]] for symbol in gene)
        root = next(nodes)
        waiting = deque([root])
        while waiting:
            node = waiting.popleft()
            arity = OPERATORS[node[0]].arity if node[0] in OPERATORS else 2 * (node[0] in "fg")
            node += [next(nodes) for _ in range(arity)]
            waiting += node[1:]
            node[0] = next(constants) if node[0] == "?" else node[0]
        return root

    def value(node, names):
        symbol, arguments = node[0], [value(argument, names) for argument in node[1:]]
        if symbol in adfs:
            return value(adfs[symbol], dict(zip("ab", arguments, strict=True)))
        return OPERATORS[symbol].value(*arguments) if arguments else names.get(symbol, symbol)

    adfs = {"f": tree(chromosome[17:24]), "g": tree(chromosome[24:31])}
    return np.broadcast_to(value(tree(chromosome[:17]), PROBLEM.table), len(INPUTS))


def test_a_chromosome_expresses_its_karva_tree():
    rules = new_rules(GEP(adf=True, head_length=8, exact_constants=False), PROBLEM)[0]
    individuals = random_individuals(1000, rules)
    expected = np.array([textbook_value(chromosome) for chromosome in individuals["chromosome"]])
    assert np.allclose(predict(programs_of(individuals, rules), INPUTS), expected)
    # One fingerprint never stands for two formulas.
    _, first, kind = np.unique(individuals["fingerprint"], return_index=True, return_inverse=True)
    assert len(first) < 900
    assert np.array_equal(expected[first][kind], expected)


def test_remembered_scores_equal_fresh_ones():
    island = island_of(space_partition=True, adf=True, linear_scaling=False, generations=300)
    island.advance(None)
    kept = island.partition.best[np.isfinite(island.partition.best["fitness"])]
    rules = new_rules(GEP(adf=True), PROBLEM)[0]
    gaps = predict(programs_of(kept, rules), INPUTS) - PROBLEM.target
    assert len(kept) > 300
    assert np.allclose(np.sqrt((gaps**2).mean(axis=1)), kept["fitness"], rtol=1e-12)


def test_mutation_has_its_rate_at_every_position_and_keeps_chromosomes_valid(generator):
    rules = new_rules(GEP(adf=True, mutation_rate=0.1), PROBLEM)[0]
    before = random_individuals(5000, rules)
    after, choices = before.copy(), rules["choices"][: rules["length"]]
    mutate(after, rules, generator)
    changed = (after["chromosome"] != before["chromosome"]).mean(axis=0)
    assert changed[: len(choices)] == pytest.approx(0.1 * (1 - 1 / choices), abs=0.015)
    drawn = (after["chromosome"] - rules["lowest"])[:, : len(choices)]
    assert ((drawn >= 0) & (drawn < choices)).all()


def test_recombination_exchanges_all_after_one_cut(generator):
    rules, cuts = new_rules(GEP(head_length=3, constants=0), PROBLEM)[0], set()
    for _ in range(100):
        pair = new_individuals(2)
        pair["chromosome"][1, :7] = 1
        recombine(pair[0], pair[1], rules, generator)
        first, second = pair["chromosome"][:, :7]
        assert list(first) == sorted(first) == list(1 - second)
        cuts.add(second.sum())
    assert cuts == {1, 2, 3, 4, 5, 6}


def test_transposition_inserts_a_copy_into_the_head_and_changes_nothing_else(generator):
    rules, gene = new_rules(GEP(head_length=4, constants=0), PROBLEM)[0], [6, 2, 3, 7, 8, 9, 10, 11, 12]
    individuals = new_individuals(4000)
    individuals["chromosome"][:, :9] = gene
    transpose(individuals, rules, generator)
    assert (individuals["chromosome"][:, 4:9] == gene[4:]).all()
    heads = individuals["chromosome"][:, :4]
    assert (heads == gene[:4]).all(axis=1).mean() == pytest.approx(0.84, abs=0.03)
    # Only the functions 2 and 3 may become the root, while any symbol may go behind it.
    assert set(heads[:, 0]) == {6, 2, 3}
    assert {(2, 6, 2, 3), (2, 3, 7, 6), (6, 12, 2, 3), (6, 8, 9, 10)} <= set(map(tuple, heads))
    assert [GEP(space_partition=on).transposes for on in (False, True)] == [True, False]


@pytest.mark.parametrize(("variables", "count"), [(1, 729), (2, 1000), (4, 144)])
def test_the_number_of_subspaces_spans_the_range_of_the_paper(variables, count):
    problem = Problem(tuple("wxyz"[:variables]), INPUTS, PROBLEM.target, GEP.default_operators)
    settings = GEP(space_partition=True, constants=0)
    assert len(new_partition(settings, new_rules(settings, problem)[0]).prefixes) == count


def test_mixed_prefixes_split_no_finished_formula():
    settings = GEP(space_partition=True, mixed_prefixes=True, subspaces=9, constants=0)
    problem = Problem(("x",), INPUTS, PROBLEM.target, ("add", "sub"))
    prefixes = new_partition(settings, new_rules(settings, problem)[0]).prefixes
    spelt = {"".join("..+-x"[symbol] for symbol in prefix if symbol >= 0) for prefix in prefixes}
    assert spelt == {"x", "+-", "+x", "-+", "--", "-x", "+++", "++-", "++x"}


@pytest.mark.parametrize("mixed", [False, True])
def test_each_individual_is_filed_under_its_one_prefix(mixed):
    settings = GEP(space_partition=True, mixed_prefixes=mixed, subspaces=100)
    rules = new_rules(settings, PROBLEM)[0]
    partition, individuals = new_partition(settings, rules), random_individuals(3000, rules)
    individuals["fitness"] = np.random.default_rng(0).random(3000)
    record_visits(partition, individuals)
    heads = individuals["chromosome"][:, None, : partition.prefixes.shape[1]]
    inside = ((heads == partition.prefixes) | (partition.prefixes < 0)).all(axis=2)
    assert (inside.sum(axis=1) == 1).all()
    assert np.array_equal(partition.visits, inside.sum(axis=0))
    best = np.where(inside, individuals["fitness"][:, None], np.inf).min(axis=0)
    assert np.array_equal(partition.best["fitness"], best)
    assert np.allclose(partition.rewards, 1 / (best + 1))


def test_the_population_starts_in_one_subspace_and_jumps_as_a_whole():
    island = island_of(space_partition=True, mutation_rate=0, generations=1)
    for generation in range(1, 6):
        island.advance(None)
        assert len(np.unique(island.population.brood["chromosome"][:100, :3], axis=0)) == 1
        assert np.count_nonzero(island.partition.visits) == generation


def test_subspace_selection_switches_once_most_subspaces_are_well_visited():
    island = island_of(space_partition=True, linear_scaling=False, subspaces=50, generations=20)
    island.advance(None)
    assert not island.population.progress["greedy"]
    for _ in range(30):
        island.advance(None)
    assert island.population.progress["greedy"]


def test_the_bandits(generator):
    rewards = np.array([0.9, 0.5, 0.1])
    assert upper_confidence_arm(rewards, np.array([5.0, 5.0, 0.0]), 0.707) == 2
    assert upper_confidence_arm(rewards, np.array([900.0, 10.0, 90.0]), 0.707) == 1
    assert upper_confidence_arm(rewards, np.array([900.0, 90.0, 90.0]), 0.707) == 0
    assert has_stopped_exploring(np.array([900.0, 200.0, 0.0]), 0.707, 0.2)
    assert not has_stopped_exploring(np.array([900.0, 150.0, 150.0]), 0.707, 0.2)
    shares = np.bincount([epsilon_greedy_arm(rewards, 0.3, generator) for _ in range(3000)]) / 3000
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.03)


def survivors_of(fitness, selection, generator):
    brood, survivors = new_individuals(len(fitness)), new_individuals(100)
    brood["fitness"] = np.random.default_rng(0).permutation(fitness)
    rules = new_rules(GEP(selection=selection), PROBLEM)[0]
    select(brood, rules, survivors, np.zeros(len(brood)), np.zeros(2 * len(brood), np.int64), generator)
    return survivors["fitness"]


def test_rank_selection_keeps_the_best_ninety_and_ten_others(generator):
    kept = survivors_of(np.arange(243.0), "rank", generator)
    assert list(kept[:90]) == list(range(90))
    assert (np.diff(kept) > 0).all()
    assert 120 < kept[90:].mean() < 210


def test_the_roulette_wheel_keeps_the_elites_and_copies_by_reward(generator):
    kept = survivors_of(np.repeat([0.0, 1.0, 3.0, np.inf], [5, 60, 240, 40]), "roulette", generator)
    assert list(kept) == [0] * 10 + [1] * 30 + [3] * 60
