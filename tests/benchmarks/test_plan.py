import json

import pytest

from eqscout.benchmarks.plan import plan_suite
from eqscout.benchmarks.records import Run, Score
from eqscout.benchmarks.reports.display import run_line, summary
from eqscout.errors import InputError


def run_of(plan, case, seed=0, recovered=True, **figures):
    figures = {"seconds": 2.0, "formula": "the_formula", **figures}
    return Run(
        case, plan.arms[0], seed, Score(recovered, "recovered" if recovered else "wrong", figures), 100.0
    )


@pytest.mark.parametrize(
    ("suite", "count"),
    [("classic", 51), ("textbook", 60), ("hard", 45), ("discover-textbook", 60), ("ablation", 16)],
)
def test_a_suite_has_its_problems(suite, count):
    names = len({case.name for case in plan_suite(suite).cases})
    assert names == count


def test_parts_and_names_select_problems():
    counts = [len(plan_suite("hard", part=part).cases) for part in ("open", "held-out")]
    assert counts == [30, 15]
    assert [case.name for case in plan_suite("feynman", only=["I.12.1", "I.6.2"]).cases] == [
        "I.6.2",
        "I.12.1",
    ]


@pytest.mark.parametrize("reveal", [False, True])
def test_held_out_problems_show_only_as_totals_unless_revealed(reveal):
    plan = plan_suite("textbook", reveal=reveal)
    runs = [run_of(plan, case, recovered=not case.held_out) for case in plan.cases]
    report = plan.report(runs)
    output = json.dumps(report) + "".join(run_line(plan, run) for run in runs)

    names_shown = sum(case.name in output for case in plan.cases if case.held_out)
    formulas_shown = output.count("the_formula")
    recovered = {part: totals["recovered"] for part, totals in report["totals"].items()}
    assert (names_shown, formulas_shown) == ((20, 120) if reveal else (0, 80))
    assert recovered == {"textbook": 40, "textbook-held-out": 0, "all": 40}


def test_the_message_for_an_unknown_problem_names_no_held_out_one():
    hidden = [case.name for case in plan_suite("hard", part="held-out").cases]
    with pytest.raises(InputError, match="Unknown problem") as caught:
        plan_suite("hard", only=[hidden[0] + "x"])
    leaked = sum(repr(name) in str(caught.value) for name in hidden)
    assert leaked == 0


def test_discover_totals_average_seeds_and_charge_a_miss_the_whole_budget():
    plan = plan_suite("discover-feynman", only=["I.6.2", "I.9.18", "I.12.1"], seeds=[0, 1])
    gaussian, unsolved_by_paper, product = plan.cases
    confirmed = {"status": "confirmed", "rounds": 2, "core_seconds": 3.0}
    runs = [
        run_of(plan, gaussian, 0, points_to_find=10, points_to_confirm=14, **confirmed),
        run_of(
            plan, gaussian, 1, False, points_to_find=None, points_to_confirm=20, false_claim=True, **confirmed
        ),
        run_of(plan, product, 0, points_to_find=3, points_to_confirm=6, **confirmed),
        Run(product, plan.arms[0], 1, Score(False, "crashed"), crashed=True),
        *(run_of(plan, unsolved_by_paper, seed, points_to_find=9, status="unconfirmed") for seed in (0, 1)),
    ]
    report = plan.report(runs)
    expected = {
        "problems": 3,
        "recovered": 2,
        "confirmed": 1.5,
        "false_claims": 0.5,
        "crashed": 0.5,
        "median_points_to_find": 9.5,
        "median_points_to_confirm": 14,
        "core_seconds_a_round": 1.5,
        "solved_by_the_paper": 2,
        "of_those_found": 1,
        "our_points_to_find_those": (10 + 40 + 3 + 40) / 2,
        "paper_points_to_find_those": 43 + 3,
    }
    assert {name: report["totals"]["all"][name] for name in expected} == expected
    assert "46.5" in "".join(summary(report | {"interrupted": False, "warm_up_seconds": 1.0}))


@pytest.mark.parametrize(
    ("suite", "choices", "message"),
    [
        ("feynmann", {}, "Did you mean 'feynman'"),
        ("feynman", {"only": ["I.12.111"]}, "Did you mean 'I.12.11'"),
        ("feynman", {"engine": ["stakgp"]}, "Did you mean 'stackgp'"),
        ("ablation", {"strategy": ["papr"]}, "Did you mean 'paper'"),
        ("feynman", {"strategy": ["paper"]}, "no --strategy"),
        ("ablation", {"seconds": [1]}, "no --time"),
        ("feynman", {"seconds": [0]}, "above 0"),
        ("feynman", {"seconds": [float("nan")]}, "above 0"),
        ("feynman", {"seeds": [1, 1]}, "different"),
        ("feynman", {"seeds": [-1]}, "0 or more"),
        ("feynman", {"part": "held-out"}, "no held-out part"),
        ("hard", {"part": "heldout"}, "Did you mean 'held-out'"),
        ("feynman", {"noise": [5]}, "from 0 to 1"),
        ("feynman", {"task": ["discover"]}, "no --task"),
        ("traps", {"task": ["fit"], "max_points": [9]}, "no --max-points"),
        ("speed", {"noise": [0.1]}, "no --noise"),
        ("measured", {}, "--data FOLDER"),
    ],
)
def test_bad_choices_are_refused(suite, choices, message):
    with pytest.raises(InputError, match=message):
        plan_suite(suite, **choices)


def test_listed_settings_are_crossed_and_those_without_effect_are_merged():
    plan = plan_suite("traps", strategy=["auto", "random"], noise=[0.01])
    assert [plan.label(arm) for arm in plan.arms] == ["discover, auto", "discover, random", "fit"]
    assert len(plan.jobs) == 3 * 18
