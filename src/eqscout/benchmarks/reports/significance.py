"""Whether a difference between two methods is more than chance."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import stats

LEVEL = 0.05
_MOST_RESAMPLES = 2**14


def paired_p(differences: Iterable[float]) -> float:
    """The two-sided p-value of Wilcoxon's signed-rank test, which ignores pairs that tie.

    It is found by flipping signs, so it holds when differences tie too, as counts and successes do.
    """
    unequal = np.array([difference for difference in differences if abs(difference) > 0])
    if len(unequal) < 2:
        return 1.0
    signed_ranks = np.sign(unequal) * stats.rankdata(np.abs(unequal))
    test = stats.permutation_test(
        (signed_ranks,), np.sum, permutation_type="samples", n_resamples=_MOST_RESAMPLES, rng=0
    )
    return float(test.pvalue)


def adjusted(p_values: Sequence[float]) -> list[float]:
    """By Benjamini and Hochberg's rule, since among many problems some will differ by chance."""
    return list(map(float, np.atleast_1d(stats.false_discovery_control(p_values)))) if p_values else []


def tally(gains: Iterable[float]) -> str:
    """How many are zero, positive and negative, as the SP-GEP paper counts them."""
    signs = [(gain > 0) - (gain < 0) for gain in gains]
    return f"{signs.count(0)}/{signs.count(1)}/{signs.count(-1)}"
