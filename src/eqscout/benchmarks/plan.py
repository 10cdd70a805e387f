"""Turns a user's choices into the runs to make, and those runs into a report."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from eqscout.benchmarks.records import Case, Figures, Run, Settings
from eqscout.benchmarks.suites import SUITES
from eqscout.design.strategies import resolve_strategy
from eqscout.errors import InputError, UnknownNameError
from eqscout.search.registry import resolve_engine

PARTS = {"open": (False,), "held-out": (True,), "all": (False, True)}


@dataclass(frozen=True)
class Plan:
    suite: str
    settings: Settings
    cases: Sequence[Case]
    seeds: Sequence[int]
    reveal: bool
    """Whether held-out problems are reported one by one, like the others."""

    def shows(self, case: Case) -> bool:
        return self.reveal or not case.held_out

    def report(self, runs: Sequence[Run]) -> dict[str, Any]:
        """The settings, the totals of each part and of all, and the runs that may be shown."""
        runs = sorted(runs, key=lambda run: (run.seed, self.cases.index(run.case)))
        settings = asdict(self.settings) | {"data": self.settings.data and str(self.settings.data)}
        peaks = [run.peak_megabytes for run in runs if run.peak_megabytes is not None]
        return {
            "suite": self.suite,
            "settings": {name: value for name, value in settings.items() if value is not None},
            "seeds": list(self.seeds),
            "totals": self._totals(runs) if runs else {},
            "peak_megabytes": max(peaks, default=None),
            "runs": [run.to_dict() for run in runs if self.shows(run.case)],
        }

    def _totals(self, runs: Sequence[Run]) -> dict[str, Figures]:
        parts = {run.case.part: [other for other in runs if other.case.part == run.case.part] for run in runs}
        groups = {**parts, "all": runs} if len(parts) > 1 else {"all": runs}
        return {name: SUITES[self.suite].totals(group, self.settings) for name, group in groups.items()}


def plan_suite(
    name: str,
    *,
    engine: str | None = None,
    strategy: str | None = None,
    seconds: float | None = None,
    data: Path | None = None,
    seeds: Sequence[int] = (0,),
    only: Sequence[str] | None = None,
    part: str = "all",
    reveal: bool = False,
) -> Plan:
    """Checks every choice, so that a mistake shows before the first run."""
    if name not in SUITES:
        raise UnknownNameError.among("suite", name, SUITES)
    if not seeds or min(seeds) < 0 or len(set(seeds)) < len(seeds):
        raise InputError(f"The seeds must be different whole numbers of 0 or more, not {list(seeds)}.")
    settings = _settings(name, engine, strategy, seconds, data)
    cases = _cases(name, only, part, reveal)
    for case in cases:
        SUITES[name].check_needs(case, settings)
    return Plan(name, settings, cases, seeds, reveal)


def _settings(
    name: str, engine: str | None, strategy: str | None, seconds: float | None, data: Path | None
) -> Settings:
    settings = replace(SUITES[name].settings, data=data)
    if data is not None and name != "measured":
        raise InputError(f"The suite {name!r} makes its own data, so it takes no --data.")
    if engine is not None:
        resolve_engine(engine)
        settings = replace(settings, engine=engine)
    if strategy is not None:
        if settings.strategy is None:
            raise InputError(f"The suite {name!r} chooses no points, so it takes no --strategy.")
        resolve_strategy(strategy)
        settings = replace(settings, strategy=strategy)
    if seconds is not None:
        if settings.seconds is None:
            raise InputError(f"The suite {name!r} is limited by points, so it takes no --time.")
        if not 0 < seconds < math.inf:
            raise InputError(f"--time must be a number of seconds above 0, not {seconds:g}.")
        settings = replace(settings, seconds=seconds)
    return settings


def _cases(name: str, only: Sequence[str] | None, part: str, reveal: bool) -> list[Case]:
    if part not in PARTS:
        raise UnknownNameError.among("part", part, PARTS)
    cases = [case for case in SUITES[name].cases() if case.held_out in PARTS[part]]
    if not cases:
        raise InputError(f"The suite {name!r} has no {part} part.")
    if only is None:
        return cases
    # The message for an unknown name lists the known ones, so it must not know the held-out names.
    named = {case.name: case for case in cases if reveal or not case.held_out}
    if not named:
        raise InputError("Held-out problems can be chosen by name only with --reveal.")
    for wanted in only:
        if wanted not in named:
            raise UnknownNameError.among("problem", wanted, named)
    return [case for case in named.values() if case.name in only]
