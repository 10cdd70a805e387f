"""Runs geppy, the usual Python library for gene expression programming, to time it."""

import math
import random
import time
from functools import cache, partial
from typing import Any

import numpy as np

from eqscout.formula.operators import OPERATORS
from eqscout.search.gep import GEP
from eqscout.search.problem import Problem

_ELITES = 5
_TOURNAMENT = 3


def geppy_rate(problem: Problem, settings: GEP, generations: int, seed: int) -> float:
    """Calls of its fitness function per core-second. Each is one NumPy expression over all rows."""
    import geppy
    from deap import tools

    primitives = geppy.PrimitiveSet("main", input_names=problem.names)
    for name in problem.operators:
        primitives.add_function(OPERATORS[name].value, OPERATORS[name].arity, name=name)
    columns = np.ascontiguousarray(problem.inputs.T)

    def evaluate(individual: Any) -> tuple[float]:
        predicted = geppy.compile_(individual, primitives)(*columns)
        error = math.sqrt(np.mean((predicted - problem.target) ** 2))
        return (error if math.isfinite(error) else math.inf,)

    toolbox, rate = geppy.Toolbox(), settings.mutation_rate
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=_TOURNAMENT)
    toolbox.register("mut_uniform", geppy.mutate_uniform, pset=primitives, ind_pb=rate, pb=1)
    toolbox.register("cx_one_point", geppy.crossover_one_point, pb=settings.recombination_rate)
    new_gene = partial(geppy.Gene, primitives, settings.head_length)
    if settings.constants:
        primitives.add_rnc_terminal()
        draw = partial(random.uniform, -10, 10)
        new_gene = partial(geppy.GeneDc, primitives, settings.head_length, draw, settings.constants)
        toolbox.register("mut_indices", geppy.mutate_uniform_dc, ind_pb=rate, pb=1)
        toolbox.register("mut_constants", geppy.mutate_rnc_array_dc, rnc_gen=draw, ind_pb=rate, pb=1)

    # geppy draws from the global generator.
    random.seed(seed)
    started = time.process_time()
    population = [_individual_class()(new_gene, 1) for _ in range(settings.population_size)]
    with np.errstate(all="ignore"):
        _, log = geppy.gep_simple(population, toolbox, generations, _ELITES, verbose=False)
    return float(sum(log.select("nevals"))) / (time.process_time() - started)


@cache
def _individual_class() -> Any:
    import geppy
    from deap import base, creator

    creator.create("LeastError", base.Fitness, weights=(-1,))
    creator.create("Individual", geppy.Chromosome, fitness=creator.LeastError)
    return creator.Individual
