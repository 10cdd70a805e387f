"""What a search is asked to explain."""

from dataclasses import dataclass, replace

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
