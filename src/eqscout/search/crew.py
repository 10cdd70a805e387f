"""Share out a team's islands among the cores, and collect their reports.

Where and when a step is taken has no effect on its report (see `team`), so all of this may go by the clock.
"""

import logging
import math
import os
import random
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from weakref import WeakKeyDictionary

from eqscout.search.clock import Clock
from eqscout.search.hosts.cluster import Cluster
from eqscout.search.hosts.helpers import helpers
from eqscout.search.hosts.host import Host, LostError, Order, Reply, Resident, Seat, in_background
from eqscout.search.team import Member, Team

MOST_HELPERS = 15
"""Unless `jobs` asks for more. Each takes about 200 MB."""
_ORDER_SECONDS = 0.1
_ORDER_SECONDS_ON_A_CLUSTER = 0.3
_ORDER_SECONDS_FOR_EACH_HOST = 0.02
_SECONDS_TO_REPLY = 0.05
_SECONDS_BETWEEN_LOOKS = 3.0
_SECONDS_OF_GRACE = 0.5
_SECONDS_OF_SILENCE = 3.0
_MOST_LOSSES = 3
_MOST_STEPS_IN_AN_ORDER = 200
_COMPILED: set[object] = set()


@dataclass(eq=False)
class _Copy:
    """An island on one host. With no host, it is in this process."""

    host: Host | None
    seat: Seat
    steps: int = 0
    reply: Future[Reply] | None = None
    due: float = math.inf
    """When the reply of another process is late."""


@dataclass
class _Whereabouts:
    """An island that moves goes on here until its copy has caught up, so nobody waits for a helper."""

    here: _Copy | None = None
    away: _Copy | None = None
    stays: bool = False
    losses: int = 0
    """Since another process last got it further."""


