"""What a campaign or a fit has found."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import pandas as pd

from eqscout.formula import Formula
from eqscout.search.outcome import Entry

Status: TypeAlias = Literal["confirmed", "unconfirmed", "interrupted"]


@dataclass(frozen=True)
class Round:
    """The formula that was recommended with `n_points` measurements in hand, failed ones included."""

    n_points: int
    formula: Formula
    error: float


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    formula: Formula | None
    """The one recommended formula. None only if there was nothing to search, or no time to."""
    error: float | None
    """Its root-mean-square error on the points."""
    status: Status
    reason: str
    """The status in plain words."""
    target: str
    points: pd.DataFrame
    """The variables and the target, one row for each measurement. The target is NaN where one failed."""
    front: tuple[Entry, ...] = ()
    """The trade-off between size and error, by rising size."""
    history: tuple[Round, ...] = ()
    candidates: int = 0
    """How many formulas were scored."""

    @property
    def failed(self) -> int:
        """How many measurements gave no value."""
        return int(self.points[self.target].isna().sum())

    def to_dict(self) -> dict[str, Any]:
        """Plain values for strict JSON: None stands for a number that is missing or not finite."""
        variables = [name for name in self.points.columns if name != self.target]
        rows = zip(self.points[variables].to_numpy().tolist(), self.points[self.target].tolist(), strict=True)
        return {
            "formula": None if self.formula is None else str(self.formula),
            "status": self.status,
            "reason": self.reason,
            "target": self.target,
            "variables": variables,
            "size": None if self.formula is None else self.formula.size,
            "error": _finite(self.error),
            "points": len(self.points),
            "failed": self.failed,
            "candidates": int(self.candidates),
            "front": [
                {"formula": str(entry.formula), "size": int(entry.size), "error": _finite(entry.error)}
                for entry in self.front
            ],
            "history": [
                {"n_points": past.n_points, "formula": str(past.formula), "error": _finite(past.error)}
                for past in self.history
            ],
            "measurements": [
                {"point": dict(zip(variables, point, strict=True)), "value": _finite(value)}
                for point, value in rows
            ],
        }

    def __repr__(self) -> str:
        facts = [f"points: {len(self.points):,}" + (f" ({self.failed:,} failed)" if self.failed else "")]
        if self.error is not None:
            facts += [f"RMS error: {self.error:.3g}", f"formulas scored: {self.candidates:,}"]
        heading = "No formula" if self.formula is None else f"{self.target} = {self.formula}"
        return f"{heading}\n{self.status}: {self.reason}\n{', '.join(facts)}"


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None
