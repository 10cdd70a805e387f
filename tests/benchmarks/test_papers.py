"""Runs that repeat a paper's own figures must give that paper's summaries."""

import math

import numpy as np
import pytest
from scipy import stats

from eqscout.benchmarks.gep_paper import problems
from eqscout.benchmarks.plan import plan_suite
from eqscout.benchmarks.records import Run, Score
from eqscout.benchmarks.reports import gep_tables
from eqscout.benchmarks.reports.files import write_report
from eqscout.benchmarks.reports.results import Results, published
from eqscout.benchmarks.reports.significance import paired_p
from eqscout.benchmarks.reports.stackgp_tables import tables_2_4_5
from eqscout.formula import Formula


def as_in_table_1(job):
    percent, rmse = published("sp-gep")[job.case.name].get(job.settings.engine, (100, 0))
    diversity = [0.8 if job.settings.engine.startswith("sp-") else 0.2] * 9
    return Run(*job, Score(job.seed < percent / 10, "", {"rmse": rmse, "diversity": diversity}))


def found_at(job, points):
    found = points is not None and points < math.inf
    errors = [[n, 1 / n] for n in range(3, math.ceil(points) if found else 101)]
    figures = {"points_to_find": points if found else None, "test_errors": errors + [[points, 0.0]] * found}
    return Run(*job, Score(found, "", figures))


def tables_of(plan, runs, folder):
    report = write_report(folder, plan, runs, plan.report(runs))
    assert {str(path) for path in folder.iterdir()} == set(report["files"])
    return {table["name"]: table for table in report["tables"]}


def test_sp_geps_table_1(tmp_path):
    plan = plan_suite("sp-gep-table-1")
    tables = tables_of(plan, list(map(as_in_table_1, plan.jobs)), tmp_path)
    assert tables["success"]["rows"][-2] == ["mean", 28, 28, 30, 30, 29, 29, 41, 41, 100]
    rows = tables["comparison"]["rows"]
    assert [row[2] for row in rows] == ["11/6/3", "0/12/8", "0/20/0", "10/8/2", "0/16/4", "0/20/0"]
    assert all(row[2] == row[5] for row in rows if row[1] != "diversity")
    assert rows[0][4] > 0.05 > rows[2][4]


def test_stackgps_table_2():
    plan = plan_suite("stackgp-tables-2-4-5")
    runs = [found_at(job, job.case.paper_points) for job in plan.jobs]
    summary = tables_2_4_5(Results(plan, runs))[1].rows
    assert [row[1] for row in summary] == [row[2] for row in summary] == [37, 17, 17, 1, 28, 72]
    assert summary[-1][3:] == [100, 71]


def test_stackgps_table_3_when_the_suite_was_cut_short(tmp_path):
    plan = plan_suite("stackgp-table-3", only=["I.6.2a", "I.6.2", "I.6.2b"])
    theirs = published("stackgp-table-3")
    runs = [found_at(job, theirs[str(job.case.number)][job.settings.strategy]) for job in plan.jobs[:-1]]
    table = tables_of(plan, runs, tmp_path)["table-3"]
    assert [row[2:4] for row in table["rows"]] == [[3, 3], [43, 28.5], [42.5, "not found"]]
    assert [row[4] < 0.05 for row in table["rows"]] == [False, True, True]
    assert all("1/1/1" in note for note in table["notes"])


@pytest.mark.parametrize("suite", ["sp-gep-table-1", "stackgp-table-3", "stackgp-tables-2-4-5"])
def test_one_crashed_run_can_be_reported(suite, tmp_path):
    plan = plan_suite(suite)
    assert tables_of(plan, [Run(*plan.jobs[0], Score(False, "crashed"), crashed=True)], tmp_path)


def test_the_paired_test_is_wilcoxons():
    for differences in np.random.default_rng(0).normal(0.5, 1, (5, 10)):
        assert paired_p([0, *differences]) == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert paired_p([1] * 6) == pytest.approx(2 / 2**6)
    assert paired_p([0, 0]) == 1


def test_the_20_problems_have_their_rows():
    rows = {source.law.name: len(source.table(0)[1]) for source in problems()}
    assert list(rows) == list(published("sp-gep"))
    some = ("Koza-1", "Keijzer-1", "Keijzer-7", "Keijzer-12", "Vladislavleva-2", "Vladislavleva-3")
    assert [rows[name] for name in some] == [200, 21, 100, 20, 100, 600]


def test_a_gep_run_is_scored_by_its_plain_error():
    plan = plan_suite("sp-gep-table-1", engine=["sp-gep"], only=["Keijzer-7"], generations=[20])
    figures = plan.cases[0].trial(plan.arms[0], 0).figures
    x = np.arange(1.0, 101)
    residuals = Formula.parse(figures["formula"]).predict({"x": x}) - np.log(x)
    assert figures["rmse"] == pytest.approx(np.sqrt(np.mean(residuals**2)))
    assert figures["generations"] == 20


def test_space_partition_is_compared_with_gep_under_each_selection():
    plan = plan_suite("sp-gep-table-1", engine=["gep", "sp-gep"], selection=["own", "rank"], seeds=[0])
    comparison = gep_tables.tables(Results(plan, list(map(as_in_table_1, plan.jobs))))[-1]
    assert {row[0] for row in comparison.rows} == {
        "[sp-gep, rank] against [gep, roulette]",
        "[sp-gep, rank] against [gep, rank]",
    }
