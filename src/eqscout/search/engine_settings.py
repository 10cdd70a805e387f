"""The check of a number in a settings object."""

import math
from numbers import Integral, Real

from eqscout.errors import InputError


def check_setting(
    settings: object, setting: str, lowest: float, highest: float = math.inf, *, noun: str | None = None
) -> None:
    """Refuse a setting outside its limits. It must be whole, unless `noun` names a kind of real number."""
    value = getattr(settings, setting)
    is_number = not isinstance(value, bool) and issubclass(type(value), Real if noun else Integral)
    if not (is_number and lowest <= value <= highest):
        limits = f"from {lowest} to {highest}" if highest < math.inf else f"of at least {lowest}"
        subject = f"{type(settings).__name__}'s {setting}"
        raise InputError(f"{subject} must be {noun or 'a whole number'} {limits}, not {value!r}.")
