"""What the user already knows about the law. Importing it does not import numba."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from eqscout.errors import InputError, UnknownNameError
from eqscout.formula.operators import FUNCTIONS
from eqscout.search.engine_settings import check_setting
from eqscout.search.units.declared import checked_units


@dataclass(frozen=True, kw_only=True, repr=False)
class Knowledge:
    """What is known about the law before the search. Every formula in a result agrees with it.

    Each field is checked, and kept as text, numbers and tuples, so that the whole can be hashed and stored.
    """

    max_size: int | None = None
    """The most variables, constants and operators in a formula, as `Formula.size` counts them."""
    max_nesting: int | None = None
    """The most functions that may lie one inside another. With 1, `exp(sin(x))` is out."""
    never_inside: Mapping[str, Iterable[str]] | Iterable[tuple[str, Iterable[str]]] = ()
    """For a function, those that may not appear in its arguments: `{"exp": ["exp", "log"]}`."""
    units: Mapping[str, Any] | Iterable[tuple[str, Any]] = ()
    """The unit of each variable and of the target, by name: `{"v": "km/h"}`. One left out may have any."""

    def __post_init__(self) -> None:
        for limit, lowest in ("max_size", 3), ("max_nesting", 0):
            if getattr(self, limit) is not None:
                check_setting(self, limit, lowest)
                self._set(limit, int(getattr(self, limit)))
        self._set("never_inside", _checked_pairs(self.never_inside, FUNCTIONS))
        self._set("units", checked_units(self.units))

    @classmethod
    def checked(cls, given: object) -> "Knowledge":
        if not isinstance(given, cls | None):
            raise InputError(f"knowledge must be an eqscout.Knowledge, not {reprlib.repr(given)}.")
        return given or cls()

    def to_dict(self) -> dict[str, Any]:
        """The fields that were set, as plain values for JSON."""
        values = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        return {name: _listed(value) for name, (value, default) in values.items() if value != default}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any] | None) -> "Knowledge":
        if not isinstance(values, Mapping | None):
            raise InputError(f"The stored knowledge must be a mapping, not {reprlib.repr(values)}.")
        known = [field.name for field in fields(cls)]
        for name in values or {}:
            if name not in known:
                raise UnknownNameError.among("kind of knowledge", name, known)
        return cls(**values or {})

    def __repr__(self) -> str:
        return f"Knowledge({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


def _listed(value: object) -> object:
    return list(map(_listed, value)) if isinstance(value, tuple) else value


def _checked_pairs(given: Any, functions: tuple[str, ...]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    try:
        pairs = {
            outer: [inner] if isinstance(inner, str) else [*inner] for outer, inner in dict(given).items()
        }
    except (TypeError, ValueError):
        raise InputError(
            "never_inside must map a function to a list of functions, such as {'exp': ['exp', 'log']}, "
            f"not {reprlib.repr(given)}."
        ) from None
    for outer, inner in pairs.items():
        for name in outer, *inner:
            if name not in functions:
                raise UnknownNameError.among("function", name, functions)
    return tuple(sorted((outer, tuple(sorted(set(inner)))) for outer, inner in pairs.items() if inner))
