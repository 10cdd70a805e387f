import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import eqscout
from eqscout import SymbolicRegressor

QUICK = eqscout.Auto(work=0.01, islands=1)
X = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (24, 2)), columns=["y", "T (K)"])
Y = (3.7 * X["y"] / X["T (K)"]).rename("y")
NOISY = Y + np.random.default_rng(1).normal(0, 0.05, 24)


def regressor(**parameters):
    return SymbolicRegressor(**{"engine": QUICK, "random_state": 0, **parameters})


@parametrize_with_checks([regressor()])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Or scikit-learn skips one.
    check(estimator)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_it_names_variables_and_pickles(kind):
    model = pickle.loads(pickle.dumps(regressor().fit(kind(X.to_dict("list")), Y)))
    assert str(model.formula_) == "3.7*y/`T (K)`"
    assert model.formula_ in [entry.formula for entry in model.front_]
    assert model.predict(X) == pytest.approx(Y.to_numpy())


def test_it_finds_what_fit_finds():
    options = {"operators": ["mul", "div"], "knowledge": eqscout.Knowledge(max_size=5)}
    model = regressor(random_state=4, **options).fit(X, NOISY.rename("z"), error_bars=np.full(24, 0.05))
    result = eqscout.fit(X.assign(z=NOISY), "z", engine=QUICK, seed=4, error_bars=0.05, **options)
    assert (model.front_, model.result_.constants) == (result.front, result.constants)
    assert max(entry.size for entry in model.front_) == 5


def test_pipelines_cross_validation_and_grid_search():
    pipeline = make_pipeline(StandardScaler(with_mean=False), regressor())
    assert cross_val_score(pipeline, X, Y, cv=2) == pytest.approx([1, 1])
    search = GridSearchCV(regressor(), {"operators": [["add"], ["mul", "div"]]}, cv=2)
    assert search.fit(X, Y, sample_weight=np.arange(24)).best_params_ == {"operators": ["mul", "div"]}


def test_several_outputs():
    outputs = pd.DataFrame({"ratio": Y, "square": X["y"] ** 2})
    model = regressor().fit(X, outputs)
    assert [result.target for result in model.result_] == ["ratio", "square"]
    assert str(model.formula_[1]) == "y**2"
    assert model.predict(X) == pytest.approx(outputs.to_numpy())


def test_a_warm_start_keeps_what_a_cold_one_cannot_find():
    y = 2.5 * np.exp(-1.3 * X["y"]) + X["T (K)"]
    model = regressor(engine="auto", warm_start=True).fit(X, y)
    feeble = eqscout.StackGP(runs=1, generations=1, population_size=5)
    assert model.set_params(engine=feeble).fit(X, y).result_.error < 1e-9
    assert len(model.result_.history) == 2
    with pytest.raises(ValueError, match="needs 1 outputs"):
        model.fit(X, X)
    assert model.set_params(warm_start=False).fit(X, y).result_.error > 1e-3


def test_a_subclass_with_parameters_of_its_own_can_be_cloned():
    class Quick(SymbolicRegressor):
        def __init__(self, time_limit=1):
            super().__init__(time_limit=time_limit)

    assert clone(Quick(2)).time_limit == 2
