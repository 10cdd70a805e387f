"""What a search returns."""

from dataclasses import dataclass

from eqscout.formula import Formula
from eqscout.search.engine import State
from eqscout.search.pool import Pool


@dataclass(frozen=True)
class Entry:
    """A tidied formula and how well it does."""

    formula: Formula
    size: int
    error: float
    """The root-mean-square error on the rows."""
    bits: float
    """The description length of the formula and the rows together. The lowest is recommended."""
    exact: bool
    """It matches every row to rounding error, with rows to spare after its constants are paid for."""


@dataclass(frozen=True)
class Outcome:
    best: Entry
    front: tuple[Entry, ...]
    """By rising size and falling error. It includes `best`."""
    ranking: tuple[Entry, ...]
    """Every tidied formula, by rising description length. The first is `best`."""
    pool: Pool
    state: State | None
    candidates: int
    interrupted: bool
