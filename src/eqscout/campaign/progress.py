"""What a run reports while it works."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from eqscout.formula import Formula


@dataclass(frozen=True)
class Progress:
    points: int
    """Measurements or rows so far."""
    fraction: float
    """The share of the current search that is done."""
    candidates: int
    """Formulas scored so far, in all searches."""
    formula: Formula | None = None
    """The one now recommended."""
    error: float | None = None
    measurement: Mapping[str, float] | None = None
    """Set only in the one report made just after a measurement."""
    value: float | None = None
    """The result of that measurement, or NaN if it failed."""
    note: str | None = None
    """What was noted with it, such as the error of a command that failed; or what a fit has left out."""
    leader: Formula | None = None
    """The best that the search under way has found, before tidying. Only `auto` tells."""


Listener: TypeAlias = Callable[[Progress], None]
