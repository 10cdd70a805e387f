"""The units of a table's columns, as matrices."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, islice
from typing import Any

import numpy as np

from eqscout.arrays import Floats
from eqscout.errors import InputError, UnknownNameError
from eqscout.search.units.notation import MissingPintError, Symbol, read_unit

TINY = 1e-9
"""A power below this is rounding error."""
_MOST_SIMPLIFICATIONS = 100


@dataclass(frozen=True, eq=False)
class Units:
    """Arrays have a row for each variable, and a last one for the target."""

    names: tuple[str, ...]
    target: str
    symbols: tuple[Symbol, ...]
    powers: Floats
    """Of each symbol."""
    unknown: tuple[int, ...] = ()
    """The rows for which no unit was given. They may have any."""

    @classmethod
    def of(cls, given: Any, names: Sequence[str], target: str) -> "Units | None":
        """`given` is `Knowledge.units`."""
        if not (texts := dict(given)):
            return None
        columns = [*names, target]
        for name in texts:
            if name not in columns:
                raise UnknownNameError.among("name in the units", name, columns)
        units = [_read(name, texts[name]) if name in texts else {} for name in columns]
        symbols = tuple(dict.fromkeys(symbol for unit in [units[-1], *units] for symbol in unit))
        powers = np.array([[unit.get(symbol, 0.0) for symbol in symbols] for unit in units])
        unknown = tuple(row for row, name in enumerate(columns) if name not in texts)
        return cls(tuple(names), target, symbols, powers, unknown)

    @cached_property
    def symbol_dimensions(self) -> Floats:
        """With shape (symbols, base dimensions)."""
        dimensions = [dict(symbol.dimension) for symbol in self.symbols]
        bases = sorted({base for dimension in dimensions for base in dimension})
        powers = [[dimension.get(base, 0.0) for base in bases] for dimension in dimensions]
        return np.array(powers).reshape(len(dimensions), len(bases))

    @cached_property
    def dimensions(self) -> Floats:
        return self.powers @ self.symbol_dimensions

    @cached_property
    def zeros(self) -> Floats:
        """What to add to each column to count it from absolute zero. In degC/min, degC is a difference."""
        alone = (np.count_nonzero(self.powers, axis=1) == 1)[:, None] & (self.powers == 1)
        return np.asarray(alone @ np.array([symbol.zero for symbol in self.symbols]))

    @cached_property
    def factors(self) -> Floats:
        """What to multiply each column by, so that no equation between columns needs a conversion.

        The earliest columns that are independent set the system of units, so that most factors are 1.
        """
        sizes = np.prod(np.array([symbol.size for symbol in self.symbols]) ** self.powers, axis=1)
        setters: list[int] = []
        for row in range(len(sizes)):
            if np.linalg.matrix_rank(self.dimensions[[*setters, row]], tol=TINY) > len(setters):
                setters.append(row)
        shares = (self.dimensions @ np.linalg.pinv(self.dimensions[setters])).round(12)
        factors = sizes / np.prod(sizes[setters] ** shares, axis=1)
        return np.where(np.abs(factors - 1) < 1e-13, 1.0, factors)

    def simplest(self, powers: Floats) -> Floats:
        """The same unit in the fewest of its symbols: J*s**2/(kg*m) is m."""
        used = np.flatnonzero(powers).tolist()
        meanings = np.column_stack([self.symbol_dimensions, np.log([each.size for each in self.symbols])])
        wanted, choices = powers @ meanings, (combinations(used, count) for count in range(len(used)))
        for kept in map(list, islice(chain.from_iterable(choices), _MOST_SIMPLIFICATIONS)):
            simpler = np.zeros_like(powers)
            simpler[kept] = np.linalg.lstsq(meanings[kept].T, wanted)[0].round(9)
            is_same = np.abs(simpler @ meanings - wanted).max() < 100 * TINY
            if is_same and np.count_nonzero(simpler % 1) <= np.count_nonzero(powers % 1):
                return simpler
        return powers


def checked_units(given: Any) -> tuple[tuple[str, str], ...]:
    """Names and their units as sorted pairs of text. Pint is not needed for this."""
    try:
        pairs = dict(given)
    except (TypeError, ValueError):
        raise InputError(
            f"units must map names to units, such as {{'v': 'm/s'}}, not {reprlib.repr(given)}."
        ) from None
    return tuple(sorted((str(name), _text(name, unit)) for name, unit in pairs.items()))


def _text(name: object, unit: object) -> str:
    if isinstance(unit, str) or (isinstance(unit, int) and unit == 1):
        return str(unit).strip()
    if type(unit).__name__ == "Unit" and type(unit).__module__.startswith("pint"):
        return f"{unit:~C}"
    raise InputError(f"The unit of {name!r} must be text, such as 'm/s', not {reprlib.repr(unit)}.")


def _read(name: str, text: str) -> dict[Symbol, float]:
    try:
        unit = read_unit(text)
    except MissingPintError:
        raise
    except InputError as error:
        raise InputError(f"The unit of {name!r}, {reprlib.repr(text)}, cannot be used. {error}") from None
    if sum(abs(power * np.log10(abs(symbol.size))) for symbol, power in unit.items()) > 100 or any(
        symbol.size < 0 for symbol in unit
    ):
        raise InputError(f"The unit of {name!r}, {text!r}, is negative, or too large or small to work with.")
    return unit
