"""What trips up people who run real experiments."""

import math

import numpy as np
import pandas as pd
import pytest

from eqscout import Campaign, InputError
from eqscout.design.space import UsedUpError

BOX = {"m": (1, 5), "v": (0.1, 10, "log")}


def test_a_break_between_asks_changes_nothing(campaign, file):
    before = campaign.ask(3)
    assert [*before, *Campaign.open(file).ask(3)] == Campaign(BOX).ask(6)


def test_two_askers_get_different_points(campaign, file):
    [one], [other] = campaign.ask(), Campaign.open(file).ask()
    assert one.id != other.id
    assert one.point != other.point


def test_a_small_grid_is_used_up_without_a_repeat(file, answer):
    campaign = Campaign({"a": (1, 3, "int"), "b": {2, 7}}, file=file, jobs=1)
    asked = answer(campaign, 4, lambda a, b: a * b) + answer(campaign, 4, lambda a, b: a * b)
    assert sorted(tuple(each.point.values()) for each in asked) == [(a, b) for a in (1, 2, 3) for b in (2, 7)]
    assert all(type(each.point["a"]) is int for each in asked)
    with pytest.raises(UsedUpError, match="used up"):
        campaign.ask()
    [replicate] = campaign.ask_again(2)
    assert (replicate.id, replicate.point, replicate.repeats) == (7, asked[1].point, 2)


@pytest.mark.parametrize("relation", ["<=", "="])
def test_seven_fractions_obey_their_sum_from_the_first_point(file, answer, relation):
    Campaign(
        dict.fromkeys("abcdefg", (0, 1)), file=file, constraints=[f"{' + '.join('abcdefg')} {relation} 1"]
    )
    for batch in (4, 2):
        answer(Campaign.open(file, jobs=1), batch, lambda a, **others: 3 * a)
    fractions = Campaign.open(file).points.drop(columns="y")
    assert (fractions >= 0).all(axis=None)
    assert fractions.sum(axis=1).between(0 if relation == "<=" else 1 - 1e-12, 1 + 1e-12).all()


def test_a_result_is_used_where_it_was_measured(campaign):
    places = [{"m": 5.2, "v": 3.0}, {"m": 0.9, "v": 0.7}, {"m": 2.0, "v": 10.5}, {"m": 3.3, "v": 1.9}]
    for proposal, at in zip(campaign.ask(4), places, strict=True):
        campaign.tell(proposal.id, 0.5 * at["m"] * at["v"] ** 2, at=at)
    assert campaign.points[["m", "v"]].to_dict("records") == places
    assert campaign.result().formula.predict({"m": [20], "v": [30]}) == pytest.approx([9000])


def test_settings_that_are_not_named_are_as_asked(campaign):
    [proposal] = campaign.ask()
    campaign.tell(proposal.id, 1.0, at={"m": 2})
    assert campaign.points.to_dict("records") == [{"m": 2, "v": proposal.point["v"], "E": 1}]


@pytest.mark.parametrize("remedy", ["correct", "withdraw"])
def test_a_mistyped_result_is_put_right_and_stays_on_record(campaign, answer, tmp_path, remedy):
    first = answer(campaign, 4)[0]
    right = float(campaign.points["E"][0])
    campaign.correct(first.id, 10 * right)
    answer(campaign)  # The typo is now part of a search that later ones build on.
    campaign.correct(first.id, right) if remedy == "correct" else campaign.withdraw(first.id, note="typo")
    result = campaign.result()
    assert campaign.ids == [1, 2, 3, 4, 5][remedy == "withdraw" :]
    assert result.formula.predict({"m": [20], "v": [30]}) == pytest.approx([9000])
    assert not result.suspects
    campaign.export(tmp_path / "runs.csv")
    assert pd.read_csv(tmp_path / "runs.csv")["earlier results"][0] == f"was {right}, was {10 * right}"


def test_a_correction_keeps_what_it_does_not_name(file):
    campaign = Campaign(BOX, file=file)
    id = campaign.add({"m": 2, "v": 3}, 9.0, error_bar=0.1)
    campaign.withdraw(id)
    campaign.correct(id, at={"v": 4})
    [entry] = campaign.log().measured
    assert (entry.point, entry.value, entry.error_bar) == ({"m": 2, "v": 4}, 9.0, 0.1)


def test_a_correction_takes_a_confirmation_back(confirmed):
    confirmed.ask()
    confirmed.correct(2, 1.5 * confirmed.points["E"][1])
    assert confirmed.status == "unconfirmed"


