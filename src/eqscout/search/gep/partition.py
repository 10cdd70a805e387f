"""Space partition (section 2.1), subspace selection (section 2.2) and the jump (section 2.3)."""

from collections import deque
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints, Record, Records
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.random import Generator
from eqscout.search.bandit import epsilon_greedy_arm, has_stopped_exploring, upper_confidence_arm
from eqscout.search.gep.chromosome import ARGUMENTS, new_individuals
from eqscout.search.gep.selection import reward
from eqscout.search.gep.settings import GEP


class Partition(NamedTuple):
    """A space-partition set: k prefixes of the head, such that each chromosome begins with exactly one."""

    tree: Ints  # by node: its first child, which the others follow by symbol; or, for a leaf, ~subspace
    prefixes: Ints  # (k, longest prefix + 1), each ended by -1
    visits: Floats  # (k,)
    rewards: Floats  # (k,): of the best individual
    best: Records  # (k,)


def new_partition(settings: GEP, rules: Record) -> Partition:
    """Grow the space-partition tree level by level. Without the switch it is its root, the whole space."""
    symbols = range(ARGUMENTS, ARGUMENTS + rules["choices"][0])
    arities = rules["arities"].take(range(symbols.stop), mode="clip").tolist()
    most = settings.subspaces if settings.space_partition else 1
    tree: list[int] = []
    leaves: list[tuple[int, ...]] = []
    waiting: deque[tuple[int, ...]] = deque([()])
    while waiting:
        prefix = waiting.popleft()
        if settings.mixed_prefixes:
            unfinished = sum(arities[symbol] for symbol in prefix) >= len(prefix)
            splits = unfinished and len(leaves) + len(waiting) + len(symbols) <= most
        else:
            splits = len(symbols) ** (len(prefix) + 1) <= most
        if splits and len(prefix) < settings.head_length:
            tree.append(len(tree) + len(waiting) + 1)
            waiting.extend((*prefix, symbol) for symbol in symbols)
        else:
            tree.append(~len(leaves))
            leaves.append(prefix)
    prefixes = np.array(
        [[*prefix, *[-1] * (len(leaves[-1]) + 1 - len(prefix))] for prefix in leaves], np.int64
    )
    count = len(leaves)
    return Partition(
        np.array(tree, np.int64), prefixes, np.zeros(count), np.zeros(count), new_individuals(count)
    )


@kernel
def record_visits(partition: Partition, individuals: Records) -> None:
    """File each individual under its subspace. The newer of two equals is kept, so that bests can drift."""
    for index in range(len(individuals)):
        individual, node, depth = individuals[index], partition.tree[0], 0
        while node >= 0:
            node, depth = partition.tree[node + individual.chromosome[depth] - ARGUMENTS], depth + 1
        subspace = ~node
        partition.visits[subspace] += 1
        if individual.fitness <= partition.best[subspace].fitness:
            partition.best[subspace] = individual
            partition.rewards[subspace] = reward(individual.fitness)


@subroutine
def select_subspace(
    visits: Floats, rewards: Floats, progress: Record, rules: Record, generator: Generator
) -> int:
    """The modified UCB1 of equation 1 until it is invalid in most subspaces, and ε-greedy from then on."""
    if not progress.greedy:
        progress.greedy = has_stopped_exploring(visits, rules.exploration, rules.switch_threshold)
    if progress.greedy:
        return epsilon_greedy_arm(rewards, rules.epsilon, generator)
    return upper_confidence_arm(rewards, visits, rules.exploration)


@subroutine
def jump(individual: Record, prefix: Ints) -> None:
    """Move an individual into the subspace with this prefix."""
    position = 0
    while prefix[position] >= 0:
        individual.chromosome[position] = prefix[position]
        position += 1
