"""Drive an engine's run from meeting to meeting.

Islands meet after fixed amounts of work, so one seed gives one answer however many cores there are.
"""

from collections.abc import Callable
from dataclasses import dataclass

from eqscout.formula import Formula
from eqscout.search.clock import Clock
from eqscout.search.crew import Crew
from eqscout.search.engine import Run
from eqscout.search.hosts.helpers import has_helpers

# Most searches end within a few steps, and a helper process takes about thirty to start.
_STEPS_ALONE = 6
_STEPS_WORTH_SPREADING = 40


@dataclass(frozen=True)
class SearchProgress:
    fraction: float
    candidates: int
    leader: Formula | None = None


def run_islands(
    run: Run,
    crew: Crew,
    effort: float,
    clock: Clock,
    time_limit: float | None,
    progress: Callable[[float], None],
) -> bool:
    """Search until the time limit (if none, the budget of work) is spent. True if the run finished first."""
    while True:
        if team := run.team:
            crew.gather(team, clock, time_limit, run.spent)
        finished = run.exchange()
        fraction = run.spent / effort if time_limit is None else clock.seconds() / time_limit
        progress(min(fraction, 1.0))
        if finished or fraction >= 1:
            return finished
        is_long = time_limit is not None or crew.steps > _STEPS_WORTH_SPREADING * run.spent
        if is_long and (crew.steps >= _STEPS_ALONE or has_helpers()):
            crew.spread()
