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
"""Constants are fitted on at most this many rows."""


@dataclass(frozen=True)
class Focus:
    """What earlier searches have shown about the rows."""

    misfit: float = 1.0
    """The share of what the best formula leaves over that is not noise."""
    order: Ints | None = None
    """The rows, the most telling first."""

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
    focus: Focus = Focus()

    def __getstate__(self) -> dict[str, object]:
        """Another process gets these rows alone, and the columns of the whole table."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return own | {"whole": None, "columns": self.columns}

    @property
    def rows(self) -> int:
        return len(self.target)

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
        inputs, target = self.inputs[rows], self.target[rows]
        order = self.focus.order
        focus = replace(self.focus, order=None if order is None else np.argsort(np.argsort(order)[rows]))
        return replace(
            self, inputs=inputs, target=target, error_bars=bars, weights=weights, whole=self, focus=focus
        )

    def without(self, rows: Sequence[int]) -> "Problem":
        return self.take(np.delete(np.arange(self.rows), rows)) if len(rows) else self

    def sample(self, count: int) -> "Problem":
        return self if self.rows <= count else self.take(self.sampled_rows(count))

    def sampled_rows(self, count: int) -> Ints:
        """At most `count`: each column's extremes, then the most telling, or a spread of the target."""
        if self.rows <= count:
            return np.arange(self.rows)
        ends = self._extremes[: count // 2]
        if self.focus.order is not None:
            return np.union1d(ends, self.focus.order[: count - len(ends)])
        order = self._order
        return np.union1d(ends, order[np.linspace(0, self.rows - 1, count - len(ends)).astype(np.int64)])

    @cached_property
    def _order(self) -> Ints:
        """The stable sort is several times slower, and differs only if there are ties."""
        order = np.argsort(self.target)
        return order if np.diff(self.target[order]).all() else np.argsort(self.target, kind="stable")

    @cached_property
    def _extremes(self) -> Ints:
        lowest, highest = self.inputs.argmin(axis=0), self.inputs.argmax(axis=0)
        return np.ravel(np.column_stack([lowest, highest])[lowest != highest])
