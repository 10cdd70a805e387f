"""What a search is asked to explain."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.formula.algebra import Sum
from eqscout.search.columns import Columns
from eqscout.search.knowledge import Knowledge
from eqscout.search.rules import Rules
from eqscout.search.units.declared import Units

FITTED_ROWS = 20_000
"""A longer table is worked on through a sample, and only swept for what that lacks."""
TIDIED_ROWS = 2048
MOST_RARE = 512
_MOST_SORTED = 100_000


@dataclass(frozen=True)
class Focus:
    """What earlier searches have shown about the rows."""

    misfit: float = 1.0
    """The share of what the best formula leaves over that is not noise."""
    order: Ints | None = None
    """The rows, the most telling first."""
    rare: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """Rows that show what few others do, the most telling first. Every sample has some of them."""

    @property
    def is_noisy(self) -> bool:
        return self.misfit <= 0.5


@dataclass(frozen=True)
class Problem:
    names: tuple[str, ...]
    inputs: Floats
    """Finite, with shape (rows, variables)."""
    target: Floats
    """Finite, with shape (rows,)."""
    operators: tuple[str, ...] = ()
    """The operators that a formula may use."""
    error_bars: Floats | None = None
    """The standard deviation of each value of the target, if the user gave them."""
    whole: "Problem | None" = None
    """The table that these rows were taken from."""
    knowledge: Knowledge = field(default_factory=Knowledge)
    weights: Floats | None = None
    """Positive. Each multiplies its row's share of the loss."""
    starts: tuple[Sum, ...] = ()
    """The guesses and the template with their constants fitted, for an engine to start from."""
    units: Units | None = None
    focus: Focus = field(default_factory=Focus)
    fitted_rows: int = FITTED_ROWS
    """The size of the sample, if the table is longer."""

    def __getstate__(self) -> dict[str, object]:
        """Another process gets these rows alone, and the columns of the whole table."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return own | {"whole": None, "columns": self.columns}

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def is_long(self) -> bool:
        return self.rows > self.fitted_rows

    @property
    def table(self) -> dict[str, Floats]:
        return dict(zip(self.names, self.inputs.T, strict=True))

    @cached_property
    def columns(self) -> Columns:
        """The same for every part of one table, so that a program found on one part fits the others."""
        return (
            self.whole.columns
            if self.whole
            else Columns.of(self.names, self.inputs, self.knowledge.definitions(self.names))
        )

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.operators, self.knowledge, self.columns)

    @cached_property
    def emphasis(self) -> Floats | float:
        """What the weights multiply each residual by. Its mean square is 1."""
        if self.weights is None:
            return 1.0
        shares = np.maximum(self.weights / self.weights.max(), 1e-200)
        return np.asarray(np.sqrt(shares / shares.mean()))

    def take(self, rows: Ints) -> "Problem":
        bars, weights = (None if each is None else each[rows] for each in (self.error_bars, self.weights))
        is_by_column = self.is_long and len(rows) > self.fitted_rows and self.inputs.flags.f_contiguous
        inputs = self.inputs.T.take(rows, axis=1).T if is_by_column else self.inputs[rows]
        order, rare, target = self.focus.order, self.focus.rare, self.target[rows]
        if len(rare):
            places = np.full(self.rows, -1)
            places[rows] = np.arange(len(rows))
            rare = places[rare][places[rare] >= 0]
        focus = replace(
            self.focus, order=None if order is None else np.argsort(np.argsort(order)[rows]), rare=rare
        )
        return replace(
            self, inputs=inputs, target=target, error_bars=bars, weights=weights, whole=self, focus=focus
        )

    def focused(self, focus: Focus) -> "Problem":
        return replace(self, focus=focus, whole=self)

    def with_rare(self, rows: Sequence[int]) -> "Problem":
        return self.focused(replace(self.focus, rare=np.array(rows))) if rows else self

    def without(self, rows: Sequence[int]) -> "Problem":
        return self.take(np.delete(np.arange(self.rows), rows)) if len(rows) else self

    def sample(self, count: int) -> "Problem":
        return self if self.rows <= count else self.take(self.sampled_rows(count))

    def sampled_rows(self, count: int) -> Ints:
        """At most `count`: extremes and rare rows, then the most telling, or a spread of the target."""
        if self.rows <= count:
            return np.arange(self.rows)
        first = np.r_[self._extremes[: count // 2], self.focus.rare[: count // 3]]
        if self.focus.order is not None:
            return np.union1d(first, self.focus.order[: count - len(first)])
        order = self._order
        return np.union1d(first, order[np.linspace(0, len(order) - 1, count - len(first)).astype(np.int64)])

    @cached_property
    def _order(self) -> Ints:
        """By the target. Of very many rows, its extremes and enough others to show how it is spread."""
        ends = np.array([self.target.argmin(), self.target.argmax()])
        rows = spaced_rows(self.rows, _MOST_SORTED, ends)
        # The stable sort is several times slower, and differs only if there are ties.
        order = rows[np.argsort(self.target[rows])]
        return (
            order if np.diff(self.target[order]).all() else rows[np.argsort(self.target[rows], kind="stable")]
        )

    @cached_property
    def _extremes(self) -> Ints:
        lowest, highest = self.inputs.argmin(axis=0), self.inputs.argmax(axis=0)
        return np.ravel(np.column_stack([lowest, highest])[lowest != highest])


def spaced_rows(rows: int, count: int, also: Ints | None = None) -> Ints:
    """One from each of `count` stretches of a table, and those given `also`, in order.

    Each is drawn at random, since a fixed stride could fall in step with a grid.
    """
    if rows <= count:
        return np.arange(rows)
    edges, is_taken = np.arange(count + 1) * rows // count, np.zeros(rows, dtype=bool)
    is_taken[edges[:-1] + (np.random.default_rng(0).random(count) * np.diff(edges)).astype(np.int64)] = True
    if also is not None:
        is_taken[also] = True
    return np.flatnonzero(is_taken)
