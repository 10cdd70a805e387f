"""What a campaign or a fit has found."""

import math
from collections.abc import Hashable
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

import pandas as pd

from eqscout.design.appraisal import Appraisal
from eqscout.design.verdict import Verdict
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.prediction import Table
from eqscout.search.estimate import Constant, Estimate
from eqscout.search.outcome import Entry
from eqscout.search.scatter import Noise

Status: TypeAlias = Literal["confirmed", "unconfirmed", "interrupted"]

_SHOWN = 5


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
    """Its root-mean-square error on the points that are not suspect."""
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
    estimate: Estimate | None = None
    """The formula with its uncertainty."""
    settled: bool = False
    """Whether the form is, as opposed to the predictions."""
    rivals: tuple[Formula, ...] = ()
    """Formulas of other forms that fit about as well, the likeliest first."""
    suspects: tuple[Hashable, ...] = ()
    """The labels of the rows of `points` that look like outliers. No fit and no error includes them."""
    points_to_separate: int | None = None
    """About how many more measurements would tell a confirmed formula from a rival, if 20 or fewer would."""

    @classmethod
    def of(
        cls,
        appraisal: Appraisal,
        verdict: Verdict,
        target: str,
        points: pd.DataFrame,
        history: tuple[Round, ...],
        candidates: int,
    ) -> "Result":
        outcome = appraisal.outcome
        measured = points.index[points[target].notna()]
        return cls(
            outcome.best.formula,
            outcome.best.error,
            "confirmed" if verdict.confirmed else "unconfirmed",
            verdict.reason,
            target,
            points,
            outcome.front,
            history,
            candidates,
            appraisal.estimate,
            appraisal.settled,
            tuple(entry.formula for entry in appraisal.rivals),
            tuple(measured[list(outcome.suspects)].tolist()),
            verdict.points_to_separate,
        )

    @property
    def constants(self) -> tuple[Constant, ...]:
        """The formula's fitted constants in the order written, each with its standard error."""
        return self.estimate.constants if self.estimate else ()

    @property
    def noise(self) -> Noise | None:
        return self.estimate.noise if self.estimate else None

    def predict(self, table: Table, level: float = 0.95) -> pd.DataFrame:
        """The formula's value for each row, with intervals and a flag. See `Estimate.predict`."""
        if self.estimate is None:
            raise InputError(f"There is no formula to predict with. {self.reason}")
        return self.estimate.predict(table, level)

    def notes(self) -> list[tuple[str, str]]:
        """How sure the formula is, as labelled lines of text."""
        if self.noise is None:
            return []
        lines = []
        if self.noise.kind != "none":
            lines += [("Constants", str(constant)) for constant in self.constants]
            lines.append(("Noise", str(self.noise)))
        lines.append(("Form", "settled" if self.settled else "not settled"))
        lines += [("As good", str(rival)) for rival in self.rivals[:_SHOWN]]
        for label in self.suspects[:_SHOWN]:
            row = self.points.loc[[label]].iloc[0]
            cells = ", ".join(f"{name} = {value:.6g}" for name, value in row.items())
            lines.append(("Suspect", f"{self.points.index.name or 'row'} {label} ({cells})"))
        if len(self.suspects) > _SHOWN:
            lines.append(("Suspect", f"and {len(self.suspects) - _SHOWN:,} more"))
        return lines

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
            "constants": [
                {name: _finite(number) for name, number in asdict(constant).items()}
                for constant in self.constants
            ],
            "noise": self.noise and asdict(self.noise),
            "settled": self.settled,
            "rivals": [str(rival) for rival in self.rivals],
            "points_to_separate": self.points_to_separate,
            "suspects": [label if isinstance(label, int) else str(label) for label in self.suspects],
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
        notes = [f"{label.lower()}: {text}" for label, text in self.notes()]
        return "\n".join([heading, f"{self.status}: {self.reason}", *notes, ", ".join(facts)])


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None
