"""What goes into a run of a benchmark, and what comes out."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Figures: TypeAlias = Mapping[str, Any]
"""Named results, as plain values that JSON can hold. None means that there is no such figure."""


@dataclass(frozen=True)
class Settings:
    """How a suite is run. A suite leaves at None what it has no use for."""

    task: str | None = None
    """Which of `fit` and `discover` has to find a known law."""
    engine: str = "auto"
    strategy: str | None = None
    operators: tuple[str, ...] | None = None
    rows: int | None = None
    seconds: float | None = None
    max_points: int | None = None
    generations: int | None = None
    selection: str | None = None
    """GEP's, or "own" for each engine's default."""
    stop: str | None = None
    """Before `max_points`, a run ends once it is "confirmed", once it is "recovered", or "never"."""
    noise: float | None = None
    noise_kind: str | None = None
    """The noise is "relative" to each value, or "added" as a share of the target's RMS."""
    slip: bool | None = None
    """Whether one measurement has a slipped decimal point."""
    units: bool | None = None
    """Whether the search is told the unit of each variable."""
    data: Path | None = None

    def to_dict(self) -> dict[str, Any]:
        plain = asdict(self) | {"data": self.data and str(self.data.resolve())}
        return {name: value for name, value in plain.items() if value is not None}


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
    number: int | None = None
    """Its number in the StackGP paper."""
    definition: str = ""
    """For a problem that is not part of eqscout, all that defines it."""


class Job(NamedTuple):
    case: Case
    settings: Settings
    seed: int


@dataclass(frozen=True)
class Run:
    case: Case
    settings: Settings
    seed: int
    score: Score
    peak_megabytes: float | None = None
    """Of the process that ran it, up to the end of the run."""
    crashed: bool = False

    @property
    def job(self) -> Job:
        return Job(self.case, self.settings, self.seed)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.case.name,
            "seed": self.seed,
            "settings": self.settings.to_dict(),
            "passed": self.score.passed,
            "verdict": self.score.verdict,
            **self.score.figures,
        }


def strict_json(value: Any, indent: int | None = None) -> str:
    """JSON has no infinity, so such a figure becomes null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=indent)
