"""What the user already knows about the law. Importing it does not import numba."""

import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any, Literal, TypeAlias, get_args

from eqscout.errors import InputError, UnknownNameError
from eqscout.formula.definitions import definition_of, operator_key, read, template_key
from eqscout.formula.operators import FUNCTIONS
from eqscout.formula.tracing import traced
from eqscout.search.engine_settings import check_setting
from eqscout.search.units.declared import checked_units

Loss: TypeAlias = Literal["squared", "absolute", "relative"]
Function: TypeAlias = Callable[..., Any]

MOST_OWN_OPERATORS = 8
MOST_GUESSES = 50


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
    own_operators: Iterable[str | Function] | Mapping[str, Function] = ()
    """Each is text like `"hill(x, K) = x/(K + x)"`, or a Python function. A mapping gives functions names."""
    guesses: Iterable[str] = ()
    """Formulas to start from. Their numbers, and their names that are not variables, are fitted."""
    template: str | None = None
    """The shape of the law, like `"A*exp(-E/T)*f(c)"`. Named constants are fitted, and f is searched for."""
    loss: Loss | None = None
    """What the fit makes small. By default, squared errors in units of the noise, which is learned."""
    units: Mapping[str, Any] | Iterable[tuple[str, Any]] = ()
    """The unit of each variable and of the target, by name: `{"v": "km/h"}`. One left out may have any."""

    def __post_init__(self) -> None:
        for limit, lowest in ("max_size", 3), ("max_nesting", 0):
            if getattr(self, limit) is not None:
                check_setting(self, limit, lowest)
                self._set(limit, int(getattr(self, limit)))
        self._set("own_operators", _operator_texts(self.own_operators))
        own = tuple(definition_of(key).name for key in self.operator_keys)
        for name in own:
            if own.count(name) > 1:
                raise InputError(f"Two of your operators are called {name}.")
        self._set("never_inside", _checked_pairs(self.never_inside, (*FUNCTIONS, *own)))
        self._set("guesses", _items("guesses", self.guesses, MOST_GUESSES))
        for guess in self.guesses:
            read(guess, self.operator_keys)
        if self.template is not None:
            read(self.template, self.operator_keys, unknown=True)
        if self.loss is not None and str(self.loss) not in get_args(Loss):
            raise UnknownNameError.among("loss", self.loss, get_args(Loss))
        self._set("units", checked_units(self.units))

    @property
    def operator_keys(self) -> tuple[str, ...]:
        keys: list[str] = []
        for text in self.own_operators:
            keys.append(definition_of(operator_key(str(text), keys)).key)
        return tuple(keys)

    def definitions(self, variables: Iterable[str]) -> tuple[str, ...]:
        """The keys of the own operators, and then that of the template."""
        keys = self.operator_keys
        return (*keys, template_key(self.template, variables, keys)) if self.template else keys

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


def _items(field: str, given: Any, most: int) -> tuple[Any, ...]:
    """One alone is a list of one."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    items = tuple(islice(given, most + 1)) if is_list else (given,)
    if len(items) > most:
        raise InputError(f"{field} may hold {most} at most.")
    return () if given is None else items


def _operator_texts(given: Any) -> tuple[str, ...]:
    texts = []
    for item in _items("own_operators", given, MOST_OWN_OPERATORS):
        function = given[item] if isinstance(given, Mapping) else item
        name = item if isinstance(given, Mapping) else getattr(function, "__name__", "")
        if isinstance(function, str) and not isinstance(given, Mapping):
            texts.append(function.strip())
        elif not callable(function):
            raise InputError(
                "own_operators takes a list of functions and texts like 'hill(x, K) = x/(K + x)', "
                f"or maps names to functions. It cannot use {reprlib.repr(function)}."
            )
        elif not str(name).isidentifier():
            raise InputError(
                "An operator needs a plain name. Give it one, as in own_operators={'soft': ...}."
            )
        else:
            texts.append(traced(name, function))
    return tuple(texts)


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
