"""The next point: the strategy's, unless the stopping rule needs a repeat or a check.

Those are the same under every strategy, so that "confirmed" always means the same.
"""

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.appraisal import Appraisal
from eqscout.design.challenge import challenge
from eqscout.design.coverage import room
from eqscout.design.evidence import Evidence
from eqscout.design.goal import Goal
from eqscout.design.information import Information
from eqscout.design.optimum import goal_point
from eqscout.design.proposing import admissible, can_repeat, is_used_up, same_settings
from eqscout.design.repeats import REPEATS_NEEDED, Scatter, groups_of, repeat_groups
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
    goal: Goal | None = None,
) -> Floats:
    """`fitted` is as in `stopping.judge`. `looks_noisy` brings the first repeat forward.

    Raises `UsedUpError` if no setting is left.
    """
    if outcome is None:
        return admissible(strategy(evidence, outcome, rng), evidence, rng)
    for point in evidence.measured[unrepeated(outcome.suspects, evidence)]:
        if (
            can_repeat(point[None], evidence)[0]
            and not same_settings(point, evidence.pending, evidence.space).any()
        ):
            return admissible(point, evidence, rng, replicate=True)
    trusted = evidence.without(outcome.suspects)
    appraisal = Appraisal(outcome, trusted.problem)
    if goal and (recommended := goal_point(goal, appraisal.estimate, evidence)) is not None:
        return recommended
    verdict = judge(appraisal, fitted, evidence)
    if verdict.switches is not None and (outcome.best.exact or appraisal.is_noisy):
        return admissible(verdict.switches[np.argmax(room(verdict.switches, evidence))], evidence, rng)
    need, may_repeat = verdict.need, False
    if trusted.matches(appraisal.formula).all():
        need = need if outcome.best.exact else Need.ANY
    else:
        may_repeat = appraisal.is_noisy and appraisal.noise.kind != "rounded"
        is_due = _is_repeat_due(appraisal, need, looks_noisy or is_used_up(evidence), trusted)
        if is_due and (repeatable := _exactly_repeatable(trusted)).any():
            return _best_to_repeat(appraisal, trusted, repeatable)
    if need is Need.CHECK:
        checked_from = fitted - sum(row < fitted for row in outcome.suspects)
        point = challenge(appraisal.formula, checked_from, trusted, rng)
    else:
        point = strategy(trusted, outcome, rng)
    return admissible(point, evidence, rng, replicate=may_repeat)


def _exactly_repeatable(evidence: Evidence) -> Bools:
    """Only the very same point shows the noise: not one off the grid, and none with a recorded variable."""
    measured, space = evidence.measured, evidence.space
    is_settable = np.all(space.nearest(measured) == measured, axis=1) & (not space.recorded)
    return np.asarray(is_settable & can_repeat(measured, evidence))


def _is_repeat_due(appraisal: Appraisal, need: Need, looks_noisy: bool, evidence: Evidence) -> bool:
    if appraisal.noise.kind in ("error bars", "rounded"):
        return False
    asked = np.vstack([evidence.measured, evidence.pending])
    check, repeats = appraisal.noise_check, len(asked) - len(np.unique(repeat_groups(asked)))
    if check.scatter is Scatter.UNKNOWN:
        return not repeats and (looks_noisy or len(asked) >= _LATEST_FIRST_REPEAT)
    if check.excess == np.inf:
        # A coarse display can show one value twice by chance.
        return repeats < min(REPEATS_NEEDED, len(asked) // 12) and is_coarse(evidence.values)
    if need is Need.REPEAT:
        return repeats < _MOST_REPEATS * len(asked)
    return repeats < min(REPEATS_NEEDED, len(asked) // _POINTS_FOR_A_REPEAT)


def _best_to_repeat(appraisal: Appraisal, evidence: Evidence, repeatable: Bools) -> Floats:
    """Of the points measured least often, the one that teaches most besides. Its residual has no say."""
    asked = np.vstack([evidence.measured, evidence.pending])
    groups = repeat_groups(asked)
    # Noise would not show at a zero if it is proportional, nor where an instrument is at its limit.
    values, levels = evidence.values, groups_of(evidence.values[:, None])
    uses = np.bincount(groups)[groups[: len(values)]] + ((values == 0) | (np.bincount(levels)[levels] > 1))
    points = evidence.measured[repeatable & (uses == uses[repeatable].min())]
    return np.asarray(points[np.argmax(auto.worth(Information(appraisal, evidence), points))])
