import itertools

import numpy as np
import pytest

import eqscout
from eqscout.design.strategies import STRATEGIES

BOX = {"m": (1, 5), "v": (0.5, 10, "log")}


def campaign_with(count, law, rng, **options):
    campaign = eqscout.Campaign(BOX, engine=eqscout.Auto(work=1), jobs=1, **options)
    while len(campaign.ids) < count:
        for proposal in campaign.ask(6):
            campaign.tell(proposal.id, law(**proposal.point) * rng.normal(1, 0.01))
    return campaign


def energy(m, v):
    return 0.37 * m * v**2


def test_a_noisy_law_is_confirmed_with_the_help_of_repeats(discover, rng):
    result = discover(lambda m, v: energy(m, v) * rng.normal(1, 0.01), BOX)
    [constant] = result.constants
    assert (result.status, result.settled, result.noise.kind) == ("confirmed", True, "proportional")
    assert abs(constant.value - 0.37) < 3 * constant.error < 0.004
    assert result.points.duplicated(["m", "v"]).sum() >= 4


def test_a_function_may_return_error_bars_and_then_needs_no_repeats(discover, rng):
    result = discover(lambda m, v: (rng.normal(energy(m, v), 0.1), 0.1), BOX)
    assert (result.status, result.noise.kind) == ("confirmed", "error bars")
    assert result.noise.floor == pytest.approx(0.1, rel=0.3)


def test_an_instrument_that_drifts_is_not_confirmed(discover, rng):
    clock = itertools.count()
    result = discover(
        lambda m, v: energy(m, v) * rng.normal(1 + 0.006 * next(clock), 0.01), BOX, max_points=24
    )
    assert result.status == "unconfirmed"
    assert "drift" in result.reason


def test_pure_noise_is_not_confirmed(discover, rng):
    result = discover(lambda m, v: rng.normal(5, 1), BOX, max_points=20)
    assert result.status == "unconfirmed"


def test_a_contradicting_measurement_takes_the_confirmation_back(rng):
    campaign = campaign_with(6, energy, rng)
    while campaign.status != "confirmed" and len(campaign.ids) < 60:
        [proposal] = campaign.ask()
        campaign.tell(proposal.id, energy(**proposal.point) * rng.normal(1, 0.01))
    assert campaign.status == "confirmed"
    [proposal] = campaign.ask()
    campaign.tell(proposal.id, 1.06 * energy(**proposal.point))
    assert campaign.status == "unconfirmed"


def test_rivals_are_shown_where_the_noise_hides_the_form(fit, rng):
    x = np.linspace(1, 1.3, 20)
    result = fit({"x": x, "y": 2.3 * np.exp(0.6 * x) * rng.normal(1, 0.01, 20)})
    assert not result.settled
    assert result.rivals
    for rival in result.rivals:
        assert rival.predict({"x": x}) == pytest.approx(result.formula.predict({"x": x}), rel=0.03)


def test_points_do_not_pile_up_where_the_target_crosses_zero(discover, rng):
    result = discover(
        lambda x: 2.3 * (x - 4.1) * rng.normal(1, 0.01),
        {"x": (1, 9)},
        max_points=24,
        stop_when_confirmed=False,
    )
    assert (abs(result.points["x"] - 4.1) < 0.4).sum() <= 4


def test_a_batch_is_spread_out_and_keeps_away_from_pending_points(rng):
    campaign = campaign_with(24, energy, rng)
    points = np.array([[p.point["m"], p.point["v"]] for p in campaign.ask(4) + campaign.ask(4)])
    places = np.column_stack([(points[:, 0] - 1) / 4, np.log(points[:, 1] / 0.5) / np.log(20)])
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(places, 2)) > 0.02


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_finds_a_noisy_law(discover, rng, strategy):
    def measure(m, v):
        return energy(m, v) * rng.normal(1, 0.01)

    result = discover(measure, BOX, strategy=strategy, max_points=11, engine=eqscout.Auto(work=0.2))
    assert result.formula.predict({"m": [3], "v": [7]}) == pytest.approx([energy(3, 7)], rel=0.03)
