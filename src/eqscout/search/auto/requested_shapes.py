"""Shapes for the operators that a search has only on request: kinks, erf, and the user's own."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Records
from eqscout.formula.definitions import definition_of
from eqscout.search.auto.shapes import Family, Shape, shape
from eqscout.search.editor import BUILT_IN_TEMPLATES

CALL_BITS = 3.0
_BELLS = ("erf", "erfc")
_RATES = (-5, -1.5, -0.5, 0.3, 0.7, 1.5, 3, 6, 12)
_SIZES = (-1, 0.03, 0.1, 0.25, 0.5, 1, 2.5)
_SHARES = tuple(np.linspace(-0.9, 0.9, 16).tolist())
_PURE_NUMBERS = (0.5, 1.2, 2.5)
_BEND, _LEVEL, _PAIR, _FACTOR = range(4)
_MOST_ARGUMENTS = 3

_Move = tuple[int, str, float, Sequence[float]]
"""A family, and a shape's text, bits and starts for p."""


class Moves(NamedTuple):
    """Shapes by the unit of their starts, where u is the part replaced and g a feature."""

    templates: Records
    bends: Family
    """1/max|u|."""
    levels: Family
    """max|u|."""
    pairs: Family
    """max|u|/max|g|."""
    factors: Family
    """1/max|g|."""


def smooth_functions(operators: frozenset[str], own: Sequence[str]) -> list[tuple[str, int]]:
    """The name or key of each, and its number of arguments."""
    bells = [(name, 1) for name in _BELLS if name in operators]
    return bells + [(key, len(definition_of(key).parameters)) for key in own]


@lru_cache(maxsize=16)
def requested_moves(operators: frozenset[str], own: tuple[str, ...]) -> Moves | None:
    table = BUILT_IN_TEMPLATES.extended(own)
    found: list[list[Shape]] = [[], [], [], []]
    for family, text, bits, starts in [*_kinks(operators), *_calls(operators, own)]:
        has_p, has_q = (letter in re.findall(r"\w+", text) for letter in "pq")
        firsts, seconds = starts if has_p else (0,), _PURE_NUMBERS if has_q else (0,)
        found[family].append(shape(text, has_p + has_q, bits, firsts, seconds, table=table))
    return Moves(table.programs, *(Family(*shapes) for shapes in found)) if any(found) else None


def _kinks(operators: frozenset[str]) -> Iterator[_Move]:
    for name in sorted(operators & {"max", "min"}):
        yield _LEVEL, f"k*{name}(u, p)", 5, _SHARES
        yield _PAIR, f"k*{name}(u, p*g)", 7, _SIZES
    if "abs" in operators:
        yield _LEVEL, "k*abs(u)", 3, ()
        yield _LEVEL, "k*abs(u - p)", 6, _SHARES
        yield _PAIR, "k*abs(u - p*g)", 8, _SIZES


def _calls(operators: frozenset[str], own: tuple[str, ...]) -> Iterator[_Move]:
    """An edit has room for two new constants, so an operator with many arguments enters only as a feature."""
    for key, count in smooth_functions(operators, own):
        name = key if key in _BELLS else definition_of(key).name
        forms: list[tuple[int, str, Sequence[str], Sequence[float]]] = [
            (_LEVEL, "k", ("u", "p", "q"), _SIZES)
        ]
        if count > 1:
            forms += [(_PAIR, "k", ("u", "p*g", "q"), _SIZES)]
        if count < _MOST_ARGUMENTS:
            forms += [(_BEND, "k", ("p*u", "q"), _RATES), (_FACTOR, "k*u", ("p*g", "q"), _RATES)]
        for family, front, arguments, starts in forms if count <= _MOST_ARGUMENTS else ():
            for order in permutations(arguments[:count]):
                text = f"{front}*{name}({', '.join(order)})"
                yield family, text, CALL_BITS + 3 * (family in (_PAIR, _FACTOR)), starts
