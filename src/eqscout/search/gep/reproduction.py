"""One run of the paper's experiment (section 3): the plain RMSE, with no scaling and no tidying."""

import math
from dataclasses import dataclass, replace

import numpy as np

from eqscout.arrays import Floats, Record
from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Node, Real, Variable
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.program import ARITY, VARIABLE, read_program
from eqscout.kernels.rows import make_rows
from eqscout.search.gep.chromosome import new_individuals
from eqscout.search.gep.expression import programs_of
from eqscout.search.gep.island import GEPIsland
from eqscout.search.gep.rules import new_rules
from eqscout.search.gep.settings import GEP
from eqscout.search.problem import Problem


@dataclass(frozen=True)
class Reproduction:
    error: float
    """The best RMSE. It is infinite if no formula was finite on every row."""
    generations: int
    candidates: int
    """Formulas that were evaluated. A recent one that comes up again is not."""
    individuals: int
    """All that were bred, repeats too."""
    formula: Formula | None
    diversity: Floats
    """By generation: the number of distinct fitness values, as a share of the population."""
    errors: Floats
    """By generation: the best RMSE so far."""


def reproduce(
    problem: Problem, settings: GEP, seed: int | np.random.SeedSequence, *, goal: float = 0.01
) -> Reproduction:
    """Evolve one population until its RMSE is below `goal`, or its generations are spent."""
    settings = replace(settings, linear_scaling=False, exact_constants=False)
    rules, rows = new_rules(settings, problem), make_rows(problem.inputs, problem.target)
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    island = GEPIsland(settings, rules, rows, new_individuals(0), sequence)
    steps = [island.step(float(goal))]
    while island.generation < settings.generations and steps[-1][-1, 0] >= goal:
        steps.append(island.step(float(goal)))
    errors, diversity = np.concatenate(steps).T
    [program] = programs_of(island.population.survivors[:1], rules[0])
    return Reproduction(
        error=float(errors[-1]),
        generations=island.generation,
        candidates=island.candidates,
        individuals=int(island.population.progress["individuals"][0]),
        formula=_written_out(program, problem.names) if errors[-1] < math.inf else None,
        diversity=diversity,
        errors=errors,
    )


def _written_out(program: Record, names: tuple[str, ...]) -> Formula:
    operators = list(OPERATORS)
    nodes: list[Node] = []
    for code, left, right, value in read_program(program):
        if code < VARIABLE:
            nodes.append(Call(operators[code], (nodes[left], nodes[right])[: ARITY[code]]))
        else:
            nodes.append(Variable(names[left]) if code == VARIABLE else Real(value))
    return Formula(nodes[-1])
