"""What a user wants from the target: its highest value, its lowest, or a given one."""

import math
import reprlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from eqscout.design.values import real_number
from eqscout.errors import InputError

_WORDS: dict[str, Literal["max", "min"]] = {
    **dict.fromkeys(("max", "maximum", "maximise", "maximize"), "max"),
    **dict.fromkeys(("min", "minimum", "minimise", "minimize"), "min"),
}


@dataclass(frozen=True)
class Goal:
    aim: Literal["max", "min"] | float

    @classmethod
    def read(cls, given: Any) -> "Goal":
        """From "max", "min", a number, or a number's text."""
        if isinstance(given, Goal):
            return given
        value = None if isinstance(given, str) else real_number(given)
        if isinstance(given, str):
            if word := _WORDS.get(given.strip().lower()):
                return cls(word)
            with suppress(ValueError):
                value = float(given.replace("\N{MINUS SIGN}", "-"))
        if value is None or not math.isfinite(value):
            raise InputError(
                f"The goal must be 'max', 'min' or a number to reach, such as 2.5, not {reprlib.repr(given)}."
            )
        return cls(value)

    def to_text(self) -> str:
        return str(self.aim)

    def describe(self, target: str) -> str:
        if isinstance(self.aim, str):
            return f"{self.aim}imise {target}"
        return f"bring {target} to {self.aim:.15g}"

    def shortfall(self, values: Any) -> Any:
        """A cost of each value: the lower, the better the goal is met."""
        if isinstance(self.aim, str):
            return -values if self.aim == "max" else values
        return abs(values - self.aim)
