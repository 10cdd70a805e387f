"""Refits a formula's real constants to clean values. It uses SciPy, and nothing of the search."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Node, Real, walk

_TOLERANCE = 1e-14
_MOST_STEPS = 200
_FAR = 1e6


def refitted_factors(formula: Formula, points: pd.DataFrame, values: Floats) -> dict[float, float]:
    """By the magnitude of each real constant, the factor that brings the formula nearest to the values."""
    magnitudes = sorted({abs(node.value) for node in walk(formula.root) if isinstance(node, Real)})
    if not magnitudes:
        return {}
    columns = {str(name): column.to_numpy() for name, column in points.items()}

    def residuals(factors: Floats, unit: Floats) -> Floats:
        predicted = rescaled(formula, dict(zip(magnitudes, factors, strict=True))).predict(columns)
        return np.clip(np.nan_to_num((predicted - values) / unit, nan=_FAR), -_FAR, _FAR)

    sizes = np.abs(values) if values.any() else np.ones_like(values)
    factors = np.ones(len(magnitudes))
    # Relative errors come first: if the values span decades, the largest few would hide some constants.
    for unit in (sizes + 0.1 * np.median(sizes), np.full_like(sizes, sizes.max())):
        with np.errstate(all="ignore"):
            factors = least_squares(
                residuals,
                factors,
                args=(unit,),
                method="lm",
                x_scale="jac",
                ftol=1e-8,
                xtol=_TOLERANCE,
                gtol=_TOLERANCE,
                max_nfev=_MOST_STEPS * (len(factors) + 1),
            ).x
    return dict(zip(magnitudes, factors.tolist(), strict=True))


def rescaled(formula: Formula, factors: Mapping[float, float]) -> Formula:
    def rescale(node: Node) -> Node:
        if isinstance(node, Call):
            return Call(node.operator, tuple(map(rescale, node.arguments)))
        return Real(node.value * factors[abs(node.value)]) if isinstance(node, Real) else node

    return Formula(rescale(formula.root))
