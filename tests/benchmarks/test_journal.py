import math
from dataclasses import replace

import pytest

from eqscout.benchmarks.journal import Journal
from eqscout.benchmarks.plan import plan_suite
from eqscout.benchmarks.records import Run, Score
from eqscout.errors import InputError

FORMAT_1 = (
    '{"name": "I.12.1", "seed": 0, "settings": {}, "passed": true, "verdict": "recovered", "seconds": 0.5, '
    '"crashed": false, "peak_megabytes": 300.0, "key": "355bb653b02e65a2", "format": 1}\n'
)


def run_of(job, **figures):
    return Run(*job, Score(True, "recovered", {"seconds": 0.5, **figures}), 300.0)


def test_the_first_format_is_read(tmp_path):
    plan = plan_suite("feynman", only=["I.12.1"])
    journal = Journal(tmp_path, plan)
    journal.path.write_text(FORMAT_1)
    assert journal.saved() == [run_of(plan.jobs[0])]


@pytest.mark.parametrize(
    ("choices", "reused"),
    [
        ({"seconds": [5.0], "noise": [0]}, 1),
        ({"engine": ["stackgp", "auto"], "seeds": [1, 0]}, 1),
        ({"engine": ["stackgp"]}, 0),
        ({"noise": [0.01]}, 0),
        ({"seconds": [4]}, 0),
        ({"rows": [25]}, 0),
        ({"operators": [("mul",)]}, 0),
        ({"seeds": [1]}, 0),
    ],
)
def test_a_run_is_reused_only_for_its_own_settings(tmp_path, choices, reused):
    plan = plan_suite("feynman")
    Journal(tmp_path, plan).save(run_of(plan.jobs[0]))
    assert len(Journal(tmp_path, plan_suite("feynman", **choices)).saved()) == reused


def test_a_problem_that_was_edited_is_run_again(tmp_path):
    (path := tmp_path / "mine.csv").write_text("formula,variables\n2*x,x=1:2\n3*x,x=1:2\n")
    plan = plan_suite(str(path))
    for job in plan.jobs:
        Journal(tmp_path, plan).save(run_of(job))
    path.write_text("formula,variables\n2*x,x=1:3\n3*x,x=1:2\n")
    assert [run.case.name for run in Journal(tmp_path, plan_suite(str(path))).saved()] == ["problem-2"]


def test_half_a_line_and_a_crash_cost_only_their_own_runs(tmp_path):
    plan = plan_suite("feynman")
    journal = Journal(tmp_path, plan)
    journal.save(run_of(plan.jobs[0], error=math.inf))
    journal.save(replace(run_of(plan.jobs[1]), crashed=True))
    journal.save(run_of(plan.jobs[2]))
    journal.path.write_bytes(journal.path.read_bytes()[:-20])
    journal.save(run_of(plan.jobs[3]))
    assert journal.saved() == [run_of(plan.jobs[0], error=None), run_of(plan.jobs[3])]


def test_held_out_runs_are_saved_without_names_or_formulas(tmp_path):
    plan = plan_suite("hard", part="held-out")
    journal = Journal(tmp_path, plan)
    journal.save(run_of(plan.jobs[0], formula="the_formula"))
    text = "".join(path.read_text() for path in tmp_path.iterdir())
    leaks = (plan.cases[0].name in text) + ("the_formula" in text)
    assert (leaks, len(journal.saved())) == (0, 1)


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match="taken"):
        Journal(tmp_path / "taken", plan_suite("feynman"))
