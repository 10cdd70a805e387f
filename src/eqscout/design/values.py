"""Checks of the single numbers that users give."""

import math
from numbers import Integral
from typing import Any

from eqscout.errors import InputError


def real_number(value: Any) -> float | None:
    """The value as a float, NaN and infinities included, or None if it is not one real number."""
    if type(value) not in (int, float):  # Telling a plain number should not wait for NumPy to load.
        import numpy as np

        if isinstance(value, np.ndarray) and value.size == 1:
            value = math.nan if np.ma.is_masked(value) else value.item()
        if isinstance(value, str | bytes | bool | np.bool_ | np.complexfloating | np.ndarray):
            return None
    try:
        return float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None


def whole_number(name: str, value: object, *, at_least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise InputError(f"{name} must be a whole number of at least {at_least}, not {value!r}.")
    return int(value)
