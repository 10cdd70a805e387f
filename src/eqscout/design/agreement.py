"""When a prediction equals an exact measurement. This is all that the loop assumes about noise."""

import numpy as np

from eqscout.arrays import Bools, Floats

_RELATIVE = 1e-9
_LAST_DIGITS = 8 * np.finfo(np.float64).eps
_CLEAR_DIFFERENCE = 1e3


def tolerance(values: Floats, measured: Floats) -> Floats:
    """The error that rounding explains in each of `values`, on a target that has given `measured`.

    A value is judged against its own size, so that large values excuse nothing in small ones, or against
    its distance from the median if that is less, so that an offset excuses only its own last digits.
    """
    median = np.median(measured)
    deviations = np.abs(measured - median)
    spread = np.median(deviations[deviations > 0]) if deviations.any() else 0.0
    size = np.minimum(np.abs(values), np.abs(values - median) + spread)
    # Where the target crosses zero, a value has the rounding error of the terms that cancelled.
    cancellation = min(1e-11 * deviations.max(), 1e-8 * spread)
    return np.asarray(_RELATIVE * size + _LAST_DIGITS * np.abs(values) + cancellation)


def agrees(predicted: Floats, values: Floats, measured: Floats | None = None) -> Bools:
    """Which predictions match their values. The scale comes from `measured`, or else from the values."""
    with np.errstate(all="ignore"):
        return np.abs(predicted - values) <= tolerance(values, values if measured is None else measured)


def is_new_value(values: Floats, earlier: Floats) -> Bools:
    """Which values differ clearly from all earlier ones. Predicting a plateau again proves little."""
    with np.errstate(all="ignore"):
        nearest = np.abs(values[:, None] - earlier).min(axis=1)
        return np.asarray(nearest > _CLEAR_DIFFERENCE * tolerance(values, earlier))
