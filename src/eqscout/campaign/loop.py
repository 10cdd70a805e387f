"""The loop that answers a campaign's questions with a function."""

from collections import deque
from contextlib import suppress
from dataclasses import replace

from eqscout.campaign.campaign import Campaign
from eqscout.campaign.goal_result import CampaignResult
from eqscout.campaign.measuring import Bench, Measure
from eqscout.design.space import UsedUpError
from eqscout.design.strategies import STARTING_POINTS
from eqscout.errors import EqscoutError

_POINTS_IN_RESERVE = 4  # for new checks, should the rival win


def run(
    campaign: Campaign, measure: Measure, max_points: int, stop_when_confirmed: bool, parallel: int = 1
) -> CampaignResult:
    """Runs that are pending come first, so one that was cut off goes on as if it had not been."""
    bench = Bench(campaign, measure, parallel)
    try:
        return _run(campaign, bench, max_points, stop_when_confirmed)
    except KeyboardInterrupt:
        bench.abandon()
        return campaign.best_so_far()
    except Exception as error:
        bench.finish()
        if isinstance(error, EqscoutError):
            with suppress(EqscoutError):  # The fault may be in the campaign's file.
                error.points = campaign.points
        raise


def _run(campaign: Campaign, bench: Bench, max_points: int, stop_when_confirmed: bool) -> CampaignResult:
    waiting = deque(campaign.pending)
    while True:
        log, used_up = campaign.log(), None
        wanted = min(bench.free, max_points - len(log.results.keys() | bench.running))
        if len(log.measured) >= STARTING_POINTS:
            result = campaign.result()
            if result.status == "interrupted":
                raise KeyboardInterrupt
            if stop_when_confirmed and _is_finished(result, max_points - len(log.results)):
                wanted = 0
        if wanted > len(waiting):
            try:
                waiting += campaign.ask(wanted - len(waiting))
            except UsedUpError as error:
                used_up = error
        starting = [waiting.popleft() for _ in range(min(wanted, len(waiting)))]
        if not starting and not bench.running:
            result = campaign.result()
            return replace(result, reason=f"{result.reason} {used_up}") if used_up else result
        bench.advance(starting)


def _is_finished(result: CampaignResult, points_left: int) -> bool:
    """Confirmed, with any goal measured, and with no rival that the points left could rule out."""
    can_separate = (result.points_to_separate or points_left) + _POINTS_IN_RESERVE <= points_left
    is_goal_measured = result.recommendation is None or result.recommendation.measured is not None
    return result.status == "confirmed" and is_goal_measured and not can_separate
