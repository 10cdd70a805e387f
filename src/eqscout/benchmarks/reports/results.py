"""Runs arranged for comparing, and the tables made from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from eqscout.benchmarks.laws import packaged_toml
from eqscout.benchmarks.plan import Plan
from eqscout.benchmarks.records import Case, Run, Settings

Trials: TypeAlias = Mapping[int, Run]
"""The runs of one problem with one arm, by seed."""


@dataclass(frozen=True)
class Table:
    name: str
    """Also the stem of its file."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    notes: Sequence[str] = ()
    printed: bool = True
    """False for one that is too long for a terminal."""


class Results:
    """Any run may be missing, since a suite can be cut short."""

    def __init__(self, plan: Plan, runs: Sequence[Run]) -> None:
        self.plan = plan
        self._trials: dict[tuple[Settings, Case], dict[int, Run]] = {}
        for run in runs:
            self._trials.setdefault((run.settings, run.case), {})[run.seed] = run
        self.arms = [arm for arm in plan.arms if any(self.trials(arm, case) for case in plan.cases)]
        self.cases = [case for case in plan.cases if any(self.trials(arm, case) for arm in plan.arms)]

    def trials(self, arm: Settings, case: Case) -> Trials:
        return self._trials.get((arm, case), {})

    def runs(self, arm: Settings) -> list[Run]:
        return [run for case in self.cases for run in self.trials(arm, case).values()]

    def pairs(self, first: Settings, second: Settings, case: Case) -> list[tuple[Run, Run]]:
        """Runs of two arms that share a seed, and so their rows or their starting points."""
        others = self.trials(second, case)
        return [(run, others[seed]) for seed, run in self.trials(first, case).items() if seed in others]

    def label(self, arm: Settings) -> str:
        return self.plan.label(arm) if len(self.plan.arms) > 1 else "eqscout"


def figure(run: Run, name: str) -> float:
    """An error or a count of points. It is infinite for a run that has none."""
    return or_infinite(run.score.figures.get(name))


def or_infinite(value: float | None) -> float:
    return math.inf if value is None else value


@cache
def published(name: str) -> Mapping[str, Any]:
    figures: Mapping[str, Any] = packaged_toml("reports/published.toml")[name]
    return figures