def test_a_cancelled_run_is_no_longer_pending_but_may_still_be_told(campaign):
    first, second = campaign.ask(2)
    campaign.withdraw(first.id)
    assert campaign.pending == [second]
    campaign.tell(first.id, 2.0)
    assert campaign.ids == [first.id]


def test_a_failed_setting_is_offered_again_and_an_impossible_one_is_not():
    campaign = Campaign({"n": (1, 2, "int")})
    failed, impossible = campaign.ask(2)
    campaign.tell(failed.id, failed=True)
    campaign.tell(impossible.id, impossible=True)
    assert [(each.point, each.repeats) for each in campaign.ask(2)] == [(failed.point, failed.id)]


def test_the_neighbourhood_of_an_impossible_setting_is_avoided():
    campaign = Campaign({"x": (0, 1)}, strategy="random")
    campaign.add({"x": 0.5}, impossible=True)
    assert min(abs(each.point["x"] - 0.5) for each in campaign.ask(40)) > 0.05


def test_a_target_with_the_name_of_an_input_leaves_no_file(file):
    with pytest.raises(InputError, match="target 'm' has the name of a variable"):
        Campaign(BOX, file=file, target="m")
    assert not file.exists()


def test_a_wider_range_must_be_checked_before_the_formula_is_confirmed_again(confirmed, file, answer):
    for _ in range(8):
        answer(confirmed)
    confirmed.change({"m": (1, 50)})
    reopened = Campaign.open(file, jobs=1)
    assert reopened.status == "unconfirmed"
    assert max(each.point["m"] for each in answer(reopened, 6)) > 40
    assert reopened.status == "confirmed"


def test_a_recorded_variable_comes_with_each_result(file):
    campaign = Campaign({"x": (1, 2), "humidity": "recorded"}, file=file, jobs=1)
    proposals = campaign.ask(5)
    assert list(proposals[0].point) == ["x"]
    with pytest.raises(InputError, match="'humidity' is missing"):
        campaign.tell(1, 2.0)
    campaign.tell(1, failed=True)
    for proposal, humidity in zip(proposals[1:], (0.31, 0.77, 0.42, 0.59), strict=True):
        campaign.tell(proposal.id, 3 * proposal.point["x"] / humidity, at={"humidity": humidity})
    assert campaign.result().formula.predict({"x": [5], "humidity": [0.1]}) == pytest.approx([150])
    assert math.isnan(campaign.points["humidity"][0])
    assert campaign.ask_again(2)[0].point == proposals[1].point


def test_a_pool_is_kept_in_the_file(file):
    pool = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (9, 2)), columns=["a", "b"])
    Campaign(file=file, pool=pool)
    asked = [each.point for each in Campaign.open(file).ask(20)]
    assert sorted(asked, key=str) == sorted(pool.to_dict("records"), key=str)


def test_error_bars_set_the_uncertainty_and_each_result_may_have_its_own(file):
    def slope(**own):
        campaign = Campaign({"x": (1, 9)}, error_bars=0.1, operators=["mul"], jobs=1)
        for x, noise in enumerate((0.05, -0.11, 0.02, 0.13, -0.07, -0.04), 1):
            campaign.add({"x": x}, 2.7183 * x + noise, **own)
        assert campaign.result().noise.kind == "error bars"
        return campaign.result().constants[0]

    assert slope().error == pytest.approx(0.1 / math.sqrt(91), rel=0.1)
    assert slope(error_bar=0.3).error == pytest.approx(3 * slope().error, rel=0.1)


def test_results_with_and_without_error_bars_need_a_usual_one(campaign):
    campaign.ask(2)
    campaign.tell(1, 1.0)
    with pytest.raises(InputError, match="Run 2 has an error bar, but others have none"):
        campaign.tell(2, 2.0, error_bar=0.1)
    campaign.change(error_bars=0.2)
    campaign.tell(2, 2.0, error_bar=0.1)
    with pytest.raises(InputError, match="others have none"):
        campaign.change(error_bars=None)
    assert campaign.log().setting("error_bars") == 0.2


def test_a_recommendation_needs_a_goal_and_measurements(campaign, answer):
    with pytest.raises(InputError, match="no goal"):
        campaign.recommend()
    with pytest.raises(InputError, match="needs 3 measurements"):
        campaign.recommend("max")
    answer(campaign, 4)
    best = campaign.recommend(9, fixed={"m": 2})
    assert best.point == pytest.approx({"m": 2, "v": 3})
    assert "not confirmed" in str(best)
