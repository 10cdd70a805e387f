"""The loop that answers a campaign's questions with a function."""

import math
import reprlib
from collections.abc import Callable
from typing import TypeAlias

import pandas as pd

from eqscout.campaign.campaign import Campaign
from eqscout.campaign.log import Proposal
from eqscout.campaign.result import Result
from eqscout.design.strategies import STARTING_POINTS
from eqscout.design.values import real_number
from eqscout.errors import EqscoutError

Measure: TypeAlias = Callable[..., object]


class MeasurementError(EqscoutError):
    """The measuring function raised, or returned something that is not a number."""

    def __init__(self, message: str, points: pd.DataFrame) -> None:
        super().__init__(message)
        self.points = points
        """The measurements taken until then."""

    def __reduce__(self) -> tuple[type, tuple[str, pd.DataFrame]]:
        return type(self), (str(self), self.points)


def run(campaign: Campaign, measure: Measure, max_points: int, stop_when_confirmed: bool) -> Result:
    try:
        succeeded = 0
        for _ in range(max_points):
            succeeded += _take(campaign.ask()[0], measure, campaign)
            if succeeded >= STARTING_POINTS:
                result = campaign.result()
                if result.status == "interrupted" or (stop_when_confirmed and result.status == "confirmed"):
                    return result
        return campaign.result()
    except KeyboardInterrupt:
        return campaign.best_so_far()


def _take(proposal: Proposal, measure: Measure, campaign: Campaign) -> bool:
    """Measure one point and tell the campaign. False if the run failed."""
    try:
        returned = measure(**proposal.point)
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
        raise _error(f"raised {cause}", proposal, campaign) from error
    try:
        return _record(returned, proposal, campaign)
    except KeyboardInterrupt:
        # The measurement has been paid for, even if Ctrl-C came before it was written down.
        if proposal in campaign.pending:
            _record(returned, proposal, campaign)
        raise


def _record(returned: object, proposal: Proposal, campaign: Campaign) -> bool:
    value = real_number(returned)
    if value is None:
        shown = " ".join(reprlib.repr(returned).split())
        raise _error(
            f"returned {shown}, which is not a real number (NaN marks a failed run)", proposal, campaign
        )
    succeeded = math.isfinite(value)
    campaign.tell(proposal.id, value if succeeded else None, failed=not succeeded)
    return succeeded


def _error(what: str, proposal: Proposal, campaign: Campaign) -> MeasurementError:
    place = ", ".join(f"{name} = {value:.6g}" for name, value in proposal.point.items())
    return MeasurementError(f"At {place}, the measuring function {what}", campaign.points)
