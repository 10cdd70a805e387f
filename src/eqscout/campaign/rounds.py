"""Where a campaign stands at a revision of its log.

Each round builds on the last one that an `ask` used, so looking at the result changes nothing later. Rounds
are kept as a cache. If that is gone, they are worked out again from the log.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from eqscout.campaign import snapshot
from eqscout.campaign.database import StorageError
from eqscout.campaign.log import Log
from eqscout.campaign.result import Round
from eqscout.campaign.standing import Standing
from eqscout.campaign.store import Store, Transaction
from eqscout.design.strategies import STARTING_POINTS
from eqscout.formula import Formula

_KIND = "standing"
_ROUNDS_REPLAYED = 12
"""Enough to confirm a formula again, without making an upgrade wait for every search of a long campaign."""

Step = Callable[[Log, tuple[Log, Standing] | None], Standing]
"""The standing for a log, from an earlier log and its standing."""


class Rounds:
    def __init__(self, store: Store) -> None:
        self.latest: tuple[Log, Standing] | None = None
        """The last one seen and its log, even if its search was interrupted."""
        self._store = store
        self._known: dict[int, Standing] = {}
        self._bytes: dict[int, bytes] = {}
        self._log = Log()

    def read(self) -> Log:
        """The log, and in the same transaction the rounds that go with it, which others may soon replace."""
        with self._store.transaction("read") as now:
            if self._log.entries and self._log.entries[0] is not now.log.entries[0]:  # Another file.
                self._known, self._bytes, self.latest = {}, {}, None
            self._log = log = now.log
            wanted = {max(log.bases, default=0), log.revision}
            stored = {each: now.cached(_KIND, each) for each in wanted - set(self._known)}
        for revision, data in sorted(stored.items()):
            if data and (standing := snapshot.from_bytes(data)):
                self._known[revision], self._bytes[revision] = standing, data
                self.latest = log.at(revision), standing
        self._known = {revision: self._known[revision] for revision in wanted & set(self._known)}
        self._bytes = {revision: self._bytes[revision] for revision in wanted & set(self._bytes)}
        return log

    def standing(self, log: Log, step: Step, replays: int = _ROUNDS_REPLAYED) -> Standing:
        if log.revision in self._known:
            return self._known[log.revision]
        standing = self._worked_out(log, step, replays)
        if not standing.outcome.interrupted:
            if self._store.database.path:
                self._bytes[log.revision] = snapshot.to_bytes(standing)
            self._known[log.revision] = standing
            # A file that cannot be written can still be looked at.
            with suppress(StorageError), self._store.transaction("write") as now:
                self.keep(now, log)
        return standing

    def keep(self, now: Transaction, log: Log) -> None:
        if log.revision in self._known:
            best = self._known[log.revision].outcome.best
            now.add_formula(log, str(best.formula), best.error)
        if log.revision in self._bytes:
            now.cache(_KIND, log, self._bytes[log.revision])

    def _worked_out(self, log: Log, step: Step, replays: int) -> Standing:
        basis = max((basis for basis in log.bases if basis < log.revision), default=0)
        earlier = log.at(basis)
        if len(earlier.measured) < STARTING_POINTS:
            standing = step(log, None)
        elif replays or basis in self._known:
            before = self.standing(earlier, step, replays - 1)
            if before.outcome.interrupted:
                raise KeyboardInterrupt
            standing = step(log, (earlier, before))
        else:
            standing = step(log, None)
            standing = replace(standing, history=(*self._recorded_history(log), *standing.history))
        self.latest = log, standing
        return standing

    def _recorded_history(self, log: Log) -> list[Round]:
        with self._store.transaction("read") as now:
            formulas = {past.revision: past for past in now.formulas()}
        used = (formulas[basis] for basis in sorted(log.bases) if basis < log.revision and basis in formulas)
        return [Round(past.points, Formula.parse(past.formula), past.error) for past in used]
