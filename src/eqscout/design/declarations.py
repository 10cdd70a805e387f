"""Reading the variables that a user declares in Python."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from eqscout.design.regions.rules import MAX_ROWS
from eqscout.design.values import real_number
from eqscout.design.variables import Listed, Range, Recorded, Variable, takes
from eqscout.errors import InputError, UnknownNameError

Declarations: TypeAlias = Mapping[str, Any] | Iterable[tuple[str, Any]]

MOST_VARIABLES = 1000

_WORDS = ("linear", "log", "int", "step")
_FORMS = (
    "(low, high), (low, high, 'log'), (low, high, 'int'), (low, high, 'step', size), "
    "a set of values such as {1, 2, 5}, or 'recorded'"
)


def named_pairs(declarations: Any) -> list[tuple[str, Any]]:
    try:
        items = declarations.items() if isinstance(declarations, Mapping) else declarations
        pairs = [(name, declared) for name, declared in islice(items, MOST_VARIABLES + 1)]
    except (TypeError, ValueError):
        raise InputError(
            f"The variables must map names to ranges, such as {{'m': (1, 5)}}, not {declarations!r}."
        ) from None
    if len(pairs) > MOST_VARIABLES:
        raise InputError(f"There are more variables than the limit of {MOST_VARIABLES:,}.")
    for index, (name, _) in enumerate(pairs):
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"A variable's name must be text that is not empty, not {name!r}.")
        if any(name == earlier for earlier, _ in pairs[:index]):
            raise InputError(f"The variable name {name!r} is repeated.")
    return pairs


def is_word(declared: object, word: str) -> bool:
    return isinstance(declared, str) and declared == word


def read_variable(name: str, declared: Any) -> Variable:
    if is_word(declared, "recorded"):
        return Recorded(name)
    if is_word(declared, "pool"):
        raise InputError(f"{name!r} is to take its values from a pool of candidates, but none is given.")
    if isinstance(declared, Set | range):
        return listed(name, declared)
    is_sequence = isinstance(declared, tuple | list) or np.ndim(declared) == 1
    parts = list(declared) if is_sequence else []
    ends = [end for end in map(real_number, parts[:2]) if end is not None]
    words, step = parts[2:], None
    at = next((i for i, word in enumerate(words[:-1]) if is_word(word, "step")), None)
    if at is not None and (step := real_number(words[at + 1])) is not None:
        del words[at : at + 2]
    if len(ends) != 2 or not all(isinstance(word, str) and word != "step" for word in words):
        raise InputError(f"The range of {name!r} must be {_FORMS}, not {reprlib.repr(declared)}.")
    for word in words:
        if word not in _WORDS:
            raise UnknownNameError.among(f"scale of {name!r}:", word, _WORDS)
    if "log" in words and "linear" in words:
        raise InputError(f"The scale of {name!r} cannot be both log and linear.")
    variable = Range(name, ends[0], ends[1], "log" in words, 1.0 if step is None and "int" in words else step)
    if "int" in words and not variable.is_whole:
        raise InputError(f"{name!r} takes whole numbers, so its low end and its step must be whole.")
    return variable


def listed(name: str, values: Set[Any] | range) -> Listed:
    if (
        not 0 < (count := sum(1 for _ in islice(values, MAX_ROWS + 1))) <= MAX_ROWS
    ):  # A range may have no len().
        raise InputError(
            f"{name!r} lists {'too many' if count else 0} values, and must list from 1 to {MAX_ROWS:,}."
        )
    return Listed(name, tuple(sorted({finite(value, f"A listed value of {name!r}") for value in values})))


def finite(value: object, subject: str) -> float:
    number = real_number(value)
    if number is None or not math.isfinite(number):
        raise InputError(f"{subject} must be a finite number, not {reprlib.repr(value)}.")
    return number


def widened(old: Variable, declared: Any) -> Variable:
    """The variable as newly declared. Two bare ends keep its scale and its step."""
    new = read_variable(old.name, declared)
    if isinstance(old, Recorded) or isinstance(new, Recorded):
        raise InputError(f"{old.name!r} cannot be widened: a recorded variable has no range.")
    if isinstance(old, Range) and isinstance(new, Range) and len(declared) == 2:
        new = replace(old, low=new.low, high=new.high)
    if old.count <= MAX_ROWS:
        lost = old.levels[~takes(new, old.levels)].tolist()
    else:
        lost = [end for end in (old.low, old.high) if not new.low <= end <= new.high]
    if lost:
        raise InputError(
            f"{old.name!r} can only be widened. It is {old}, and {new} would leave out {lost[0]:.15g}."
        )
    return new
