"""The thinking side of a campaign: searches, proposals and conclusions. Importing it loads the search."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eqscout.campaign.database import StorageError
from eqscout.campaign.evidence import evidence_of, points_of, unchanged_rows
from eqscout.campaign.goal_result import CampaignResult
from eqscout.campaign.log import Action, Entry, Log, Proposal
from eqscout.campaign.plan import DEFAULTS, Plan
from eqscout.campaign.progress import Listener, Progress
from eqscout.campaign.recipe import Recipe
from eqscout.campaign.result import Result, Status
from eqscout.campaign.rounds import Rounds
from eqscout.campaign.standing import Standing, advance, conclude, propose
from eqscout.campaign.store import Store
from eqscout.design.evidence import Evidence
from eqscout.design.goal import Goal
from eqscout.design.optimum import Recommendation, recommend
from eqscout.design.space import UsedUpError
from eqscout.design.strategies import STARTING_POINTS
from eqscout.design.verdict import counted
from eqscout.errors import InputError, UnknownNameError
from eqscout.search.engine import Engine
from eqscout.search.hosts.cluster import Cluster
from eqscout.search.islands import SearchProgress
from eqscout.search.outcome import Outcome
from eqscout.search.problem import Problem
from eqscout.search.searcher import search
from eqscout.search.starts import dropped_guesses

_SEARCHING, _CHOOSING = range(2)

Point = Mapping[str, float]


class Planner:
    def __init__(
        self,
        store: Store,
        jobs: int | None,
        cluster: Cluster | None,
        engine: Engine | None,
        listener: Listener | None,
    ) -> None:
        self._store, self._jobs, self._engine, self._listener = store, jobs, engine, listener
        self._cluster, self._rounds = cluster, Rounds(store)
        self._results = 0

    def read(self) -> Log:
        log = self._rounds.read()
        self._results = len(log.results)
        if unknown := [name for name in log.settings if name not in DEFAULTS]:
            raise self._store.database.too_new(f"it has the setting {unknown[0]!r}")
        self._plan(log)
        return log

    def ask(self, n: int) -> list[Proposal]:
        """The file stays unlocked while points are chosen, so any given out meanwhile are chosen anew."""
        basis = seen = self.read()
        standing = self._standing(basis) if len(basis.measured) >= STARTING_POINTS else None
        if standing and standing.outcome.interrupted:
            raise KeyboardInterrupt
        chosen: list[Point] = []
        while True:
            chosen = self._topped_up(chosen, n, basis, seen, standing)
            with self._store.transaction("write") as now:
                if not now.log.continues(seen):
                    name = self._store.database.name
                    raise StorageError(f"{name} was replaced while points were being chosen. Ask again.")
                taken = [entry.point for entry in now.log.entries[len(seen.entries) :]]
                free, seen = [point for point in chosen if point not in taken], now.log
                if len(free) == len(chosen):
                    numbered = enumerate(chosen, seen.next_id)
                    asked = [Entry(Action.ASKED, id, point, basis=basis.revision) for id, point in numbered]
                    now.append(asked)
                    self._rounds.keep(now, basis)
                    return now.log.proposals(asked)
            chosen = free

    def preview(self, log: Log, n: int) -> list[Point]:
        """The points that `ask` would give next. None is given out."""
        standing = self._standing(log) if len(log.measured) >= STARTING_POINTS else None
        with suppress(UsedUpError):
            return self._topped_up([], n, log, log, standing)
        return []

    def result(self, log: Log | None = None, *, by_id: bool = False) -> CampaignResult:
        """`by_id` labels the points, and so the suspects, with the ids of their runs."""
        try:
            log = log or self.read()
            if not log.measured:
                told = len(log.results)
                reason = f"All {told} measurements failed." if told > 1 else "No measurement has succeeded."
                return self._without_formula(
                    log, "unconfirmed", f"{reason} There is nothing to fit yet.", by_id
                )
            standing = self._standing(log)
            if not standing.outcome.interrupted:
                evidence, best = evidence_of(log), None
                result = conclude(standing, evidence, log.target, points_of(log, by_id=by_id))
                if log.setting("goal") and result.estimate and len(log.measured) >= STARTING_POINTS:
                    with suppress(InputError):  # The formula so far may have no value at any allowed setting.
                        best = recommend(Goal.read(log.setting("goal")), result.estimate, evidence)
                dropped = dropped_guesses(_problem(self._plan(log), evidence))
                return self._finished(log, replace(result, left_out=dropped), best)
        except KeyboardInterrupt:
            pass
        return self.best_so_far(by_id=by_id)

    def best_so_far(self, *, by_id: bool = False) -> CampaignResult:
        log = self.read()
        stopped = f"Stopped after {counted(len(log.results), 'measurement')}."
        if not (self._rounds.latest and log.measured):
            return self._without_formula(log, "interrupted", f"{stopped} No search had finished.", by_id)
        standing, points = _carried_over(log, *self._rounds.latest), points_of(log, by_id=by_id)
        reason = f"{stopped} This is the best formula so far."
        return self._finished(log, conclude(standing, evidence_of(log), log.target, points, reason))

    def recommend(self, goal: str | float | None, level: float, fixed: Point | None) -> Recommendation:
        log = self.read()
        if goal is None and log.setting("goal") is None:
            raise InputError(
                "The campaign has no goal, so say what to seek: max, min or a value of the target."
            )
        sought = Goal.read(log.setting("goal") if goal is None else goal)
        if len(log.measured) < STARTING_POINTS:
            raise InputError(
                f"A recommendation needs {STARTING_POINTS} measurements, not {len(log.measured)}."
            )
        result = self.result(log)
        if result.status == "interrupted" or result.estimate is None:
            raise KeyboardInterrupt
        best = recommend(sought, result.estimate, evidence_of(log), level, fixed)
        doubt = ("The formula is not confirmed, so treat this as a guess.",) * (result.status != "confirmed")
        return replace(best, notes=(*best.notes, *doubt))

    def report_result(self, log: Log, entry: Entry) -> None:
        self._results = len(log.results)
        value = float("nan") if entry.value is None else entry.value
        self._report(0.0, measurement=dict(entry.point), value=value, note=entry.note)

    def _without_formula(self, log: Log, status: Status, reason: str, by_id: bool) -> CampaignResult:
        return self._finished(
            log, Result(None, None, status, reason, log.target, points_of(log, by_id=by_id))
        )

    def _finished(self, log: Log, result: Result, best: Recommendation | None = None) -> CampaignResult:
        recipe = Recipe.of_campaign(self._plan(log), log.setting("strategy"))
        return CampaignResult.extending(replace(result, recipe=recipe), best)

    def _topped_up(
        self, chosen: Sequence[Point], n: int, basis: Log, seen: Log, standing: Standing | None
    ) -> list[Point]:
        """Runs that the search has not seen count as pending, even if they have been told since."""
        plan, points = self._plan(basis), list(chosen)
        later = (run[0] for id, run in seen.runs.items() if id not in basis.runs)
        evidence = evidence_of(basis, [*(entry.point for entry in (*basis.pending, *later)), *chosen])
        try:
            while len(points) < n:
                rng = np.random.default_rng(_seed(plan, _CHOOSING, seen.next_id + len(points)))
                point = propose(plan.strategy, evidence, standing, rng, plan.goal)
                evidence = replace(evidence, pending=np.vstack([evidence.pending, point]))
                points.append(plan.space.settings(point))
        except UsedUpError:
            if not points:
                raise
        return points

    def _standing(self, log: Log) -> Standing:
        before = self._rounds.latest
        standing = self._rounds.standing(log, self._step)
        if self._rounds.latest is not before:
            self._report(1.0)
        return standing

    def _step(self, log: Log, earlier: tuple[Log, Standing] | None) -> Standing:
        evidence = evidence_of(log)
        before = earlier and _carried_over(log, *earlier)
        return advance(before, evidence, partial(self._search, self._plan(log), evidence))

    def _search(self, plan: Plan, evidence: Evidence, **warm: Any) -> Outcome:
        def report(progress: SearchProgress) -> None:
            self._report(progress.fraction, scored=progress.candidates)

        try:
            return search(
                _problem(plan, evidence),
                plan.settings.engine,
                seed=_seed(plan, _SEARCHING, len(evidence.values)),
                jobs=self._jobs,
                cluster=self._cluster,
                progress=report if self._listener else None,
                **warm,
            )
        except InputError as error:
            if not self._store.database.path:
                raise
            raise InputError(
                f"{error} A campaign's settings are fixed, so withdraw the runs at fault, "
                "or export its runs and start another campaign from them."
            ) from None

    def _plan(self, log: Log) -> Plan:
        try:
            return Plan.of(log, self._jobs, self._engine)
        except (TypeError, UnknownNameError):
            raise self._store.database.too_new(
                "this one lacks its engine, strategy, operators or kind of knowledge"
            ) from None
        except (AttributeError, LookupError):
            raise self._store.database.damaged("its settings cannot be read") from None

    def _report(self, fraction: float, *, scored: int = 0, **measurement: Any) -> None:
        if self._listener is None:
            return
        progress = Progress(self._results, fraction, scored, **measurement)
        if self._rounds.latest:
            standing = self._rounds.latest[1]
            best, scored = standing.outcome.best, scored + standing.candidates
            progress = replace(progress, candidates=scored, formula=best.formula, error=best.error)
        self._listener(progress)


def _problem(plan: Plan, evidence: Evidence) -> Problem:
    settings = plan.settings
    return replace(
        evidence.problem, operators=settings.operators, knowledge=settings.knowledge, units=plan.units
    )


def _carried_over(log: Log, earlier: Log, standing: Standing) -> Standing:
    """A standing, allowing for what has been corrected or changed since its log."""
    if earlier.settings["space"] != log.settings["space"]:  # No check so far says anything of the new part.
        standing = replace(standing, fitted=standing.measured)
    unchanged = unchanged_rows(earlier, log)
    return standing.revised(unchanged) if unchanged < len(earlier.measured) else standing


def _seed(plan: Plan, purpose: int, step: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(plan.settings.seed, spawn_key=(purpose, step))
