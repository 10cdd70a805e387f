"""The work that the suite `scale` times, each in a new process. It imports only what a user would."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eqscout.api import Result, discover, fit
from eqscout.benchmarks.worker import peak_megabytes
from eqscout.campaign import Campaign
from eqscout.formula import Formula

BOX = (1.0, 5.0)
_SLIP_EVERY = 10_007
_ROUNDS = 3


@dataclass(frozen=True)
class Work:
    law: str
    """Of `x0` to `x3`. The other columns are irrelevant."""
    rows: int
    columns: int
    noise: float = 0.0
    """A share of each value."""
    engine: str = "auto"
    time_limit: float | None = None
    has_slips: bool = False

    @property
    def names(self) -> list[str]:
        return [f"x{place}" for place in range(self.columns)]

    @property
    def megabytes(self) -> float:
        return self.rows * (self.columns + 1) * 8 / 1e6

    @property
    def slips(self) -> range:
        """The rows whose value is ten times too large."""
        return range(0, self.rows * self.has_slips, _SLIP_EVERY)

    def table(self, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        values = rng.uniform(*BOX, (self.columns + 1, self.rows))
        values[-1] = Formula.parse(self.law).predict(dict(zip(self.names, values, strict=False)))
        values[-1] *= rng.normal(1, self.noise, self.rows)
        values[-1, self.slips] *= 10
        return pd.DataFrame(values.T, columns=[*self.names, "y"], copy=False)


class Timed(NamedTuple):
    seconds: float
    core_seconds: float
    megabytes: float | None
    """The peak of the whole process."""
    answer: dict[str, Any]
    """As `Result.to_dict`, without the measurements."""


def fitting(work: Work, seed: int) -> Timed:
    table = work.table(seed)
    return _timed(lambda: fit(table, engine=work.engine, time_limit=work.time_limit, seed=seed, jobs=1))


def estimating(work: Work, seed: int) -> Timed:
    from eqscout.estimator import SymbolicRegressor

    table, model = work.table(seed), SymbolicRegressor(work.engine, work.time_limit, random_state=seed)
    return _timed(lambda: model.fit(table.iloc[:, :-1], table["y"]).result_)


def predicting(work: Work, seed: int) -> Timed:
    table = work.table(seed)
    result = fit(table[:1000], seed=seed, jobs=1)
    return _timed(lambda: (result.predict(table), result)[1])


def discovering(work: Work, seed: int) -> Timed:
    """`rows` is the most that it may measure."""
    law, box = Formula.parse(work.law), dict.fromkeys(work.names, BOX)
    return _timed(
        lambda: discover(lambda **point: law.predict(point)[0], box, max_points=work.rows, seed=seed, jobs=1)
    )


def campaigning(work: Work, seed: int) -> Timed:
    """Take in earlier measurements, and then ask and tell a few times."""
    law, rng, table = Formula.parse(work.law), np.random.default_rng(seed), work.table(seed)

    def run() -> Result:
        campaign = Campaign(dict.fromkeys(work.names, BOX), measurements=table, seed=seed, jobs=1)
        for _ in range(_ROUNDS):
            (trial,) = campaign.ask()
            campaign.tell(trial.id, law.predict(trial.point)[0] * rng.normal(1, work.noise))
        return campaign.result()

    return _timed(run)


def write_files(work: Work, seed: int, table: Path, saved: Path | None) -> None:
    rows = work.table(seed)
    np.savetxt(
        table, rows, "%.8g" if work.noise else "%.17g", ",", header=",".join(rows.columns), comments=""
    )
    if saved:
        fit(rows[:1000], seed=seed, jobs=1).save(saved)


def _timed(call: Callable[[], Result]) -> Timed:
    start, used = time.perf_counter(), time.process_time()
    result = call()
    seconds, used = time.perf_counter() - start, time.process_time() - used
    return Timed(seconds, used, peak_megabytes(), result.to_dict() | {"measurements": None})
