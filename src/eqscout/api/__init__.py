"""`discover` for an experiment that can be run, and `fit` for a table that already exists."""

from eqscout.api.discovery import discover
from eqscout.api.fitting import fit
from eqscout.campaign import Progress, Result
from eqscout.campaign.saving import load

__all__ = ["Progress", "Result", "discover", "fit", "load"]
