"""How finely the values of a target were written down."""

from decimal import Decimal

import numpy as np

from eqscout.arrays import Floats

_LOOKED_AT = 256
_FEWEST_FOR_A_DIAL = 12


def last_places(values: Floats) -> Floats:
    """For each value, what a step in its last digit is worth.

    Instruments show either a number of decimals or a number of significant digits, and this allows for both.
    """
    some = values[np.flatnonzero(values)[:: len(values) // _LOOKED_AT + 1]]
    if not some.size:
        return np.zeros(len(values))
    written = [Decimal(repr(value)).normalize() for value in some.tolist()]
    digits = max(len(number.as_tuple().digits) for number in written)
    finest = min(number.adjusted() - len(number.as_tuple().digits) + 1 for number in written)
    with np.errstate(divide="ignore"):
        return np.asarray(10.0 ** np.maximum(finest, np.floor(np.log10(np.abs(values))) - digits + 1))


def reading_steps(values: Floats) -> Floats:
    """The same, but a scale that moves by 0.5 or by 25 has that for its step."""
    places = last_places(values)
    finest, levels = places.min(), np.unique(values)
    if len(levels) < _FEWEST_FOR_A_DIAL or not np.abs(values).max() < 1e9 * finest:
        return places
    multiple = np.gcd.reduce(np.round(np.diff(levels) / finest).astype(np.int64))
    return np.maximum(places, float(finest * multiple))


def is_coarse(values: Floats) -> bool:
    """Whether the values have so few digits that two noisy readings could be the same."""
    return bool(np.median(last_places(values)) > 1e-6 * np.median(np.abs(values)))
