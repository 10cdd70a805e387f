"""Ask and tell, the campaign file, and the loop that drives a function or a command."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eqscout.campaign.campaign import Campaign
from eqscout.campaign.database import StorageError
from eqscout.campaign.log import Proposal
from eqscout.campaign.measuring import MeasurementError

if TYPE_CHECKING:
    from eqscout.campaign.progress import Progress
    from eqscout.campaign.result import Result

__all__ = ["Campaign", "MeasurementError", "Progress", "Proposal", "Result", "StorageError"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """These two bring NumPy with them, which `tell` does without."""
        if name in ("Progress", "Result"):
            return getattr(import_module(f"{__name__}.{name.lower()}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
