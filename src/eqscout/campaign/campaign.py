"""A campaign: ask for points, tell their results, see where it stands.

Only what searches or builds tables loads the numerical libraries, so that telling is quick.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from eqscout.campaign import telling
from eqscout.campaign.log import Action, Entry, Log, Proposal, new_settings
from eqscout.campaign.store import Store
from eqscout.design.values import whole_number
from eqscout.errors import InputError, UnknownNameError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from eqscout.campaign.goal_result import CampaignResult
    from eqscout.campaign.importing import Imported
    from eqscout.campaign.planner import Planner
    from eqscout.campaign.progress import Listener
    from eqscout.campaign.result import Status
    from eqscout.campaign.sheets import Table
    from eqscout.design.optimum import Recommendation
    from eqscout.design.space import Ranges, Space
    from eqscout.search.engine import Engine
    from eqscout.search.hosts.cluster import ClusterLike
    from eqscout.search.knowledge import Knowledge

Path = str | os.PathLike[str]

MOST_AT_ONCE = 10_000
_UNCHANGED: Any = object()


class Campaign:
    """Proposes experiments, takes their results, and says when a formula is confirmed.

    It lives in memory, or in a new `file` that `Campaign.open` opens again. Each call is on the disk when it
    returns, and there is nothing to close. Proposals and results depend only on the settings and the log.

    The target is called `y` unless it is given a name or a variable has that one. `measurements` is a table
    of earlier ones to start from. `error_bars` is the standard deviation of results that are told without
    one, or the column of `measurements` that holds theirs. `jobs` and `cluster` say where the searches run,
    and are not stored.
    """

    def __init__(
        self,
        variables: "Ranges" = None,
        *,
        file: Path | None = None,
        target: str | None = None,
        constraints: Iterable[str] | None = (),
        pool: Any = None,
        goal: str | float | None = None,
        error_bars: float | str | None = None,
        measurements: "Table | None" = None,
        engine: "str | Engine" = "auto",
        strategy: str = "auto",
        operators: Iterable[str] | None = None,
        knowledge: "Knowledge | None" = None,
        seed: int = 0,
        jobs: int | None = None,
        cluster: "ClusterLike | None" = None,
        progress: "Listener | None" = None,
    ) -> None:
        from eqscout.campaign.importing import new_results
        from eqscout.campaign.plan import check_storable, plain_settings, target_name
        from eqscout.campaign.settings import Settings
        from eqscout.campaign.sheets import read_sheet
        from eqscout.design.space import Space
        from eqscout.search.registry import resolve_engine

        space = Space.from_ranges(variables, constraints, pool)
        column = error_bars if isinstance(error_bars, str) and measurements is not None else None
        settings = {
            "variables": space.names,
            "space": space.to_dict(),
            "target": target_name(target, space.names),
        }
        settings |= plain_settings(
            engine, strategy, operators, seed, None if column else error_bars, goal, knowledge
        )
        checked = Settings.checked(engine, settings["operators"], seed, jobs, knowledge)
        checked.check_variables(space.names, target_name(target, space.names))
        self._attach(file, jobs, cluster, progress, resolve_engine(engine))
        if file is not None:
            check_storable(resolve_engine(engine))
        entries = [new_settings(settings)]
        if measurements is not None:
            log = Log().extended(entries)
            entries += new_results(
                log, read_sheet(log, measurements, error_bars=column, with_ids=False)
            ).results
        self.store.create(entries)

    @classmethod
    def open(
        cls,
        file: Path,
        *,
        jobs: int | None = None,
        cluster: "ClusterLike | None" = None,
        progress: "Listener | None" = None,
    ) -> "Campaign":
        """The campaign in a file. Any number of processes may have it open."""
        campaign = cls.__new__(cls)
        campaign._attach(os.fspath(file), jobs, cluster, progress, None)
        campaign.log()
        return campaign

    def ask(self, n: int = 1) -> list[Proposal]:
        """Propose `n` points, or as many as a grid or a pool has left.

        They differ from each other and from all earlier ones, unless `repeats` says otherwise.
        """
        if whole_number("n", n, at_least=1) > MOST_AT_ONCE:
            raise InputError(f"At most {MOST_AT_ONCE:,} points can be asked for at once, not {n:,}.")
        self.store.database.check_access("write")
        return self.planner.ask(int(n))

    def ask_again(self, *ids: int) -> list[Proposal]:
        """Propose the settings of earlier runs, to retry or to replicate them. This starts no search."""
        with self.store.transaction("write") as now:
            runs, settable = (
                [telling.known_run(now.log, id) for id in ids],
                telling.space_of(now.log).settings,
            )
            points = (now.log.results.get(run[0].id, run[0]).point for run in runs)
            places = (settable([point.get(name, 0) for name in now.log.names]) for point in points)
            asked = [Entry(Action.ASKED, id, place) for id, place in enumerate(places, now.log.next_id)]
            now.append(asked)
        return now.log.proposals(asked)

    def tell(
        self,
        id: int,
        value: float | None = None,
        *,
        error_bar: float | None = None,
        failed: bool = False,
        impossible: bool = False,
        at: Mapping[str, float] | None = None,
        note: str | None = None,
    ) -> None:
        """Record the result of a proposal. This starts no search.

        `at` holds the settings that were not as asked, and the recorded variables. A run that `failed` may be
        tried again, while the neighbourhood of an `impossible` one is avoided.
        """
        id = telling.checked_id(id)
        self._record(lambda _: telling.report(id, value, error_bar, failed, impossible, at, note))

    def add(
        self,
        at: Mapping[str, float],
        value: float | None = None,
        *,
        error_bar: float | None = None,
        failed: bool = False,
        impossible: bool = False,
        note: str | None = None,
    ) -> int:
        """Record a result that was not asked for, and return its new id."""
        return self._record(lambda _: telling.report(None, value, error_bar, failed, impossible, at, note))

    def correct(
        self,
        id: int,
        value: float | None = None,
        *,
        error_bar: float | None = None,
        failed: bool = False,
        impossible: bool = False,
        at: Mapping[str, float] | None = None,
        note: str | None = None,
    ) -> None:
        """Replace what is given of a result, or bring back a withdrawn one. The old one stays in the log."""

        def correction(log: Log) -> Entry:
            old = telling.last_result(log, id)
            if value is None and not (failed or impossible):
                states = old.action is Action.FAILED, old.action is Action.IMPOSSIBLE
                return telling.report(id, old.value, error_bar, *states, at, note)
            return telling.report(id, value, error_bar, failed, impossible, at, note)

        self._record(correction, correcting=True)

    def withdraw(self, *ids: int, note: str | None = None) -> None:
        """Leave results out from now on, or cancel pending runs. They stay in the log."""
        with self.store.transaction("write") as now:
            now.append(
                [telling.withdrawal(now.log, id, note) for id in dict.fromkeys(map(telling.checked_id, ids))]
            )

    def tell_from(
        self, table: "Table", *, error_bars: str | None = None, new: bool = False, correct: bool = False
    ) -> "Imported":
        """Record the results in a filled sheet, or in any table with the variables and the target.

        A bad row rejects them all, and rows that are on record add nothing. `error_bars` names their column.
        With `new`, a column of ids is not taken for this campaign's. With `correct`, rows replace results.
        """
        from eqscout.campaign.importing import new_results
        from eqscout.campaign.sheets import read_sheet

        sheet = read_sheet(self.log(), table, error_bars=error_bars, with_ids=not new)
        with self.store.transaction("write") as now:
            imported = new_results(now.log, sheet, correcting=correct)
            now.append(imported.results)
        return imported

    def write_sheet(self, path: Path, proposals: Iterable[Proposal] | None = None) -> None:
        """Write the pending runs, or these, to a .csv or .xlsx file with an empty column for the results."""
        from eqscout.campaign.overwriting import check_sheet_path
        from eqscout.campaign.sheets import blank_sheet
        from eqscout.tables import write_sheet

        check_sheet_path(self.log(), path)
        write_sheet(path, *blank_sheet(self.log(), self.pending if proposals is None else proposals))

    def export(self, path: Path, what: str = "runs") -> None:
        """Write the "runs", the "points" alone, the whole "log" or the "formulas" to a .csv or .xlsx file."""
        from eqscout.campaign.export import EXPORTS
        from eqscout.campaign.overwriting import check_export_path
        from eqscout.tables import write_sheet

        if what not in EXPORTS:
            raise UnknownNameError.among("table", what, EXPORTS)
        if self.store.database.path and os.path.exists(path) and self.store.database.path.samefile(path):
            raise InputError(f"{os.fspath(path)!r} is the campaign itself. Choose another name.")
        with self.store.transaction("read") as now:
            grid = EXPORTS[what](now)
        check_export_path(now.log, path)
        write_sheet(path, *grid)

    def change(
        self,
        variables: Mapping[str, Any] | None = None,
        *,
        goal: str | float | None = _UNCHANGED,
        error_bars: float = _UNCHANGED,
    ) -> None:
        """Widen the ranges of some `variables`, set or drop the `goal`, or set the usual error bar."""
        from eqscout.design.goal import Goal

        changes: dict[str, Any] = {}
        if goal is not _UNCHANGED:
            changes["goal"] = None if goal is None else Goal.read(goal).to_text()
        if error_bars is not _UNCHANGED:
            changes["error_bars"] = telling.optional_error_bar(error_bars, "The error bar")
        before = self.log()
        if variables:  # Looking for an allowed setting can take seconds, so the file is not held meanwhile.
            changes["space"] = telling.space_of(before).widened(variables).to_dict()
        with self.store.transaction("write") as now:
            if variables and now.log.settings["space"] != before.settings["space"]:
                changes["space"] = telling.space_of(now.log).widened(variables).to_dict()
            if changes := {name: value for name, value in changes.items() if value != now.log.setting(name)}:
                now.append([new_settings(changes)])
            telling.check_error_bars(now.log, [(f"Run {entry.id}", entry) for entry in now.log.measured])

    def result(self) -> "CampaignResult":
        """Search, if new measurements call for it, and report. Ctrl-C gives the best so far."""
        return self.planner.result()

    def best_so_far(self) -> "CampaignResult":
        """The result of a run that was interrupted. This starts no search."""
        return self.planner.best_so_far()

    def recommend(
        self,
        goal: str | float | None = None,
        *,
        level: float = 0.95,
        fixed: Mapping[str, float] | None = None,
    ) -> "Recommendation":
        """The settings at which the formula is at its "max" or "min", or nearest to a value.

        The goal is by default the campaign's. `fixed` holds some variables at given values.
        """
        return self.planner.recommend(goal, level, fixed)

    def report(self, path: Path) -> None:
        """Write the result, the pending runs and the next points as one HTML file. It gives out no point."""
        from eqscout.report import Subject, check_report_path, write_report

        check_report_path(path)
        write_report(Subject.of_campaign(self), path)

    def figures(self) -> dict[str, "Figure"]:
        """The report's plots by name, as Matplotlib figures."""
        from eqscout.report import Subject, figures

        return figures(Subject.of_campaign(self))

    def log(self) -> Log:
        """All that has been asked and told."""
        return self.store.log()

    @property
    def status(self) -> "Status":
        return self.result().status

    @property
    def pending(self) -> list[Proposal]:
        """The proposals that have no result yet."""
        log = self.log()
        return log.proposals(log.pending)

    @property
    def points(self) -> "pd.DataFrame":
        """One row for each result, in the order told. The target is NaN where a run gave no value."""
        from eqscout.campaign.evidence import points_of

        return points_of(self.log())

    @property
    def ids(self) -> list[int]:
        """The id of each row of `points`."""
        return list(self.log().results)

    @property
    def space(self) -> "Space":
        return telling.space_of(self.log())

    @property
    def target(self) -> str:
        return self.log().target

    @property
    def goal(self) -> str | None:
        goal: str | None = self.log().setting("goal")
        return goal

    @cached_property
    def planner(self) -> "Planner":
        from eqscout.campaign.planner import Planner

        return Planner(self.store, self._jobs, self._cluster, self._engine, self._listener)

    def _attach(
        self,
        file: Path | None,
        jobs: int | None,
        cluster: "ClusterLike | None",
        progress: "Listener | None",
        engine: "Engine | None",
    ) -> None:
        self._jobs = None if jobs is None else whole_number("jobs", jobs, at_least=1)
        self._cluster = None
        if cluster is not None:
            from eqscout.search.hosts.cluster import Cluster

            self._cluster = Cluster.of(cluster)
        self._listener, self._engine = progress, engine
        self.store = Store(file)

    def _record(self, report: Callable[[Log], Entry], *, correcting: bool = False) -> int:
        """The report is made from the log under the lock, so that nobody's change comes in between."""
        with self.store.transaction("write") as now:
            entry = telling.resolved(now.log, report(now.log), correcting=correcting)
            entry = entry._replace(id=entry.id or now.log.next_id)
            telling.check_error_bars(now.log, [(f"Run {entry.id}", entry)])
            now.append([entry])
        if self._listener:
            self.planner.report_result(now.log, entry)
        return entry.id
