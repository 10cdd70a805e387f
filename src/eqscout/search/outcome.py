"""What a search returns."""

from collections.abc import Iterable
from dataclasses import dataclass

from eqscout.formula import Formula
from eqscout.search.engine import State
from eqscout.search.patches import Patch
from eqscout.search.pool import Pool
from eqscout.search.problem import Problem


@dataclass(frozen=True)
class Entry:
    """A tidied formula and how well it does."""

    formula: Formula
    size: int
    error: float
    """The root-mean-square error on the rows that are not suspect."""
    bits: float
    """The description length of the formula and the rows together. The lowest is recommended."""
    exact: bool
    """It matches every row to rounding error, with rows to spare after its constants are paid for."""
    distinct: bool = True
    """No choice of its constants would make it the recommended formula."""
    units: tuple[str, ...] = ()
    """If units were given, that of each fitted constant. It is empty for a pure number."""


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
    suspects: tuple[int, ...] = ()
    """The rows that look like outliers. No fit and no error includes them."""
    rare: tuple[int, ...] = ()
    """The rows that show what few others do. Every sample has to include them."""
    patch: Patch | None = None
    """Where they are, if that is one box."""

    def trusted(self, problem: Problem) -> Problem:
        """The table that was searched, without the suspects."""
        return problem.with_rare(self.rare).without(self.suspects)


def pareto_front(best: Entry, others: Iterable[Entry]) -> tuple[Entry, ...]:
    """By rising size and falling error. `best` is on it, and nothing follows it if it is exact."""
    front: list[Entry] = []
    for entry in sorted([best, *others], key=lambda entry: (entry.size, entry.error)):
        smaller = entry.size < best.size and entry.error > best.error
        closer = entry.size > best.size and entry.error < best.error and not best.exact
        if entry is best or ((smaller or closer) and (not front or entry.error < front[-1].error)):
            front.append(entry)
    return tuple(front)
