"""A run that chooses its own points on a simulated instrument, and what it cost."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import eqscout
from eqscout.api import Result
from eqscout.arrays import Floats
from eqscout.benchmarks.disguise import Disguise
from eqscout.benchmarks.instrument import Instrument
from eqscout.benchmarks.records import Figures, Settings
from eqscout.design.strategies import STARTING_POINTS

BLIND_STRATEGIES = ("random", "space-filling")
"""Those whose points do not depend on any result."""


class Experiment:
    def __init__(self, instrument: Instrument, disguise: Disguise, settings: Settings, seed: int) -> None:
        assert settings.max_points is not None
        self._instrument, self._disguise, self._settings = instrument, disguise, settings
        self._max_points = settings.max_points
        self._variables = disguise.hide({name: span.declaration for name, span in instrument.law.box.items()})
        self._choices: dict[str, Any] = {
            "engine": settings.engine,
            "strategy": settings.strategy,
            "operators": settings.operators,
            "seed": seed,
            "jobs": 1,
        }
        self._started = self._answered = _clocks()
        self._waits: list[Floats] = []

    def run(self) -> Result:
        if self._settings.stop == "never" and self._settings.strategy in BLIND_STRATEGIES:
            return self._run_as_one_batch()
        return eqscout.discover(
            self._timed_measure,
            self._variables,
            max_points=self._max_points,
            stop_when_confirmed=self._settings.stop != "never",
            **self._choices,
        )

    def run_until(self, is_final: Callable[[Result], bool]) -> Result:
        """The StackGP paper's loop, which stops by looking at the truth."""
        campaign = eqscout.Campaign(self._variables, **self._choices)
        for taken in range(1, self._max_points + 1):
            [proposal] = campaign.ask()
            _tell(campaign, proposal.id, self._timed_measure(**proposal.point))
            if taken >= STARTING_POINTS:
                result = campaign.result()
                if result.status == "interrupted" or is_final(result):
                    break
        return result

    def costs(self) -> Figures:
        """The time so far, and the median wait between a result and the next point."""
        seconds, core_seconds = (_clocks() - self._started).tolist()
        wait, core_wait = np.median(self._waits, axis=0).tolist() if self._waits else (None, None)
        return {
            "seconds": seconds,
            "core_seconds": core_seconds,
            "wait_seconds": wait,
            "wait_core_seconds": core_wait,
        }

    def _run_as_one_batch(self) -> Result:
        campaign = eqscout.Campaign(self._variables, **self._choices)
        for proposal in campaign.ask(self._max_points):
            _tell(campaign, proposal.id, self._measure(**proposal.point))
        return campaign.result()

    def _timed_measure(self, **point: float) -> float:
        # The starting points need no search, and would flatter the median.
        if self._instrument.taken >= STARTING_POINTS:
            self._waits.append(_clocks() - self._answered)
        value = self._measure(**point)
        self._answered = _clocks()
        return value

    def _measure(self, **point: float) -> float:
        return float(self._instrument.read(pd.DataFrame([self._disguise.reveal(point)]))[0])


def _tell(campaign: "eqscout.Campaign", id: int, value: float) -> None:
    failed = not math.isfinite(value)
    campaign.tell(id, None if failed else value, failed=failed)


def _clocks() -> Floats:
    return np.array([time.perf_counter(), time.process_time()])
