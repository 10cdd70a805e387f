"""Checks what a result says of itself against the truth: its suspects, its form and its intervals."""

import numpy as np
import pandas as pd

from eqscout.api import Result
from eqscout.arrays import Floats
from eqscout.benchmarks.instrument import Instrument
from eqscout.benchmarks.judge import Verdict
from eqscout.benchmarks.records import Figures


def suspect_figures(result: Result, instrument: Instrument) -> Figures:
    suspects = set(result.suspects)
    if instrument.slipped is None or instrument.slipped >= len(result.points):
        return {"false_suspects": len(suspects)}
    slipped = result.points.index[instrument.slipped]
    return {"slip_reported": slipped in suspects, "false_suspects": len(suspects - {slipped})}


def noise_figures(result: Result, verdict: Verdict) -> Figures:
    return {
        "error_over_noise": verdict.error_over_noise,
        "refitted_error": verdict.refitted_error,
        "settled": bool(result.settled),
        "settled_agrees": bool(result.settled) == verdict.recovered,
    }


def coverage_figures(
    result: Result, verdict: Verdict, fresh: pd.DataFrame, clean: Floats, measured: Floats
) -> Figures:
    """How often the 95% intervals of a formula of the right form hold what they should."""
    bands = result.predict(fresh, level=0.95)
    covered = [c.low <= c.value * verdict.factors[abs(c.value)] <= c.high for c in result.constants]
    return {
        "constants": len(covered),
        "constants_covered": int(sum(covered)),
        # Without a real constant the formula is the law, and a sure hit would flatter the mean.
        "law_covered_percent": _percent_within(clean, bands["low"], bands["high"]) if covered else None,
        "measurements_covered_percent": _percent_within(
            measured, bands["measurement_low"], bands["measurement_high"]
        ),
    }


def _percent_within(values: Floats, low: "pd.Series[float]", high: "pd.Series[float]") -> float:
    return 100 * float(np.mean((low.to_numpy() <= values) & (values <= high.to_numpy())))
