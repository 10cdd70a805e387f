"""A campaign in memory: ask for points, tell their results, see where it stands."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from eqscout.arrays import Floats
from eqscout.campaign.log import Log, Proposal
from eqscout.campaign.progress import Listener, Progress
from eqscout.campaign.result import Result, Status
from eqscout.campaign.settings import Settings
from eqscout.campaign.standing import Standing, advance, conclude, propose
from eqscout.design.evidence import Evidence
from eqscout.design.space import Ranges, Space
from eqscout.design.strategies import STARTING_POINTS, resolve_strategy
from eqscout.design.values import whole_number
from eqscout.design.verdict import counted
from eqscout.errors import InputError
from eqscout.search.engine import Engine
from eqscout.search.islands import SearchProgress
from eqscout.search.outcome import Outcome
from eqscout.search.searcher import search

_SEARCHING, _CHOOSING = range(2)


class Campaign:
    """Proposes experiments, takes their results, and says when a formula is confirmed.

    `variables` maps each name to `(low, high)` or `(low, high, "log")`. The target is called `y` unless it
    is given a name or a variable has that one. Proposals and results depend only on the settings and on the
    order of asks and tells.
    """

    def __init__(
        self,
        variables: Ranges,
        *,
        target: str | None = None,
        engine: str | Engine = "auto",
        strategy: str = "auto",
        operators: Iterable[str] | None = None,
        seed: int = 0,
        jobs: int | None = None,
        progress: Listener | None = None,
    ) -> None:
        self.space = Space.from_ranges(variables)
        self.target = target_name(target, self.space.names)
        self._settings = Settings.checked(engine, operators, seed, jobs)
        self._strategy = resolve_strategy(strategy)
        self._listener = progress
        self._log = Log()
        # Rounds build only on rounds that an ask used, so looking at the result changes nothing later.
        self._used: Standing | None = None
        self._latest: Standing | None = None

    def ask(self, n: int = 1) -> list[Proposal]:
        """Propose `n` points that differ from each other and from all earlier ones."""
        n = whole_number("n", n, at_least=1)
        evidence = self._evidence()
        standing = self._stand(evidence) if len(evidence.values) >= STARTING_POINTS else None
        if standing and standing.outcome.interrupted:
            raise KeyboardInterrupt
        ids = range(len(self._log.asked) + 1, len(self._log.asked) + 1 + n)
        for id in ids:
            rng = np.random.default_rng(self._seed(_CHOOSING, id))
            point = propose(self._strategy, evidence, standing, rng)
            evidence = replace(evidence, pending=np.vstack([evidence.pending, point]))
        self._log.ask(map(tuple, evidence.pending[-n:].tolist()))
        self._used = standing
        return [self._proposal(id) for id in ids]

    def tell(self, id: int, value: float | None = None, *, failed: bool = False) -> None:
        """Record the result of a proposal, or that its run failed. This starts no search."""
        self._log.tell(id, value, failed)
        self._report(0.0, measurement=self._proposal(id).point, value=self._log.told[id])

    def result(self) -> Result:
        """Search, if new measurements call for it, and report. Ctrl-C gives the best so far."""
        try:
            evidence = self._evidence()
            if not len(evidence.values):
                told = len(evidence.failed)
                reason = f"All {told} measurements failed." if told > 1 else "No measurement has succeeded."
                reason += " There is nothing to fit yet."
                return Result(None, None, "unconfirmed", reason, self.target, self.points)
            standing = self._stand(evidence)
            if not standing.outcome.interrupted:
                return conclude(standing, evidence, self.target, self.points)
        except KeyboardInterrupt:
            pass
        return self.best_so_far()

    def best_so_far(self) -> Result:
        """The result of a run that was interrupted. This starts no search."""
        standing = self._latest
        ending = "This is the best formula so far." if standing else "No search had finished."
        reason = f"Stopped after {counted(len(self._log.told), 'measurement')}. {ending}"
        if standing:
            return conclude(standing, self._evidence(), self.target, self.points, interruption=reason)
        return Result(None, None, "interrupted", reason, self.target, self.points)

    @property
    def status(self) -> Status:
        return self.result().status

    @property
    def pending(self) -> list[Proposal]:
        """The proposals that have no result yet."""
        return [self._proposal(id) for id in self._log.pending]

    @property
    def points(self) -> pd.DataFrame:
        """One row for each result, in the order told. The target is NaN where a run failed."""
        rows = np.column_stack([self._points(self._log.told), list(self._log.told.values())])
        return pd.DataFrame(rows, columns=[*self.space.names, self.target])

    def _stand(self, evidence: Evidence) -> Standing:
        latest = self._latest
        if latest is None or latest.told != len(self._log.told) or latest.outcome.interrupted:
            latest = self._latest = advance(self._used, evidence, partial(self._search, evidence))
            self._report(1.0)
        return latest

    def _search(self, evidence: Evidence, **warm: Any) -> Outcome:
        def report(progress: SearchProgress) -> None:
            self._report(progress.fraction, scored=progress.candidates)

        return search(
            replace(evidence.problem, operators=self._settings.operators),
            self._settings.engine,
            seed=self._seed(_SEARCHING, len(evidence.values)),
            jobs=self._settings.jobs,
            progress=report if self._listener else None,
            **warm,
        )

    def _report(
        self,
        fraction: float,
        *,
        scored: int = 0,
        measurement: dict[str, float] | None = None,
        value: float | None = None,
    ) -> None:
        if self._listener is None:
            return
        progress = Progress(len(self._log.told), fraction, scored, measurement=measurement, value=value)
        if self._latest:
            best, scored = self._latest.outcome.best, scored + self._latest.candidates
            progress = replace(progress, candidates=scored, formula=best.formula, error=best.error)
        self._listener(progress)

    def _evidence(self) -> Evidence:
        points, values = self._points(self._log.told), np.array(list(self._log.told.values()), dtype=float)
        failed = np.isnan(values)
        pending = self._points(self._log.pending)
        return Evidence(self.space, points[~failed], values[~failed], points[failed], pending)

    def _points(self, ids: Iterable[int]) -> Floats:
        return np.array([self._log.point(id) for id in ids], dtype=float).reshape(-1, self.space.dimension)

    def _proposal(self, id: int) -> Proposal:
        return Proposal(id, dict(zip(self.space.names, self._log.point(id), strict=True)))

    def _seed(self, purpose: int, step: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._settings.seed, spawn_key=(purpose, step))


def target_name(target: object, variables: tuple[str, ...]) -> str:
    """The name given, or else `y`, or else another that no variable has."""
    if target is None:
        defaults = chain(["y", "result"], (f"result{number}" for number in count(2)))
        return next(name for name in defaults if name not in variables)
    if not isinstance(target, str) or not target.strip():
        raise InputError(f"The target's name must be text that is not empty, not {target!r}.")
    if target in variables:
        raise InputError(f"The target {target!r} has the name of a variable. Give it a name of its own.")
    return target
