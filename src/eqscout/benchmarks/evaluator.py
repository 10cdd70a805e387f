"""The evaluator alone, beside pyoperon's `EvaluateTrees`: the same formulas on every row."""

import math
from functools import cache, partial
from statistics import fmean

import numpy as np

from eqscout.benchmarks import workloads
from eqscout.benchmarks.laws import catalogue
from eqscout.benchmarks.operon_trees import OperonTable
from eqscout.benchmarks.peak import flops_a_row, peak_flops
from eqscout.benchmarks.peers import beside_pyoperon
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.benchmarks.timing import seconds_a_call
from eqscout.kernels.evaluate import new_values, predict_into
from eqscout.kernels.program import Instruction
from eqscout.kernels.rows import aligned_zeros, padded

_RANDOM_FORMULAS = 40
_MOST_OPERATORS = 20
# A call is long enough to hide the thread that pyoperon starts for it.
_VALUES_A_CALL, _MOST_FORMULAS = 2_000_000, 4000


def evaluator_cases() -> list[Case]:
    return [
        Case(f"{source}-{kind}", partial(race_evaluators, source, kind == "transcendental"), kind)
        for source in ("feynman", "random")
        for kind in ("arithmetic", "transcendental")
    ]


def race_evaluators(source: str, transcendental: bool, settings: Settings, seed: int) -> Score:
    """Each tool has the table and the formulas in its own layout before the clock starts."""
    assert settings.rows is not None
    rows, formulas = settings.rows, _formulas(source, transcendental, seed)
    inputs = workloads.random_inputs(rows, np.random.default_rng(seed))
    copies = math.ceil(min(_VALUES_A_CALL / rows, _MOST_FORMULAS) / len(formulas))

    table = OperonTable(inputs, np.zeros(rows))
    trees = list(map(table.tree, formulas))
    theirs, their_values = table.evaluator(trees * copies)
    programs, columns = workloads.as_programs(formulas * copies), padded(inputs.T)
    values = aligned_zeros(len(programs), columns.shape[1])
    own, other = seconds_a_call(
        partial(predict_into, programs, columns, new_values(rows), values), theirs, turns=12
    )

    size = fmean(tree.Length for tree in trees)
    nodes = size * len(programs) * rows
    flops, peak = fmean(map(flops_a_row, formulas)) * len(programs) * rows / own, peak_flops()
    figures = {
        "mean_size": size,
        "billion_nodes_a_second": nodes / own / 1e9,
        "pyoperon_billion_nodes_a_second": nodes / other / 1e9,
        "peak_gigaflops": peak / 1e9,
        "share_of_peak": flops / peak,
    }
    # Here and there float32 loses every digit to cancellation.
    agrees = np.isclose(values[:, :rows], their_values, rtol=1e-3, equal_nan=True).mean() > 0.98
    return beside_pyoperon(other / own, figures) if agrees else Score(False, "differs", figures)


@cache
def _formulas(source: str, transcendental: bool, seed: int) -> list[list[Instruction]]:
    if source == "feynman":
        laws = [law for law in catalogue(source) if workloads.is_arithmetic(law.formula) != transcendental]
        return [workloads.instructions(law.formula, list(law.box)) for law in laws]
    rng = np.random.default_rng(seed)
    return [
        workloads.instructions(workloads.random_formula(1 + index % _MOST_OPERATORS, transcendental, rng))
        for index in range(_RANDOM_FORMULAS)
    ]
