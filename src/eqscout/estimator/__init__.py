"""`fit` as a scikit-learn estimator."""

from eqscout.estimator.regressor import SymbolicRegressor

__all__ = ["SymbolicRegressor"]
