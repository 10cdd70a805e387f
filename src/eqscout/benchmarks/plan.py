"""Turns a user's choices into the runs to make, and those runs into a report."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eqscout.benchmarks.arms import arms_of
from eqscout.benchmarks.own import own_suite
from eqscout.benchmarks.records import Case, Figures, Job, Run, Settings
from eqscout.benchmarks.suites import SUITES, Suite
from eqscout.errors import InputError, UnknownNameError

PARTS = {"open": (False,), "held-out": (True,), "all": (False, True)}


@dataclass(frozen=True)
class Plan:
    name: str
    suite: Suite
    arms: Sequence[Settings]
    """The settings that are compared."""
    cases: Sequence[Case]
    seeds: Sequence[int]
    reveal: bool
    """Whether held-out problems are reported one by one, like the others."""

    @property
    def jobs(self) -> list[Job]:
        """Seed by seed, so that a suite that is cut short still compares like with like."""
        return [Job(case, arm, seed) for seed in self.seeds for case in self.cases for arm in self.arms]

    def shows(self, case: Case) -> bool:
        return self.reveal or not case.held_out

    def label(self, arm: Settings) -> str:
        """What sets these settings apart from the plan's others."""
        cells = [
            value if isinstance(value, str) else f"{name.replace('_', ' ')} {value:g}"
            for name, value in arm.to_dict().items()
            if len({getattr(other, name) for other in self.arms} - {None}) > 1
        ]
        return ", ".join(cells) or "all"

    def report(self, runs: Sequence[Run]) -> dict[str, Any]:
        """The settings that all runs share, the totals, and the runs that may be shown."""
        places = {job: place for place, job in enumerate(self.jobs)}
        runs = sorted(runs, key=lambda run: places[run.job])
        stated = [arm.to_dict() for arm in self.arms]
        peaks = [run.peak_megabytes for run in runs if run.peak_megabytes is not None]
        return {
            "suite": self.name,
            "settings": {
                name: value
                for settings in stated
                for name, value in settings.items()
                if all(other.get(name, value) == value for other in stated)
            },
            "seeds": list(self.seeds),
            "totals": self._totals(runs),
            "peak_megabytes": max(peaks, default=None),
            "runs": [run.to_dict() for run in runs if self.shows(run.case)],
        }

    def _totals(self, runs: Sequence[Run]) -> dict[str, Figures]:
        """For each arm, or for each part of the suite if there is one arm."""
        groups: dict[str, list[Run]] = {}
        if len(self.arms) == 1 and len({run.case.part for run in runs}) > 1:
            for run in runs:
                groups.setdefault(run.case.part, []).append(run)
        groups |= {self.label(arm): [run for run in runs if run.settings == arm] for arm in self.arms}
        return {name: self.suite.totals(group, group[0].settings) for name, group in groups.items() if group}


def plan_suite(
    name: str,
    *,
    data: Path | None = None,
    sheet: str | None = None,
    seeds: Sequence[int] | None = None,
    only: Sequence[str] | None = None,
    part: str = "all",
    reveal: bool = False,
    **choices: Sequence[Any] | None,
) -> Plan:
    """Checks every choice, so that a mistake shows before the first run.

    `name` is a suite's, or the path of a file of problems.
    `choices` gives the values to compare for any of the settings.
    """
    name, suite = _suite(name, sheet)
    seeds = suite.seeds if seeds is None else seeds
    if not seeds or min(seeds) < 0 or len(set(seeds)) < len(seeds):
        raise InputError(f"The seeds must be different whole numbers of 0 or more, not {list(seeds)}.")
    if data is not None and name != "measured":
        raise InputError(f"The suite {name!r} makes its own data, so it takes no --data.")
    arms = [replace(arm, data=data) for arm in arms_of(name, suite, choices)]
    cases = _cases(name, suite, only, part, reveal)
    for case in cases:
        for arm in arms:
            suite.check_needs(case, arm)
    return Plan(name, suite, arms, cases, seeds, reveal)


def _suite(name: str, sheet: str | None) -> tuple[str, Suite]:
    if name in SUITES:
        if sheet is not None:
            raise InputError(f"The suite {name!r} is not a workbook, so it takes no --sheet.")
        return name, SUITES[name]
    if (path := Path(name)).suffix or os.path.isfile(path):
        return path.name, own_suite(path, sheet)
    raise UnknownNameError.among("suite", name, SUITES)


def _cases(name: str, suite: Suite, only: Sequence[str] | None, part: str, reveal: bool) -> list[Case]:
    if part not in PARTS:
        raise UnknownNameError.among("part", part, PARTS)
    cases = [case for case in suite.cases() if case.held_out in PARTS[part]]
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
