"""Share evolution among the read-outs by what they return, and restart those that have stalled."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np

from eqscout.formula.algebra import GROUP, Sum, columns_in, constant
from eqscout.kernels.random import Generator
from eqscout.search.auto.evolution import BROOD
from eqscout.search.auto.findings import Findings
from eqscout.search.auto.population import Population
from eqscout.search.auto.readouts import READ_OUTS, ReadOut
from eqscout.search.auto.trees import new_grammar
from eqscout.search.bandit import upper_confidence_arm
from eqscout.search.fitter import Fitter

_TURN = 0.005
_SETUP_WORK = 0.0005
_PATIENCE = 6  # turns without a gain, at the least, before a population is replaced
_HALF_REWARD_BITS = 24.0
_EXPLORATION = 0.3
_NEWS_BITS = 12.0


@dataclass
class _Arm:
    read_out: ReadOut
    turns: int = 0
    best_ever: float = 1e3
    population: Population | None = None
    age: int = 0
    last_gain: int = 0
    record: float = math.inf


class Breeder:
    def __init__(self, operators: frozenset[str], generator: Generator, random: Random) -> None:
        self._operators, self._generator, self._random = operators, generator, random
        self._arms = [_Arm(read_out) for read_out in READ_OUTS if set(read_out.needs.split()) <= operators]

    def move_to(self, fitter: Fitter, active: list[int]) -> None:
        """New populations will use this fitter and these columns. Those at work tell their best again."""
        self._fitter, self._active = fitter, active
        for arm in self._arms:
            if arm.population:
                arm.population.mark_unread()

    def take_turn(self, findings: Findings) -> tuple[float, int, list[Sum]]:
        """The work done, the candidates scored, and the formulas worth a proper fit."""
        scores = np.array([arm.best_ever for arm in self._arms])
        rewards = 1 / (1 + (scores - scores.min()) / _HALF_REWARD_BITS)
        visits = np.array([arm.turns / arm.read_out.prior for arm in self._arms])
        arm = self._arms[upper_confidence_arm(rewards, visits, _EXPLORATION)]
        arm.turns += 1
        if arm.population is None:
            arm.population, arm.age, arm.last_gain, arm.record = self._populate(arm, findings), 0, 0, math.inf
        if (population := arm.population) is None:
            return _SETUP_WORK, 0, []
        brood_work = BROOD * (5e-7 + 5e-9 * len(self._fitter.rows.target))
        scored = population.evolve(self._generator, math.ceil(_TURN / brood_work))
        arm.age += 1
        if (score := population.best_score) < arm.record - 1:
            arm.record, arm.last_gain, arm.best_ever = score, arm.age, min(score, arm.best_ever)
        elif arm.age - arm.last_gain > max(_PATIENCE, 0.7 * arm.last_gain):
            arm.population = None
        return (
            _TURN,
            scored,
            population.news(_NEWS_BITS) if arm.age % 2 == 0 or arm.last_gain == arm.age else [],
        )

    def _populate(self, arm: _Arm, findings: Findings) -> Population | None:
        random, factor, active = self._random, constant(1.0), self._active
        if arm.turns > 1 and random.random() < (0.35 if arm.read_out.logarithmic else 0.7):
            factor, separate = _known_factor(
                findings, arm.read_out.upside_down and random.random() < 0.6, random
            )
            active = [
                column for column in active if column not in separate or random.random() < 0.15
            ] or active
        grammar = new_grammar(active, self._operators)
        thrift, trees = random.choice((0.5, 0.75, 1.0)), random.choice((3, 4, 4, 6))
        population = Population(arm.read_out, self._fitter, factor, active, grammar, thrift, trees)
        return population if population.viable else None


def _known_factor(findings: Findings, numerator_only: bool, random: Random) -> tuple[Sum, set[int]]:
    """A part of a leading product, to divide the target by, and the columns that occur only in that part.

    A factor that has its variables to itself, and on which the leaders agree, is right long before the rest.
    """
    products = [found.formula[0][0] for found in findings.ranked() if len(found.formula) == 1]
    if not products:
        return constant(1.0), set()
    leaders, product = products[:12], products[int(random.random() ** 3 * len(products))]
    columns = [columns_in((((factor,), 1.0),)) for factor in product]
    kept, separate = [], set[int]()
    for index, (base, exponent) in enumerate(product):
        alone = not any(columns[index] & other for place, other in enumerate(columns) if place != index)
        simple = alone and base[0] != GROUP and len(columns[index]) == 1
        agreed = sum((base, exponent) in other for other in leaders) / len(leaders)
        if numerator_only and (exponent < 0.7 or not simple):
            continue
        if random.random() < (0.1 + 0.85 * agreed**2) * (1.0 if simple else 0.5):
            if whole := round(exponent) if abs(exponent - round(exponent)) < 0.3 else exponent:
                kept.append((base, float(whole)))
            separate |= columns[index] if alone else set()
    return ((tuple(kept), 1.0),), separate
