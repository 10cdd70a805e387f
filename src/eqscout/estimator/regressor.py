"""`SymbolicRegressor`."""

import warnings
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from eqscout.api import Result, fit
from eqscout.arrays import Floats
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.search.engine import Engine
from eqscout.search.hosts.cluster import Cluster, address_of
from eqscout.search.knowledge import Knowledge
from eqscout.search.problem import FITTED_ROWS
from eqscout.tables.limits import check_table

if TYPE_CHECKING:
    from distributed import Client


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula for each output. The parameters are those of `eqscout.fit`, under scikit-learn's names.

    `n_jobs=None` is one core, and -1 is all. On a `cluster`, None is all of it too.
    With `warm_start`, each `fit` goes on from the last.

    After `fit` it has `formula_`, `front_` and `result_`, which are lists if there are several outputs.
    Variables are named as the columns are, or else x0, x1 and so on.
    """

    def __init__(
        self,
        engine: str | Engine = "auto",
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        *,
        operators: Iterable[str] | None = None,
        knowledge: Knowledge | None = None,
        warm_start: bool = False,
        cluster: "Client | str | None" = None,
    ) -> None:
        self.engine = engine
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.operators = operators
        self.knowledge = knowledge
        self.warm_start = warm_start
        self.cluster = cluster

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        error_bars: ArrayLike | None = None,
    ) -> Self:
        """`error_bars` are standard deviations: one number, or an array with the shape of `y`."""
        earlier: list[Result] | None = getattr(self, "_results", None) if self.warm_start else None
        check_table(X)
        inputs, outputs = validate_data(
            self, X, y, reset=earlier is None, dtype=np.float64, multi_output=True, y_numeric=True
        )
        outputs = np.asarray(outputs, dtype=np.float64).reshape(len(inputs), -1)
        targets = _target_names(y, outputs.shape[1], self._names)
        if earlier is not None:
            if len(earlier) != len(targets):
                raise InputError(f"A warm start needs {len(earlier)} outputs as before, not {len(targets)}.")
            targets = [result.target for result in earlier]
        if sample_weight is not None:
            sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
        bars, seed, results = _bars_by_output(error_bars, outputs.shape), self._seed(), list[Result]()
        columns = dict(zip([*self._names, *targets], [*inputs.T, *outputs.T], strict=True))
        table = pd.DataFrame(columns, copy=False)
        cluster = Cluster.of(self.cluster)
        for place, target in enumerate(targets):
            result = fit(
                table,
                target,
                inputs=self._names,
                error_bars=bars[place],
                weights=_weights(table, [*self._names, target], sample_weight),
                engine=self.engine,
                operators=self.operators,
                knowledge=self.knowledge,
                time_limit=self.time_limit,
                resume=earlier[place] if earlier else None,
                seed=seed,
                jobs=None if cluster and self.n_jobs in (None, -1) else effective_n_jobs(self.n_jobs),
                cluster=cluster,
            )
            if result.status == "interrupted":
                if result.formula is None or target != targets[-1]:
                    raise KeyboardInterrupt
                warnings.warn(
                    "Interrupted. The formula is the best so far.", ConvergenceWarning, stacklevel=2
                )
            results.append(_with_own_rows(result))
        self._results, self.n_outputs_ = results, len(results)
        self.result_ = _one_or_all(results)
        self.formula_ = _one_or_all([result.formula for result in results])
        self.front_ = _one_or_all([result.front for result in results])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The values of `formula_`. A row outside a formula's domain gives NaN or an infinity."""
        check_is_fitted(self, "formula_")
        inputs = validate_data(self, X, reset=False, dtype=np.float64)
        table = dict(zip(self._names, inputs.T, strict=True))
        if isinstance(self.formula_, Formula):
            return self.formula_.predict(table)
        return np.column_stack([formula.predict(table) for formula in self.formula_])

    def __sklearn_clone__(self) -> Self:
        """A connection cannot be copied, so the clones share it."""
        unconnected = copy(self)
        unconnected.cluster = None  # Not by `set_params`, since a subclass may not take it.
        clone: Self = BaseEstimator.__sklearn_clone__(unconnected)
        clone.cluster = self.cluster
        return clone

    def __getstate__(self) -> dict[str, Any]:
        """Nor can it be pickled, so its address stands for it."""
        return {**super().__getstate__(), "cluster": address_of(self.cluster)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.non_deterministic = self.time_limit is not None
        return tags

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{place}" for place in range(self.n_features_in_)]))

    def _seed(self) -> int:
        """A whole number is used as it is, so that it gives what `eqscout.fit` gives with that seed."""
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(np.iinfo(np.int32).max))


def _target_names(y: Any, count: int, inputs: Sequence[str]) -> list[str]:
    given = list(getattr(y, "columns", [getattr(y, "name", None)]))
    if len(given) != count or not all(isinstance(name, str) and name for name in given):
        given = ["y"] if count == 1 else [f"y{place}" for place in range(count)]
    names: list[str] = []
    for name in given:
        while name in (*inputs, *names):
            name += "_"
        names.append(name)
    return names


def _bars_by_output(error_bars: Any, shape: tuple[int, ...]) -> list[Any]:
    if error_bars is None or not np.ndim(error_bars):
        return [error_bars] * shape[1]
    bars = check_array(error_bars, ensure_2d=False, input_name="error_bars")
    if bars.reshape(len(bars), -1).shape != shape:
        raise InputError(f"error_bars must be one number or have the shape of y, not {bars.shape}.")
    return list(bars.reshape(shape).T)


def _with_own_rows(result: Result) -> Result:
    """They were a view of the caller's arrays. Copied after the search, they add nothing to its peak."""
    rows = result.points
    return replace(
        result, points=pd.DataFrame(rows.to_numpy(copy=True), rows.index, rows.columns, copy=False)
    )


def _weights(table: pd.DataFrame, columns: list[str], given: Any) -> Any:
    """A row given twice must count as one of weight 2, and `fit` merges rows only if it has weights."""
    if given is not None and (given.shape != (len(table),) or (given != 1).any()):
        return given
    has_repeats = (
        len(table) <= FITTED_ROWS and not table[columns[-1]].is_unique and table.duplicated(columns).any()
    )
    return np.ones(len(table)) if has_repeats else None


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values
