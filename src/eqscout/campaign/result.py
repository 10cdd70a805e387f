"""What a campaign or a fit has found."""

import math
import os
from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from eqscout.arrays import Floats, Ints
from eqscout.campaign.naming import Naming
from eqscout.campaign.recipe import Recipe
from eqscout.design.appraisal import Appraisal
from eqscout.design.verdict import Verdict
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.prediction import Table
from eqscout.search.checkpoint import Checkpoint
from eqscout.search.estimate import Constant, Estimate
from eqscout.search.knowledge import Knowledge
from eqscout.search.outcome import Entry
from eqscout.search.problem import Problem, spaced_rows
from eqscout.search.scatter import Noise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Status: TypeAlias = Literal["confirmed", "unconfirmed", "interrupted"]

_SHOWN = 5
_LISTED_ROWS, _LISTED_NUMBERS = 10_000, 250_000
"""The JSON of a table with more than both lists rows from all over it."""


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
    """About how many more measurements would tell a confirmed formula from a rival, if 30 or fewer would."""
    error_bars: Floats | None = None
    """One for each row of `points`, if they were given. NaN where a measurement failed."""
    left_out: tuple[str, ...] = ()
    """The columns, rows and guesses that were not used, in sentences."""
    unsaved_points: int = 0
    """How many rows `points` lacks, if the result was loaded and its table was too long to save whole."""
    recipe: Recipe | None = None
    checkpoint: Checkpoint | None = None
    """What `fit(resume=)` goes on from."""
    front_estimates: tuple[Estimate, ...] = ()
    """A loaded result has them ready. Any other works them out from `fitted_on`: see `estimate_of`."""
    weights: Floats | None = None
    """One for each row of `points`, if they were given."""
    unused_points: int = 0
    """How many rows of a long table the time limit left no time for. No fit and no error includes them."""
    fitted_on: Problem | None = field(default=None, metadata={"stored": False})

    @classmethod
    def of(
        cls,
        appraisal: Appraisal,
        verdict: Verdict,
        target: str,
        points: pd.DataFrame,
        history: tuple[Round, ...],
        candidates: int,
        used: Ints | None = None,
    ) -> "Result":
        """`used` are the places in `points` of the rows that were searched: by default, all with a value."""
        outcome, trusted, has_value = appraisal.outcome, appraisal.problem, points[target].notna().to_numpy()
        used, bars = np.flatnonzero(has_value) if used is None else used, None
        if trusted.error_bars is not None:
            bars = np.full(len(points), np.nan)
            bars[used] = (trusted.whole if outcome.suspects and trusted.whole else trusted).error_bars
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
            tuple(points.index[used[list(outcome.suspects)]].tolist()),
            verdict.points_to_separate,
            bars,
            checkpoint=Checkpoint.of(outcome, trusted.names),
            unused_points=int(has_value.sum()) - len(used),
            fitted_on=replace(appraisal.tangent.problem, whole=None),
        )

    @property
    def variables(self) -> tuple[str, ...]:
        """The inputs that were offered to the search."""
        return tuple(name for name in self.points.columns if name != self.target)

    @property
    def n_points(self) -> int:
        """How many measurements there were, failed ones included."""
        return len(self.points) + self.unsaved_points

    @property
    def points_used(self) -> int:
        """The same, unless the time limit was too short for every row of a long table."""
        return self.n_points - self.unused_points

    @property
    def constants(self) -> tuple[Constant, ...]:
        """The formula's fitted constants in the order written, each with its standard error."""
        constants: list[Constant] = []
        for each in self._unnamed_constants:  # Exact data can give two names one value.
            constants += [one for one in self.named.values() if abs(one.value) == abs(each.value)] or [each]
        return tuple(constants)

    @property
    def recommended(self) -> Formula | None:
        """The same as `formula`, unless another member of the front was chosen."""
        return self.history[-1].formula if self.history else self.formula

    @property
    def named(self) -> dict[str, Constant]:
        """The constants that a template names."""
        return self.naming.constants

    @property
    def functions(self) -> dict[str, Formula]:
        """What each unknown function of a template turned out to be."""
        return self.naming.functions

    @cached_property
    def naming(self) -> Naming:
        if not (self.estimate and self.recipe and self.recipe.knowledge):
            return Naming()
        return Naming.of(self.estimate, self._unnamed_constants, Knowledge.from_dict(self.recipe.knowledge))

    @property
    def _unnamed_constants(self) -> tuple[Constant, ...]:
        constants = self.estimate.constants if self.estimate else ()
        units = next((entry.units for entry in self.front if entry.formula == self.formula), ())
        return (
            tuple(replace(each, unit=unit) for each, unit in zip(constants, units, strict=False)) or constants
        )

    @property
    def noise(self) -> Noise | None:
        return self.estimate.noise if self.estimate else None

    def predict(self, table: Table, level: float = 0.95) -> pd.DataFrame:
        """The formula's value for each row, with intervals and a flag. See `Estimate.predict`."""
        if self.estimate is None:
            raise InputError(f"There is no formula to predict with. {self.reason}")
        return self.estimate.predict(table, level)

    def choose(self, size: int | Entry) -> "Result":
        """The result with another member of the front for its formula, given as its size or its entry."""
        entry = next((each for each in self.front if size in (each, each.size)), None)
        if entry is None:
            sizes = ", ".join(str(each.size) for each in self.front) or "none"
            raise InputError(f"The front has no formula of size {size!r}. Its sizes are: {sizes}.")
        if entry.formula == self.formula:
            return self
        return replace(
            Result(**{each.name: getattr(self, each.name) for each in fields(Result)}),
            formula=entry.formula,
            error=entry.error,
            status="unconfirmed",
            reason="This formula was chosen from the front, and has not been checked.",
            settled=False,
            rivals=(),
            points_to_separate=None,
            estimate=self.estimate_of(entry),
        )

    def estimate_of(self, entry: Entry) -> Estimate:
        """The uncertainty of a member of the front, were its form right and all that it misses noise."""
        for known in (self.estimate, *self.front_estimates):
            if known and known.formula == entry.formula:
                return known
        if self.estimate is None or self.fitted_on is None:
            raise InputError(f"{entry.formula} is not on this result's front.")
        return self.estimate.for_formula(entry.formula, self.fitted_on)

    def export(
        self, language: str, *, name: str | None = None, cells: Mapping[str, str] | None = None
    ) -> str:
        """See `Formula.export`. A function takes every input of the table, in order, whether used or not."""
        if self.formula is None:
            raise InputError(f"There is no formula to export. {self.reason}")
        return self.formula.export(language, variables=self.variables, name=name, cells=cells)

    def with_recipe(self, **details: Any) -> Self:
        """For callers that know more of how the result came about than the search did."""
        return replace(self, recipe=self.recipe and replace(self.recipe, **details))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON that `eqscout.load` reads. A failure leaves the old file as it was."""
        from eqscout.campaign.saving import save

        save(self, path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file, which works offline, with the formula, the plots and the recipe."""
        from eqscout.report import Subject, write_report

        write_report(Subject(self), path)

    def figures(self) -> dict[str, "Figure"]:
        """The report's plots by name, as Matplotlib figures."""
        from eqscout.report import Subject, figures

        return figures(Subject(self))

    def _repr_html_(self) -> str:
        from eqscout.report import Subject, notebook_html

        return notebook_html(Subject(self))

    def notes(self) -> list[tuple[str, str]]:
        """How sure the formula is, as labelled lines of text."""
        if self.noise is None:
            return []
        lines = [*self.naming.lines]
        if self.noise.kind == "none":
            shown = [*self.named.values(), *(each for each in self.constants if each.unit and not each.name)]
            lines += [("Constants", each.labelled(f"{each.value:.15g}")) for each in shown]
        else:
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
        variables = list(self.variables)
        measurements = self._measurements()
        return {
            "formula": None if self.formula is None else str(self.formula),
            "status": self.status,
            "reason": self.reason,
            "target": self.target,
            "variables": variables,
            "size": None if self.formula is None else self.formula.size,
            "error": _finite(self.error),
            "points": self.n_points,
            "points_used": self.points_used,
            "failed": self.failed,
            "candidates": int(self.candidates),
            "constants": [_plain(constant) for constant in self.constants],
            "named": {name: _plain(constant) for name, constant in self.named.items()},
            "functions": {name: str(formula) for name, formula in self.functions.items()},
            "noise": self.noise and asdict(self.noise),
            "settled": self.settled,
            "rivals": [str(rival) for rival in self.rivals],
            "points_to_separate": self.points_to_separate,
            "suspects": list(map(_plain_label, self.suspects)),
            "left_out": list(self.left_out),
            "recipe": self.recipe and asdict(self.recipe) | {"operators": list(self.recipe.operators)},
            "front": [
                {"formula": str(entry.formula), "size": int(entry.size), "error": _finite(entry.error)}
                for entry in self.front
            ],
            "history": [
                {"n_points": past.n_points, "formula": str(past.formula), "error": _finite(past.error)}
                for past in self.history
            ],
            "unlisted_measurements": self.n_points - len(measurements),
            "measurements": measurements,
        }

    def _measurements(self) -> list[dict[str, Any]]:
        """Only a table that the user gave is sampled, since they have the rest. Each row is then named."""
        listed, variables = self.points, list(self.variables)
        if self.recipe and self.recipe.call == "fit":
            most = max(_LISTED_NUMBERS // len(listed.columns), _LISTED_ROWS)
            listed = listed.iloc[spaced_rows(len(listed), most)]
        rows = zip(listed[variables].to_numpy().tolist(), listed[self.target].tolist(), strict=True)
        names = [
            {"row": _plain_label(label)} if len(listed) < self.n_points else {} for label in listed.index
        ]
        return [
            {"point": dict(zip(variables, map(_finite, point), strict=True)), "value": _finite(value), **name}
            for (point, value), name in zip(rows, names, strict=True)
        ]

    def __repr__(self) -> str:
        facts = [f"points: {self.n_points:,}" + (f" ({self.failed:,} failed)" if self.failed else "")]
        facts += [f"used: {self.points_used:,}"] if self.unused_points else []
        if self.error is not None:
            facts += [f"RMS error: {self.error:.3g}", f"formulas scored: {self.candidates:,}"]
        heading = "No formula" if self.formula is None else f"{self.target} = {self.formula}"
        notes = [f"{label.lower()}: {text}" for label, text in self.notes()]
        notes += self.left_out
        return "\n".join([heading, f"{self.status}: {self.reason}", *notes, ", ".join(facts)])


def _plain(constant: Constant) -> dict[str, Any]:
    given = {name: value for name, value in asdict(constant).items() if value is not None}
    return {name: value if isinstance(value, str) else _finite(value) for name, value in given.items()}


def _plain_label(label: Hashable) -> int | str:
    return label if isinstance(label, int) else str(label)


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None
