"""What goes into a run of a benchmark, and what comes out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

Figures: TypeAlias = Mapping[str, Any]
"""Named results, as plain values that JSON can hold. None means that there is no such figure."""


@dataclass(frozen=True)
class Settings:
    """How a suite is run. A suite leaves at None what it has no use for."""

    engine: str = "auto"
    strategy: str | None = None
    operators: tuple[str, ...] | None = None
    rows: int | None = None
    seconds: float | None = None
    max_points: int | None = None
    data: Path | None = None


@dataclass(frozen=True)
class Score:
    passed: bool
    verdict: str
    figures: Figures = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """One problem of a suite. It is sent to another process, so its trial must be picklable."""

    name: str
    trial: Callable[[Settings, int], Score]
    """Runs the problem with a seed, and scores it."""
    part: str
    """The part of the suite whose totals are also given apart."""
    held_out: bool = False
    paper_points: float | None = None


@dataclass(frozen=True)
class Run:
    case: Case
    seed: int
    score: Score
    peak_megabytes: float | None = None
    """Of the process that ran it, up to the end of the run."""
    crashed: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.case.name,
            "seed": self.seed,
            "passed": self.score.passed,
            "verdict": self.score.verdict,
            **self.score.figures,
        }
