"""Find the formula behind an experiment from as few measurements as possible."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eqscout.errors import EqscoutError, InputError, UnknownNameError

if TYPE_CHECKING:
    from eqscout.api import Progress, Result, discover, fit, load
    from eqscout.campaign import Campaign, MeasurementError, Proposal, StorageError
    from eqscout.design.optimum import Recommendation
    from eqscout.design.space import UsedUpError
    from eqscout.estimator import SymbolicRegressor
    from eqscout.formula import Formula
    from eqscout.search.auto import Auto
    from eqscout.search.gep import GEP
    from eqscout.search.knowledge import Knowledge
    from eqscout.search.stackgp import StackGP
    from eqscout.tables import read_table

    __version__: str

__all__ = [
    "GEP",
    "Auto",
    "Campaign",
    "EqscoutError",
    "Formula",
    "InputError",
    "Knowledge",
    "MeasurementError",
    "Progress",
    "Proposal",
    "Recommendation",
    "Result",
    "StackGP",
    "StorageError",
    "SymbolicRegressor",
    "UnknownNameError",
    "UsedUpError",
    "__version__",
    "discover",
    "fit",
    "load",
    "read_table",
]

# Each is imported on first use, because NumPy, pandas and numba together take about a second to load.
_HOMES = {
    "Auto": "eqscout.search.auto",
    "Campaign": "eqscout.campaign",
    "Formula": "eqscout.formula",
    "GEP": "eqscout.search.gep",
    "Knowledge": "eqscout.search.knowledge",
    "MeasurementError": "eqscout.campaign",
    "Progress": "eqscout.api",
    "Proposal": "eqscout.campaign",
    "Recommendation": "eqscout.design.optimum",
    "Result": "eqscout.api",
    "StackGP": "eqscout.search.stackgp",
    "StorageError": "eqscout.campaign",
    "SymbolicRegressor": "eqscout.estimator",
    "UsedUpError": "eqscout.design.space",
    "discover": "eqscout.api",
    "fit": "eqscout.api",
    "load": "eqscout.api",
    "read_table": "eqscout.tables",
}

if not TYPE_CHECKING:  # Type checkers would otherwise accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
