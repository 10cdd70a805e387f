"""The next point: the strategy's, unless the stopping rule needs a repeat or a check.

Those are the same under every strategy, so that "confirmed" always means the same.
"""

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.appraisal import Appraisal
from eqscout.design.challenge import challenge
from eqscout.design.evidence import Evidence
from eqscout.design.information import Information
from eqscout.design.repeats import REPEATS_NEEDED, Scatter, groups_of
from eqscout.design.stopping import judge, unrepeated
from eqscout.design.strategies import Strategy, auto
from eqscout.design.verdict import Need
from eqscout.search.digits import is_coarse
from eqscout.search.outcome import Outcome

_LATEST_FIRST_REPEAT = 9
_POINTS_FOR_A_REPEAT = 6
_MOST_REPEATS = 1 / 3


def choose_point(
    strategy: Strategy,
    evidence: Evidence,
    outcome: Outcome | None,
    fitted: int,
    rng: np.random.Generator,
    looks_noisy: bool = False,
) -> Floats:
    """`fitted` is as in `stopping.judge`. `looks_noisy` brings the first repeat forward."""
    if outcome is None:
        return strategy(evidence, outcome, rng)
    for row in unrepeated(outcome.suspects, evidence):
        if not (evidence.pending == evidence.measured[row]).all(axis=1).any():
            return np.asarray(evidence.measured[row])
    trusted = evidence.without(outcome.suspects)
    appraisal = Appraisal(outcome, trusted.problem)
    need = judge(appraisal, fitted, evidence).need
    if trusted.matches(appraisal.formula).all():
        need = need if outcome.best.exact else Need.ANY
    elif _is_repeat_due(appraisal, need, looks_noisy, trusted):
        return _best_to_repeat(appraisal, trusted)
    if need is Need.CHECK:
        return challenge(
            appraisal.formula, fitted - sum(row < fitted for row in outcome.suspects), trusted, rng
        )
    return strategy(trusted, outcome, rng)


def _is_repeat_due(appraisal: Appraisal, need: Need, looks_noisy: bool, evidence: Evidence) -> bool:
    if appraisal.noise.kind in ("error bars", "rounded"):
        return False
    asked = np.vstack([evidence.measured, evidence.pending])
    check, repeats = appraisal.noise_check, len(asked) - len(np.unique(asked, axis=0))
    if check.scatter is Scatter.UNKNOWN:
        return not repeats and (looks_noisy or len(asked) >= _LATEST_FIRST_REPEAT)
    if check.excess == np.inf:
        # A coarse display can show one value twice by chance.
        return repeats < min(REPEATS_NEEDED, len(asked) // 12) and is_coarse(evidence.values)
    if need is Need.REPEAT:
        return repeats < _MOST_REPEATS * len(asked)
    return repeats < min(REPEATS_NEEDED, len(asked) // _POINTS_FOR_A_REPEAT)


def _best_to_repeat(appraisal: Appraisal, evidence: Evidence) -> Floats:
    """Of the points measured least often, the one that teaches most besides. Its residual has no say."""
    asked = np.vstack([evidence.measured, evidence.pending])
    groups = groups_of(asked)
    # Noise that is proportional would not show at a zero.
    uses = np.bincount(groups)[groups[: len(evidence.values)]] + (evidence.values == 0)
    points = evidence.measured[uses == uses.min()]
    return np.asarray(points[np.argmax(auto.worth(Information(appraisal, evidence), points))])
