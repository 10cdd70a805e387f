"""Whether new measurements bore out what was predicted for them."""

import numpy as np
from scipy import special

from eqscout.design.appraisal import Appraisal
from eqscout.design.evidence import Evidence
from eqscout.design.information import Information
from eqscout.formula import Formula
from eqscout.search.estimate import Estimate

_BY_CHANCE = 0.003
_NEARLY = 0.04
_FEWEST_POINTS = 5


def is_surprised(estimate: Estimate, news: Evidence) -> bool:
    """Whether a measurement that the estimate has not seen is outside the interval predicted for it."""
    predicted = news.predict(estimate.formula, news.measured)
    noise = estimate.noise.at(predicted) if news.error_bars is None else news.error_bars
    reach = special.stdtrit(max(estimate.freedom, 1), 1 - _BY_CHANCE / 2 / max(len(predicted), 1))
    with np.errstate(all="ignore"):
        allowed = reach * np.hypot(noise, estimate.deviation(news.table(news.measured)))
        return not np.all(np.abs(news.values - predicted) <= allowed)


def moved_beyond_noise(earlier: Formula, appraisal: Appraisal, evidence: Evidence) -> bool:
    """Whether the recommended formula predicts otherwise than the earlier one, whose checks then lapse."""
    information = Information(appraisal, evidence)
    probes = information.probes
    with np.errstate(all="ignore"):
        gaps = evidence.predict(earlier, probes) - evidence.predict(appraisal.formula, probes)
        return not np.mean(np.square(gaps / information.noise(probes))) <= 1


def nearly_predicts(formula: Formula, evidence: Evidence) -> bool:
    """Whether the formula came within a few per cent of the last measurement, as a law does under noise."""
    value, predicted = evidence.values[-1], evidence.predict(formula, evidence.measured[-1:])[0]
    is_near = abs(predicted - value) < _NEARLY * min(abs(value), 2 * np.ptp(evidence.values))
    return bool(is_near and len(evidence.values) >= _FEWEST_POINTS)