class Crew:
    """The cores of one search."""

    def __init__(self, jobs: int | None = None, cluster: Cluster | None = None) -> None:
        present = os.cpu_count() or 1
        self._jobs, self._cluster, self._cores = jobs, cluster, min(jobs or present, present)
        self.steps = 0
        """Those taken in this process."""
        self._is_spread = cluster is not None
        self._hosts: list[Host] = []
        self._next_look, self._turn = 0.0, random.Random().randrange(1 << 16)
        self._whereabouts = WeakKeyDictionary[Member[Any], _Whereabouts]()
        self._busy: dict[Future[Reply], _Copy] = {}
        self._threads = ThreadPoolExecutor(self._cores)
        self._say_once = cache(logging.getLogger("eqscout").warning)

    def gather(self, team: Team[Any], clock: Clock, limit: float | None, spent: float) -> None:
        """Hold the team's next meeting. With no time `limit`, `spent` says how near its last one is."""
        expected = math.ceil(team.meetings / spent) if spent else 0
        last_step = max(expected, team.meetings + 1) if limit is None else math.inf
        began = time.monotonic()
        while True:
            self._receive(team, clock, limit is not None)
            left = math.inf if limit is None else limit - clock.seconds()
            has_unread = any(member.unread for member in team.members)
            has_any = has_unread or bool(team.latest)
            if left <= 0 and has_any:
                return team.meet(at_once=True)
            if self._hosts and time.monotonic() > began + self._order_seconds + _SECONDS_OF_SILENCE:
                self._say_once(
                    "Waiting for the cluster's workers, which are busy or are compiling the search."
                )
            self._place(team, limit is not None)
            has_stepped = self._dispatch(team, left, last_step)
            if team.is_ready:
                return team.meet(at_once=False)
            if limit is not None and has_unread and self._is_held_up:
                return team.meet(at_once=True)
            if not has_stepped:  # In short waits, because Ctrl-C cannot end one on Windows.
                wait(self._busy, min(left, 0.2) if has_any else 0.2, FIRST_COMPLETED)

    def close(self) -> None:
        """Give up the islands' seats now, and not whenever Python collects its garbage."""
        for place in self._whereabouts.values():
            for copy in filter(None, (place.here, place.away)):
                copy.seat = Resident()
        self._threads.shutdown(wait=False)

    def spread(self) -> None:
        """The search has proved long enough to be worth other processes, and more islands."""
        if not self._is_spread:
            self._is_spread, self._cores = True, self._cores if self._jobs else usable_cores()

    @property
    def _is_held_up(self) -> bool:
        """By a process that is busy with other work, or is compiling."""
        return any(time.monotonic() > copy.due for copy in self._busy.values())

    def _lanes(self, team: Team[Any]) -> list[Host | None]:
        """A host for each island that can work at once."""
        if not self._cluster:
            if not team.in_python:
                return [None] * self._cores
            spare = self._cores - 1 if self._jobs else min(self._cores - 1, MOST_HELPERS)
            return [None, *helpers(spare if self._is_spread else 0)]
        if time.monotonic() >= self._next_look:
            self._look(self._cluster)
        threads = [1 if team.in_python else host.threads for host in self._hosts]
        lanes: list[Host | None] = [
            host
            for lane in range(max(threads, default=0))
            for host, count in zip(self._hosts, threads, strict=True)
            if lane < count
        ]
        return lanes[: self._jobs] or [None]

    def _look(self, cluster: Cluster) -> None:
        """Each search begins at another worker, so that several at once do not crowd the first."""
        workers = cluster.workers()
        first = self._turn % (len(workers) or 1)
        self._hosts = [*workers[first:], *workers[:first]]
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        if not workers:
            self._say_once("The cluster has no workers left, so the search goes on here.")

    def _place(self, team: Team[Any], is_timed: bool) -> None:
        lanes = self._lanes(team)
        while is_timed and self._is_spread and len(team.members) < len(lanes):
            team.recruit()
        team.tell()
        places = [self._whereabouts.setdefault(member, _Whereabouts()) for member in team.members]
        homeless = [place for place in places if not (place.away or place.stays)]
        if homeless and any(lanes):
            room = Counter(lanes)
            load = Counter(place.away and place.away.host for place in places if place.away or place.stays)
            for place in homeless:
                host = min(room, key=lambda host: load[host] / room[host])
                load[host] += 1
                place.away, place.stays = _Copy(host, host.seat()) if host else None, host is None
        for place in places:
            if not (place.here or place.away):
                place.here = _Copy(None, Resident())

    def _dispatch(self, team: Team[Any], left: float, last_step: float) -> bool:
        """Give an order to each host with a free lane, for its island that is furthest behind.

        True if a step was taken on this thread instead.
        """
        places = [(member, self._whereabouts[member]) for member in team.members]
        copies = [(member, copy) for member, place in places for copy in (place.here, place.away) if copy]
        # Half of the lead at a time, so that the next order is ready before this one is done.
        ends = {
            member: int(min(len(member.news), member.reported + math.ceil(team.lead / 2), last_step))
            for member in team.members
        }
        idle = [(member, copy) for member, copy in copies if not copy.reply and copy.steps < ends[member]]
        idle.sort(key=lambda pair: (bool(self._whereabouts[pair[0]].away), pair[1].steps))
        is_alone = not (self._busy or any(place.away for _, place in places))
        # An engine's first step compiles what it needs, on the thread where Ctrl-C can stop it.
        if is_alone and (team.in_python or self._cores == 1 or team.kind not in _COMPILED):
            if team.is_ready:
                return False
            member, copy = next(pair for pair in idle if not pair[0].unread)
            self._accept(member, copy, copy.seat(_order(team, member, copy, ends[member], 0.0)))
            _COMPILED.add(team.kind)
            return True
        taken = Counter(copy.host for copy in self._busy.values())
        for member, copy in idle:
            threads = copy.host.threads if copy.host else self._cores
            if taken[copy.host] < (1 if team.in_python else threads):
                taken[copy.host] += 1
                seconds = min(self._order_seconds, left - _SECONDS_TO_REPLY) if copy.host else 0.0
                obey = partial(copy.seat, _order(team, member, copy, ends[member], seconds))
                copy.reply = in_background(obey) if copy.host else self._threads.submit(obey)
                copy.due = time.monotonic() + seconds + _SECONDS_OF_GRACE if copy.host else math.inf
                self._busy[copy.reply] = copy
        return False

    @property
    def _order_seconds(self) -> float:
        """Long enough that giving orders takes a small share of anybody's time."""
        usual = _ORDER_SECONDS_ON_A_CLUSTER if self._cluster else _ORDER_SECONDS
        return max(usual, _ORDER_SECONDS_FOR_EACH_HOST * len(self._hosts))

    def _receive(self, team: Team[Any], clock: Clock, is_timed: bool) -> None:
        self._busy = {reply: copy for reply, copy in self._busy.items() if not reply.done()}
        for member in list(team.members):
            place = self._whereabouts.setdefault(member, _Whereabouts())
            for copy in place.here, place.away:
                if copy and (future := copy.reply) and future not in self._busy:
                    copy.reply = None
                    try:
                        reply = future.result()
                    except LostError:
                        self._recover(team, member, is_timed)
                        continue
                    if self._cluster and not team.latest:
                        clock.excuse(reply.compiling)
                    self._accept(member, copy, reply)

    def _accept(self, member: Member[Any], copy: _Copy, reply: Reply) -> None:
        place = self._whereabouts[member]
        copy.steps += reply.steps
        self.steps += 0 if copy.host else reply.steps
        if (new := copy.steps - member.reported) > 0:
            member.unread.extend(reply.reports[-new:])
            member.reported = copy.steps
        if copy.host and new >= 0:
            place.here, place.losses = None, 0

    def _recover(self, team: Team[Any], member: Member[Any], is_timed: bool) -> None:
        """The island is built again, and takes its steps again. Against the clock, a new one is quicker."""
        place, self._next_look = self._whereabouts[member], 0.0
        place.away, place.losses = None, place.losses + 1
        place.stays = place.losses >= _MOST_LOSSES
        if place.stays and not self._cluster:
            self._say_once("The helper processes keep failing, so the search goes on with one core.")
        if is_timed and not place.here:
            self._whereabouts[team.replace(member)] = self._whereabouts.pop(member)


def _order(team: Team[Any], member: Member[Any], copy: _Copy, end: int, seconds: float) -> Order:
    news = member.news[copy.steps : min(end, copy.steps + _MOST_STEPS_IN_AN_ORDER)]
    last_only = team.news is None and member not in team.founders
    wanted = slice(-1 if last_only else member.reported - copy.steps, None)
    return Order(None if copy.steps else partial(team.recipe, member.number), news, seconds, wanted)


def usable_cores() -> int:
    """Within the limits of a container or a batch job."""
    from joblib import cpu_count

    return int(cpu_count())
