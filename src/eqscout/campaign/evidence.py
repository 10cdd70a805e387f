"""A log as arrays and tables."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from eqscout.arrays import Floats
from eqscout.campaign.log import Action, Log
from eqscout.campaign.telling import space_of
from eqscout.design.evidence import Evidence
from eqscout.search.knowledge import Knowledge


def evidence_of(log: Log, pending: Iterable[Mapping[str, float]] = ()) -> Evidence:
    def places(action: Action) -> Floats:
        return _rows(log, (entry.point for entry in log.results.values() if entry.action is action))

    usual = log.setting("error_bars")
    bars = [entry.error_bar or usual for entry in log.measured]
    return Evidence(
        space=space_of(log),
        measured=places(Action.MEASURED),
        values=np.array([entry.value for entry in log.measured], dtype=float),
        failed=places(Action.FAILED),
        pending=_rows(log, pending),
        error_bars=np.array(bars, dtype=float) if bars and all(bars) else None,
        impossible=places(Action.IMPOSSIBLE),
        knowledge=Knowledge.from_dict(log.setting("knowledge")),
    )


def points_of(log: Log, *, by_id: bool = False) -> pd.DataFrame:
    results = log.results.values()
    values = np.array([entry.value for entry in results], dtype=float)
    rows = np.column_stack([_rows(log, (entry.point for entry in results)), values])
    return pd.DataFrame(
        rows, pd.Index(list(log.results), name="run") if by_id else None, [*log.names, log.target]
    )


def unchanged_rows(earlier: Log, log: Log) -> int:
    """How many of the first measurements are as they were."""
    if earlier.setting("error_bars") != log.setting("error_bars"):
        return 0
    for row, (old, new) in enumerate(zip(earlier.measured, log.measured, strict=False)):
        if (old.point, old.value, old.error_bar) != (new.point, new.value, new.error_bar):
            return row
    return min(len(earlier.measured), len(log.measured))


def _rows(log: Log, points: Iterable[Mapping[str, float]]) -> Floats:
    rows = [[point.get(name, math.nan) for name in log.names] for point in points]
    return np.array(rows, dtype=float).reshape(-1, len(log.names))
