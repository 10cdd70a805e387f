"""Ask and tell, and the loop that drives a measuring function."""

from eqscout.campaign.campaign import Campaign
from eqscout.campaign.log import Proposal
from eqscout.campaign.loop import MeasurementError
from eqscout.campaign.progress import Progress
from eqscout.campaign.result import Result

__all__ = ["Campaign", "MeasurementError", "Progress", "Proposal", "Result"]
