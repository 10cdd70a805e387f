"""Numbers and names as the page and the plots write them."""

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 6) -> str:
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else typographic("-∞" if value < 0 else "∞")
    rounded = float(f"{value:.{digits}g}") + 0.0
    if rounded == 0 or 1e-3 <= abs(rounded) < 10 ** min(max(digits, 5), 15):
        return typographic(repr(rounded).removesuffix(".0"))
    text = typographic(np.format_float_scientific(rounded, trim="-"))
    return re.sub("^(\N{MINUS SIGN}?)1\N{MULTIPLICATION SIGN}", r"\1", text)


def typographic(numbers: str) -> str:
    """Text of ours, with real minus signs and with powers of ten for `e-7`."""
    powers = re.sub(
        r"(?<=[\d)])e([-+]?\d+)",
        lambda found: "\N{MULTIPLICATION SIGN}10" + str(int(found[1])).translate(_RAISED),
        numbers,
    )
    return re.sub(r"-(?=[\d∞])", "\N{MINUS SIGN}", powers)


def settings(point: Mapping[str, float], names: Iterable[str]) -> str:
    return ", ".join(f"{name}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{number(point[name], 4)}" for name in names)


def printable(name: str) -> str:
    """SVG cannot hold a control character, and a label has room for one line."""
    return "".join(letter if letter.isprintable() else " " for letter in name)
