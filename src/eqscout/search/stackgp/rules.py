"""The settings and the problem's alphabet, as one record for compiled code."""

import math

import numpy as np

from eqscout.arrays import Records
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.program import CODES
from eqscout.search.problem import Problem
from eqscout.search.stackgp.settings import StackGP

_RULES = np.dtype(
    [
        ("population", np.int64),
        ("mutations", np.int64),
        ("crossovers", np.int64),
        ("elites", np.int64),
        ("tournament", np.int64),
        ("max_complexity", np.int64),
        ("variables", np.int64),
        ("operator_count", np.int64),
        ("operators", np.uint8, len(OPERATORS)),
    ],
    align=True,
)


def new_rules(settings: StackGP, problem: Problem) -> Records:
    """An array of one record, which numba takes from Python much faster than the record itself."""
    rules = np.zeros(1, _RULES)
    population = rules["population"] = settings.population_size
    rules["mutations"] = math.floor(population * settings.mutation_rate / 100)
    rules["crossovers"] = math.floor(population * settings.crossover_rate / 100)
    rules["elites"] = math.ceil(population * settings.elitism_rate / 100)
    rules["tournament"] = settings.tournament_size
    rules["max_complexity"] = settings.max_complexity
    rules["variables"] = len(problem.names)
    rules["operator_count"] = len(problem.operators)
    rules["operators"][0, : len(problem.operators)] = [CODES[name] for name in problem.operators]
    return rules
