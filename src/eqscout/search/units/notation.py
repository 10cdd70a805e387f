"""Units as people write them.

Pint is asked about one name at a time. Its own parser does arithmetic, which `9**9**9` would never finish.
"""

import re
import reprlib
from collections import defaultdict
from collections.abc import Mapping
from difflib import get_close_matches
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, NamedTuple

from eqscout.errors import InputError

LONGEST_UNIT = 100
HIGHEST_POWER = 12

_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_POWER = re.compile(rf"\s*(?:\*\*|\^)\s*(?:({_NUMBER})|\(({_NUMBER}(?:/[1-9]\d*)?)\))|(-?\d+)", re.ASCII)
_NAME = re.compile(r"\{[^\W\d][\w ]*\}|[%‰]|(?:Δ?°|[^\W\d])(?:\w*(?:_\d+|[^\W\d]))?|1(?![\d.])")
_JOINT = re.compile(r"\s*(/|per\b)\s*|\s*[*·⋅.]\s*|\s+")
_SUPERSCRIPTS = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_PLAIN = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹\N{MINUS SIGN}", "-0123456789-") | {ord("℃"): "°C", ord("℉"): "°F"}
# Pint has a meaning for each of these, and it is not the usual one.
_MISLEADING = {"Nm": "Write N*m.", "pH": "For acidity, a pure number, write 1."}


class MissingPintError(InputError):
    pass


class Symbol(NamedTuple):
    """One name in a unit, such as km."""

    text: str
    dimension: tuple[tuple[str, float], ...] = ()
    size: float = 1.0
    """In Pint's root units."""
    zero: float = 0.0
    """What to add to a temperature on this scale to count it from absolute zero."""


def read_unit(text: str) -> dict[Symbol, float]:
    """The symbols of a unit, with their powers."""
    if len(text) > LONGEST_UNIT:
        raise InputError(f"A unit may have at most {LONGEST_UNIT} characters, not {len(text):,}.")
    plain = _SUPERSCRIPTS.sub(r"^\g<0>", text).translate(_PLAIN).strip()
    if plain.startswith("[") and plain.endswith("]"):
        plain = plain[1:-1].strip()
    if plain in ("", "-"):
        return {}
    powers, rest = _product("1" + plain if plain.startswith("/") else plain)
    if rest:
        raise _unreadable(rest)
    if max(map(abs, powers.values()), default=0) > HIGHEST_POWER:
        raise InputError(f"A power in a unit may be at most {HIGHEST_POWER}.")
    return {_symbol(name): float(power) for name, power in powers.items() if power and name != "1"}


def write_unit(powers: Mapping[str, float]) -> str:
    """Text that Pint reads too, such as `m**3/(kg*s**2)`."""

    def side(sign: int) -> list[str]:
        sizes = {symbol: f"{sign * power:.10g}" for symbol, power in powers.items() if sign * power > 0}
        return [symbol if size == "1" else f"{symbol}**{size}" for symbol, size in sizes.items()]

    above, below = "*".join(side(1)), side(-1)
    if not below:
        return above
    return f"{above or 1}/{below[0]}" if len(below) == 1 else f"{above or 1}/({'*'.join(below)})"


def _product(text: str) -> tuple[dict[str, Fraction], str]:
    """The names up to a closing bracket or the end, and the text that is left."""
    powers: dict[str, Fraction] = defaultdict(Fraction)
    sign = 1
    while True:
        factor, text = _factor(text)
        for name, power in factor.items():
            powers[name] += sign * power
        if text.lstrip().startswith(")") or not (joint := _JOINT.match(text)):
            return powers, text.lstrip()
        if sign < 0 and not joint[1]:
            raise InputError("A product after a / is ambiguous. Use brackets, as in J/(mol*K) or (m/s)*kg.")
        sign, text = -1 if joint[1] else 1, text[joint.end() :]


def _factor(text: str) -> tuple[dict[str, Fraction], str]:
    if text.startswith("("):
        powers, text = _product(text[1:].lstrip())
        if not text.startswith(")"):
            raise _unreadable(text)
        text = text[1:]
    elif name := _NAME.match(text):
        powers, text = {name[0]: Fraction(1)}, text[name.end() :]
    else:
        raise _unreadable(text)
    if raised := _POWER.match(text):
        above, _, below = (raised[1] or raised[2] or raised[3]).partition("/")
        times = Fraction(above) / int(below or 1)
        return {name: power * times for name, power in powers.items()}, text[raised.end() :]
    return powers, text


def _unreadable(rest: str) -> InputError:
    fault = f"It cannot be read from {reprlib.repr(rest)} on" if rest else "It ends too soon"
    return InputError(f"{fault}. Write names and powers, such as kg*m/s**2, with no other numbers.")


@lru_cache(maxsize=1024)
def _symbol(name: str) -> Symbol:
    if name.startswith("{"):
        return Symbol(name, ((name, 1.0),))
    if name in _MISLEADING:
        raise InputError(f"{name} would be misread. {_MISLEADING[name]}")
    registry = _registry()
    from pint import PintError

    try:
        unit = registry.Unit(registry.get_name({"°": "degree"}.get(name, name)))
        size, root = registry.get_root_units(unit)
        zero = registry.Quantity(0.0, unit).to(root).magnitude / size
    except (PintError, KeyError):
        known = {each.lower(): each for each in sorted(registry)}
        nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.7)
        hint = f"Did you mean {known[nearest[0]]!r}? " if nearest else ""
        raise InputError(
            f"{name!r} is unknown. {hint}A unit of your own goes in braces: {{{name}}}."
        ) from None
    dimension = tuple(sorted((base, float(power)) for base, power in unit.dimensionality.items()))
    if zero and dimension != (("[temperature]", 1.0),):
        return Symbol(name)  # a level, such as dB, is a pure number
    return Symbol(name, dimension, float(size), round(zero, 9))


@cache
def _registry() -> Any:
    try:
        import pint
    except ImportError:
        raise MissingPintError(
            "Units need the package Pint, which eqscout's extra `units` installs. Or run: pip install pint"
        ) from None
    return pint.UnitRegistry()
