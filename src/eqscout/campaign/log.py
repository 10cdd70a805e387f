"""The log of a campaign, and the state that it adds up to. With the seed, it decides every proposal."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from eqscout.errors import InputError


class Action(StrEnum):
    """What an entry records. The words are part of the file format."""

    SET = "set"
    ASKED = "asked"
    MEASURED = "measured"
    FAILED = "failed"
    IMPOSSIBLE = "impossible"
    WITHDRAWN = "withdrawn"


RESULTS = (Action.MEASURED, Action.FAILED, Action.IMPOSSIBLE)


class Entry(NamedTuple):
    """One line of the log. None is ever changed: a correction is a later result for the same run."""

    action: Action
    id: int = 0
    """The run that it is about. Settings are about none."""
    point: Mapping[str, float] = {}
    value: float | None = None
    error_bar: float | None = None
    note: str | None = None
    basis: int | None = None
    """For a proposal, the revision of the log that it was chosen from."""
    settings: Mapping[str, str] = {}
    """Each as JSON, which is read only on demand because a pool can be large."""
    number: int = 0
    time: str = ""

    @property
    def outcome(self) -> str:
        return repr(self.value) if self.action is Action.MEASURED else self.action.value


@dataclass(frozen=True)
class Proposal:
    id: int
    point: dict[str, float]
    repeats: int | None = None
    """The id of an earlier run at the same settings, if this one repeats it."""


@dataclass(frozen=True)
class Log:
    """Immutable, so that a search can go on reading it while other threads and processes tell."""

    entries: tuple[Entry, ...] = ()
    runs: Mapping[int, tuple[Entry, ...]] = field(default_factory=dict)
    """The entries about each id."""
    results: Mapping[int, Entry] = field(default_factory=dict)
    """The results that stand, in the order they arrived. A corrected value keeps its place."""
    settings: Mapping[str, str] = field(default_factory=dict)
    revision: int = 0
    """The number of the last entry that changed the results or the settings."""
    bases: frozenset[int] = frozenset()
    """The revisions that proposals were chosen from."""

    def extended(self, entries: Iterable[Entry]) -> "Log":
        added = tuple(entries)
        if not added:
            return self
        runs, results, settings = dict(self.runs), dict(self.results), dict(self.settings)
        revision, bases = self.revision, set(self.bases)
        for entry in added:
            if entry.action is Action.SET:
                settings.update(entry.settings)
                revision = entry.number
                continue
            runs[entry.id] = (*runs.get(entry.id, ()), entry)
            earlier = results.get(entry.id)
            if earlier and not (earlier.action is entry.action is Action.MEASURED):
                del results[entry.id]
            if entry.action in RESULTS:
                results[entry.id] = entry
            if earlier or entry.action in RESULTS:
                revision = entry.number
            if entry.basis is not None:
                bases.add(entry.basis)
        return Log(self.entries + added, runs, results, settings, revision, frozenset(bases))

    def at(self, revision: int) -> "Log":
        """The log as it was then."""
        earlier = Log().extended(entry for entry in self.entries if entry.number <= revision)
        return replace(earlier, bases=frozenset(basis for basis in self.bases if basis <= revision))

    def continues(self, earlier: "Log") -> bool:
        """False if a backup or another campaign has taken the file's place since."""
        seen = len(earlier.entries)
        return [entry.time for entry in self.entries[seen - 1 : seen]] == [earlier.entries[-1].time]

    def setting(self, name: str) -> Any:
        try:
            return json.loads(self.settings.get(name, "null"))
        except ValueError:
            raise damaged_setting(name) from None

    @cached_property
    def names(self) -> tuple[str, ...]:
        names = self.setting("variables")
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise damaged_setting("variables")
        return tuple(names)

    @cached_property
    def target(self) -> str:
        return str(self.setting("target"))

    @cached_property
    def next_id(self) -> int:
        return max(self.runs, default=0) + 1

    @cached_property
    def measured(self) -> list[Entry]:
        return [entry for entry in self.results.values() if entry.action is Action.MEASURED]

    @cached_property
    def pending(self) -> list[Entry]:
        return [run[-1] for run in self.runs.values() if run[-1].action is Action.ASKED]

    def proposals(self, asked: Iterable[Entry]) -> list[Proposal]:
        return [Proposal(entry.id, dict(entry.point), self._repeated_by(entry)) for entry in asked]

    def results_at(self, settings: Mapping[str, float]) -> list[int]:
        """The ids of the results at exactly these settings, whatever was recorded with them."""
        candidates = self._results_by_setting.get(next(iter(settings.items())), ())
        return sorted(entry.id for entry in candidates if settings.items() <= entry.point.items())

    def _repeated_by(self, asked: Entry) -> int | None:
        return next((id for id in self.results_at(asked.point) if id < asked.id), None)

    @cached_property
    def _results_by_setting(self) -> dict[tuple[str, float], list[Entry]]:
        index: dict[tuple[str, float], list[Entry]] = {}
        for entry in self.results.values():
            for setting in entry.point.items():
                index.setdefault(setting, []).append(entry)
        return index


def damaged_setting(name: str) -> InputError:
    return InputError(f"The campaign's setting {name!r} is damaged. Restore it from a copy.")


def new_settings(values: Mapping[str, Any]) -> Entry:
    texts = {name: json.dumps(value, allow_nan=False) for name, value in values.items()}
    return Entry(Action.SET, settings=texts)
