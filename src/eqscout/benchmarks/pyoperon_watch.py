"""Watch a run of pyoperon, and stop it as soon as it holds the law."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from eqscout.arrays import Floats
from eqscout.benchmarks.judge import relative_error

MATCH_ERROR = 1e-5
"""Of the law's standard deviation: about a hundred units in the last place of a float32."""

_CHECKED = 20
_UNLIMITED = 2**31 - 1

Sample = tuple[pd.DataFrame, Floats]


class _Over(Exception):
    pass


def pyoperon_seconds(
    rows: Sample, fresh: Sample, operators: Sequence[str], most_seconds: float, seed: int
) -> float | None:
    """The CPU seconds until one of its best models matches the fresh points, less those spent checking."""
    import pyoperon
    from pyoperon.sklearn import SymbolicRegressor

    matches, checking = _matcher(rows, fresh), 0.0
    answer: float | None = None

    class Watched(pyoperon.GeneticProgrammingAlgorithm):  # type: ignore[misc]
        def Run(self, rng: Any, _: None, *more: Any) -> None:
            super().Run(rng, self.check, *more)

        def check(self) -> None:
            nonlocal checking, answer
            now = time.process_time()
            if (seconds := now - started - checking) > most_seconds:
                raise _Over
            best = sorted(self.Individuals, key=lambda individual: individual.GetFitness(0))[:_CHECKED]
            if any(matches(individual.Genotype) for individual in best):
                answer = seconds
                raise _Over
            checking += time.process_time() - now

    regressor = SymbolicRegressor(
        ",".join([*operators, "constant", "variable"]),
        generations=_UNLIMITED,
        max_evaluations=_UNLIMITED,
        n_threads=1,
        random_state=seed,
        objectives=["nmse"],  # It gets there sooner than with its default, r2.
        optimizer_iterations=10,
    )
    inputs, target = np.array(rows[0], order="F"), np.array(rows[1])
    # The estimator puts the algorithm together as its users get it, but offers no callback.
    with patch.object(pyoperon, "GeneticProgrammingAlgorithm", Watched), suppress(_Over):
        started = time.process_time()
        regressor.fit(inputs, target)
    return answer


def _matcher(rows: Sample, fresh: Sample) -> Callable[[Any], bool]:
    """Scales and shifts a model to fit the rows, as the estimator does at the end."""
    import pyoperon

    measured = len(rows[1])
    table = np.asfortranarray(np.vstack([np.column_stack(sample) for sample in (rows, fresh)]))
    dataset, span, functions = (
        pyoperon.Dataset(table),
        pyoperon.Range(0, len(table)),
        pyoperon.DispatchTable(),
    )

    def matches(tree: Any) -> bool:
        values = pyoperon.Evaluate(functions, tree, dataset, span).astype(np.float64)
        if not np.isfinite(values).all():
            return False
        scale, shift = pyoperon.FitLeastSquares(values[:measured], table[:measured, -1].copy())
        return relative_error(scale * values[measured:] + shift, fresh[1]) <= MATCH_ERROR

    return matches
