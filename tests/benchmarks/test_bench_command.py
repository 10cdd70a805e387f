import json
import os
import subprocess
import sys
from dataclasses import replace
from operator import truediv

from eqscout.benchmarks.laws import Law, Range
from eqscout.benchmarks.plan import plan_suite
from eqscout.benchmarks.records import Case, Settings
from eqscout.benchmarks.recovery import find_law
from eqscout.benchmarks.runner import run_jobs
from eqscout.benchmarks.suites import SUITES
from eqscout.cli import main
from eqscout.formula import Formula


class EndsTheProcess:
    """A trial that ends the worker as it arrives there, as a fault in compiled code would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_without_a_suite_they_are_listed(capsys):
    assert main(["bench", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)) == list(SUITES)


def test_a_bad_option_gives_one_line(capsys):
    assert main(["bench", "feynman", "--seeds", "2-0"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "2-0" in line


def test_a_suite_reports_in_the_laws_own_names_and_resumes_after_a_kill(capsys, tmp_path):
    (problems := tmp_path / "mine.csv").write_text("name,formula,variables\n=capacitor,q/C,q=1:5 C=1:5\n")
    command = ["bench", str(problems), "--seeds", "0-5", "--workers", "1", "--out", str(tmp_path), "--json"]
    with subprocess.Popen([sys.executable, "-m", "eqscout", *command], stderr=subprocess.PIPE) as first:
        assert any(line.startswith(b"[1/6]") for line in first.stderr)
        first.kill()
        # The pipe closes only once the workers have ended too.
        first.communicate(timeout=60)
    [journal] = tmp_path.glob("runs-*.jsonl")
    saved = journal.read_text().splitlines()

    assert main(command) == 0
    output = capsys.readouterr()
    report = json.loads(output.out)
    assert [(run["seed"], run["formula"]) for run in report["runs"]] == [(seed, "q/C") for seed in range(6)]
    assert report["runs"][0]["seconds"] == json.loads(saved[0])["seconds"]
    assert output.err.count("q/C") == 6 - len(saved)
    assert report["totals"]["all"]["recovered"] == 1
    assert all(os.path.getsize(path) for path in report["files"])
    assert not (tmp_path / "runs.csv").read_text(encoding="utf-8-sig").splitlines()[1].startswith("=")


def test_a_noisy_trial_checks_the_intervals_and_the_slipped_row():
    law = Law("line", Formula.parse("2.37*a*b"), {"a": Range(1, 5), "b": Range(1, 5)})
    score = find_law(law, Settings("fit", rows=100, seconds=1, noise=0.01, slip=True), 0)
    figures = score.figures
    assert score.passed
    assert (figures["constants"], figures["false_suspects"]) == (1, 0)
    assert 85 < figures["measurements_covered_percent"] < 100
    assert figures["slip_reported"]
    assert figures["error_over_noise"] < 1


def test_a_run_in_the_papers_style_stops_at_the_round_that_finds_the_law():
    plan = plan_suite("stackgp-table-3", only=["I.12.5"], engine=["auto"], strategy=["paper"])
    figures = plan.cases[0].trial(plan.arms[0], 0).figures
    *earlier, (points, error) = figures["test_errors"]
    assert points == figures["points"] == figures["points_to_find"]
    assert error < 1e-8
    assert all(error > 1e-8 for _, error in earlier)


def test_blind_points_are_asked_as_one_batch():
    plan = plan_suite("point-choice", only=["arrhenius"], strategy=["random"], noise=[0], max_points=[12])
    figures = plan.cases[0].trial(plan.arms[0], 0).figures
    assert (figures["points"], figures["rounds"]) == (12, 1)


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
