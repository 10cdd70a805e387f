"""A run's islands as the run sees them: it tells them news, and they send reports.

An island is a function of its recipe and of the news that it has had, and of nothing else. So it may be
built anywhere, work ahead of the others, or be built again after a loss, and its reports stay the same.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

Report = TypeVar("Report")
_Made = TypeVar("_Made", covariant=True)

_MEETINGS_FOR_A_STEP_OF_LEAD = 4
_LONGEST_LEAD = 96


class Island(Protocol[_Made]):
    def advance(self, news: Any) -> _Made:
        """Do a fixed amount of work, of about a thirtieth of a second. The report is never changed later."""


@dataclass(eq=False)
class Member(Generic[Report]):
    number: int
    news: list[Any] = field(default_factory=list)
    """For each step that it may take, from its first."""
    reported: int = 0
    """How many steps it has reported."""
    unread: deque[Report] = field(default_factory=deque)


class Team(Generic[Report]):
    """A meeting takes one report from each founder. Others may join, and nobody waits for them."""

    def __init__(
        self,
        recipe: Callable[[int], Island[Report]],
        size: int,
        news: Any = None,
        in_python: bool = False,
        is_final: Callable[[Report], bool] = lambda report: False,
    ) -> None:
        """`recipe` builds the island of a number, and can be pickled.

        Islands that work `in_python` hold the GIL. Those with no `news` are independent, and each of their
        reports replaces the one before. A meeting does not wait for the founders that come after one
        whose report `is_final`.
        """
        self.recipe, self.size, self.news, self.in_python = recipe, size, news, in_python
        self.kind = getattr(recipe, "func", recipe)
        """The same for teams that run the same compiled code."""
        self.members: list[Member[Report]] = []
        self.latest: dict[int, Report] = {}
        """The last report of each island, by its number."""
        self.fresh: list[Report] = []
        """The reports that came to the last meeting."""
        self.meetings = 0
        self._is_final, self._replaced = is_final, list[Member[Report]]()
        for _ in range(size):
            self.recruit()

    @property
    def founders(self) -> list[Member[Report]]:
        return self.members[: self.size]

    @property
    def is_ready(self) -> bool:
        return all(member.unread for member in self._awaited())

    @property
    def lead(self) -> int:
        """How many steps an island may be ahead of the meetings, which is also the age of its news."""
        if self.news is None:
            return _LONGEST_LEAD
        return min(1 + self.meetings // _MEETINGS_FOR_A_STEP_OF_LEAD, _LONGEST_LEAD)

    def recruit(self) -> Member[Report]:
        self.members.append(Member(len(self.members) + len(self._replaced)))
        return self.members[-1]

    def replace(self, member: Member[Report]) -> Member[Report]:
        """What it has reported still comes to the next meeting."""
        self.members.remove(member)
        self._replaced.append(member)
        return self.recruit()

    def tell(self) -> None:
        """Give the present news to each step that the lead now allows."""
        lead = self.lead
        for member in self.members:
            member.news += [self.news] * (member.reported - len(member.unread) + lead - len(member.news))

    def meet(self, at_once: bool) -> None:
        """One held `at_once`, against the clock, waits for nobody and takes every report that there is."""
        self.meetings, self.fresh = self.meetings + 1, []
        others = [*self.members[0 if at_once else self.size :], *self._replaced]
        due = [] if at_once else [(member, 1) for member in self._awaited()]
        due += [(member, len(member.unread)) for member in others]
        for member, count in due:
            for _ in range(count):
                self.latest[member.number] = member.unread.popleft()
                self.fresh.append(self.latest[member.number])

    def _awaited(self) -> Iterator[Member[Report]]:
        for member in self.founders:
            yield member
            if member.unread and self._is_final(member.unread[0]):
                return


def numbered_seed(seed: np.random.SeedSequence, number: int) -> np.random.SeedSequence:
    """Unlike `seed.spawn`, this leaves the seed as it was, and needs no other number to come first."""
    return np.random.SeedSequence(seed.generate_state(4 * number + 4)[-4:])
