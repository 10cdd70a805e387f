"""What a search is asked to explain."""

from dataclasses import dataclass, replace

import numpy as np

from eqscout.arrays import Floats, Ints


@dataclass(frozen=True)
class Problem:
    names: tuple[str, ...]
    inputs: Floats
    """Finite, with shape (rows, variables)."""
    target: Floats
    """Finite, with shape (rows,)."""
    operators: tuple[str, ...]
    """The operators that a formula may use."""

    @property
    def rows(self) -> int:
        return len(self.target)

    def take(self, rows: Ints) -> "Problem":
        return replace(self, inputs=self.inputs[rows], target=self.target[rows])

    def sample(self, count: int) -> "Problem":
        """At most `count` rows: the extremes of each column, and others evenly over the target's order."""
        if self.rows <= count:
            return self
        order = np.argsort(self.target, kind="stable")
        lowest, highest = self.inputs.argmin(axis=0), self.inputs.argmax(axis=0)
        ends = np.column_stack([lowest, highest])[lowest != highest].ravel()[: count // 2]
        return self.take(
            np.union1d(ends, order[np.linspace(0, self.rows - 1, count - len(ends)).astype(np.int64)])
        )
