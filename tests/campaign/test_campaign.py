import dataclasses
import math

import pytest

from eqscout import Campaign, StackGP
from eqscout.errors import InputError

QUICK = StackGP(runs=2, generations=40)
BOX = {"m": (1, 5), "v": (0.1, 10, "log")}


def energy(m, v):
    return 0.5 * m * v**2


def answer(campaign, law, n=1):
    for proposal in campaign.ask(n):
        campaign.tell(proposal.id, law(**proposal.point))


def test_asking_twice_gives_the_same_different_points_as_asking_for_two():
    campaign = Campaign(BOX)
    first, second = *campaign.ask(), *campaign.ask()
    assert [first, second] == Campaign(BOX).ask(2) == campaign.pending
    assert (first.id, second.id) == (1, 2)
    assert first.point != second.point
    assert first != Campaign(BOX, seed=1).ask()[0]


def test_a_proposal_cannot_change_the_record():
    campaign = Campaign(BOX)
    (proposal,) = campaign.ask()
    with pytest.raises(dataclasses.FrozenInstanceError):
        proposal.id = 7
    proposal.point["m"] = -1
    campaign.tell(proposal.id, 2)
    assert campaign.points["m"][0] >= 1


def test_results_may_come_in_any_order_and_may_fail():
    campaign = Campaign(BOX, target="E")
    first, second, third = campaign.ask(3)
    campaign.tell(third.id, -4)
    campaign.tell(first.id, failed=True)
    rows = campaign.points.to_dict("records")
    assert rows[0] == {**third.point, "E": -4}
    assert math.isnan(rows[1]["E"])
    assert campaign.pending == [second]


def test_there_is_no_formula_before_a_measurement():
    result = Campaign(BOX).result()
    assert (result.formula, result.status, len(result.points)) == (None, "unconfirmed", 0)
    assert result.to_dict()["formula"] is None


def test_looking_at_the_result_changes_nothing():
    def run(look):
        campaign = Campaign(BOX, engine=QUICK, jobs=1)
        for batch in (3, 2, 1):
            for proposal in campaign.ask(batch):
                campaign.tell(proposal.id, math.gamma(proposal.point["m"]) + math.erf(proposal.point["v"]))
                if look:
                    campaign.result()
        return campaign.result().to_dict(), campaign.ask()

    assert run(look=True) == run(look=False)


def test_a_batch_confirms_and_a_contradiction_takes_it_back():
    campaign = Campaign(BOX, engine=QUICK, jobs=1)
    answer(campaign, energy, 6)
    searched = campaign.result()
    assert searched.status == "unconfirmed"
    answer(campaign, energy, 5)
    assert campaign.status == "confirmed"
    assert campaign.result().formula == searched.formula
    assert campaign.result().candidates == searched.candidates
    answer(campaign, lambda m, v: 1.01 * energy(m, v))
    assert campaign.status == "unconfirmed"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((9, 1.0), {}, "No proposal has the id 9"),
        (("2", 1.0), {}, "whole number"),
        ((1, 2.0), {}, "already been told, as 1.5"),
        ((2,), {}, "failed=True"),
        ((2, math.nan), {}, "failed=True"),
        ((2, "3.5"), {}, "finite number, not '3.5'"),
        ((2, 1.0), {"failed": True}, "not both"),
    ],
)
def test_a_bad_tell_is_refused_and_leaves_the_log_as_it_was(arguments, options, message):
    campaign = Campaign(BOX)
    campaign.ask(2)
    campaign.tell(1, 1.5)
    with pytest.raises(InputError, match=message):
        campaign.tell(*arguments, **options)
    assert list(campaign.points["y"]) == [1.5]


def test_asking_for_no_points_is_refused():
    with pytest.raises(InputError, match="n must be"):
        Campaign(BOX).ask(0)


def test_the_target_never_shares_a_name_with_a_variable():
    assert list(Campaign({"x": (0, 1), "y": (0, 1)}).points) == ["x", "y", "result"]
    with pytest.raises(InputError, match="target 'm' has the name of a variable"):
        Campaign(BOX, target="m")
