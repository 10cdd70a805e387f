import json
import os
from dataclasses import replace
from operator import truediv

from eqscout.benchmarks.plan import plan_suite
from eqscout.benchmarks.records import Case
from eqscout.benchmarks.runner import run_jobs
from eqscout.benchmarks.suites import SUITES
from eqscout.cli import main


class EndsTheProcess:
    """A trial that ends the worker as it arrives there, as a fault in compiled code would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_without_a_suite_they_are_listed(capsys):
    assert main(["bench", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)) == list(SUITES)


def test_a_bad_option_gives_one_line(capsys):
    assert main(["bench", "feynman", "--seeds", "0-2"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "0-2" in line


def test_a_fit_suite_reports_each_run_in_the_laws_own_names(capsys, tmp_path):
    command = ["bench", "feynman", "--only", "I.25.13", "--time", "1", "--workers", "1", "--json"]
    assert main([*command, "--seeds", "0,1", "--out", str(tmp_path)]) == 0
    output = capsys.readouterr()
    report = json.loads(output.out)
    assert [(run["seed"], run["formula"], run["points"]) for run in report["runs"]] == [
        (0, "q/C", 24),
        (1, "q/C", 24),
    ]
    assert report["totals"]["all"]["recovered"] == 1
    assert report["peak_megabytes"] > 10
    assert output.err.count("q/C") == 2


def test_a_discover_trial_counts_points_to_find_and_to_confirm():
    plan = plan_suite("discover-feynman", only=["I.25.13"])
    score = plan.cases[0].trial(plan.arms[0], 0)
    assert score.passed
    assert 1 <= score.figures["points_to_find"] < score.figures["points_to_confirm"] <= 40


def test_the_suite_goes_on_after_an_exception_and_after_a_dead_process():
    plan = plan_suite("feynman", only=["I.25.13"], seconds=[1])
    raising = Case("raising", truediv, "feynman")
    dying = Case("dying", EndsTheProcess(), "feynman")
    runs = list(run_jobs(replace(plan, cases=[raising, dying, *plan.cases]).jobs, workers=1))
    assert [run.crashed for run in runs] == [True, True, False]
    assert "TypeError" in runs[0].score.verdict
    assert "died" in runs[1].score.verdict
    assert runs[2].score.passed
