"""The check of an error bar that a user gives."""

import math
import reprlib

from eqscout.design.values import real_number
from eqscout.errors import InputError


def checked_error_bar(value: object, subject: str) -> float:
    number = real_number(value)
    if number is None or not 0 < number < math.inf:
        raise InputError(
            f"{subject} must be a number above zero, not {reprlib.repr(value)}. An error bar is one standard "
            "deviation, in the target's unit. Without error bars, the noise is learned."
        )
    return number
