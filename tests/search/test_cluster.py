"""A real scheduler and real workers, on 127.0.0.1."""

import json
import os
import pickle
import shutil
import socket
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, Event
from sklearn.base import clone

import eqscout
from eqscout.benchmarks.loopback import loopback
from eqscout.benchmarks.records import Case, Job, Score, Settings
from eqscout.benchmarks.runner import run_jobs_on
from eqscout.cli import main
from eqscout.search.hosts import cluster as cluster_module

SHORT = eqscout.Auto(work=0.15)
# Long enough for each island to begin a second restart, which is when it reads the other's findings.
LONG = eqscout.Auto(work=1.3)


@pytest.fixture(scope="module")
def cluster():
    with loopback() as cluster, Client(cluster.address, set_as_default=False) as cluster.client:
        cluster.workers = [cluster.add_worker({"PYTHONHASHSEED": seed}) for seed in "12"]
        cluster.client.wait_for_workers(2, timeout=60)
        yield cluster


def tasks_done(cluster):
    return cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)


def workers_used(cluster, before):
    return sum(count > before[address] for address, count in tasks_done(cluster).items())


@pytest.mark.parametrize(
    "options",
    [
        {"engine": eqscout.StackGP(generations=100)},
        {"engine": eqscout.GEP(space_partition=True, generations=400)},
        {"knowledge": eqscout.Knowledge(own_operators={"soft": lambda x: x / (1 + x)})},
        {"knowledge": eqscout.Knowledge(template="A*a*exp(-k*b) + f(a/b)")},
        {"knowledge": eqscout.Knowledge(units={"a": "m", "b": "m", "y": "m"})},
    ],
    ids=["stackgp", "sp-gep", "own operator", "template", "units"],
)
def test_the_workers_give_the_answer_of_one_core(cluster, noisy, options):
    fit, before = partial(eqscout.fit, noisy, **{"engine": SHORT} | options), tasks_done(cluster)
    assert fit(jobs=1).to_dict() == fit(cluster=cluster.client).to_dict()
    assert workers_used(cluster, before) == 2


def test_the_workers_keep_no_island_afterwards(cluster, noisy, wait_until):
    eqscout.fit(noisy, engine=SHORT, cluster=cluster.client)
    wait_until(lambda: not any(cluster.client.has_what().values()))


@pytest.mark.parametrize(("jobs", "used"), [(None, 2), (1, 1)])
def test_a_time_limit_gives_each_worker_an_island_up_to_jobs(cluster, noisy, wait_until, jobs, used):
    # The last order of an earlier search may still be running.
    wait_until(lambda: not any([*cluster.client.processing().values(), *cluster.client.has_what().values()]))
    before = tasks_done(cluster)
    eqscout.fit(noisy, engine=eqscout.Auto(islands=1), time_limit=0.3, cluster=cluster.client, jobs=jobs)
    assert workers_used(cluster, before) == used


def test_a_search_by_the_clock_does_not_wait_for_a_busy_worker(cluster, noisy):
    release, fractions = Event(client=cluster.client), []
    busy = cluster.client.submit(release.wait, workers=[min(cluster.client.nthreads())])

    def stop_soon(progress):
        fractions.append(progress.fraction)
        if len(fractions) == 5:
            raise KeyboardInterrupt

    eqscout.fit(noisy, time_limit=60, cluster=cluster.client, progress=stop_soon)
    release.set()
    busy.result()
    assert fractions[3] < 0.15


def test_measuring_stays_in_this_process_and_the_file_holds_no_address(cluster, tmp_path):
    measured_in, before, file = set(), tasks_done(cluster), tmp_path / "run.eqs"

    def measure(x):
        measured_in.add(os.getpid())
        return 1 / (x + 1.5)

    discover = partial(eqscout.discover, measure, {"x": (1, 3)}, engine=SHORT, max_points=4)
    assert discover(cluster=cluster.address, campaign=file).to_dict() == discover(jobs=1).to_dict()
    assert measured_in == {os.getpid()}
    assert workers_used(cluster, before) == 2
    assert b"127.0.0.1" not in file.read_bytes()


def test_the_estimator_can_be_cloned_and_pickled_with_a_client(cluster, noisy):
    before, inputs = tasks_done(cluster), pd.DataFrame(noisy).drop(columns="y")
    model = clone(eqscout.SymbolicRegressor(SHORT, cluster=cluster.client)).fit(inputs, noisy["y"])
    assert model.cluster is cluster.client
    assert workers_used(cluster, before) == 2
    loaded = pickle.loads(pickle.dumps(model))
    assert (loaded.cluster, loaded.formula_) == (cluster.address, model.formula_)


def test_the_commands_take_an_address(cluster, noisy, tmp_path, capsys):
    pd.DataFrame(noisy).to_csv(csv := tmp_path / "rows.csv", index=False)
    eqscout.Campaign({"a": (1, 3), "b": (1, 3)}, file=tmp_path / "run.eqs", measurements=csv, engine=SHORT)
    shutil.copy(tmp_path / "run.eqs", tmp_path / "copy.eqs")
    for command in [
        ["fit", csv, "--target", "y", "--time", "0.3"],
        ["ask", tmp_path / "run.eqs"],
        ["status", tmp_path / "copy.eqs"],
    ]:
        before = tasks_done(cluster)
        assert main([*map(str, command), "--cluster", cluster.address, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)
        assert workers_used(cluster, before) == 2


def test_bench_runs_on_the_workers(cluster, tmp_path, capsys):
    options = "--only", "I.12.1,I.14.4", "--out", str(tmp_path), "--cluster", cluster.address, "--json"
    before = tasks_done(cluster)
    assert main(["bench", "feynman", *options]) == 0
    assert [run["passed"] for run in json.loads(capsys.readouterr().out)["runs"]] == [True, True]
    assert workers_used(cluster, before) == 2


# The next three use up the cluster.


def test_a_worker_killed_in_mid_search_changes_nothing(cluster, noisy):
    def kill(progress):
        if progress.fraction > 0.5:
            cluster.workers[0].kill()

    expected = eqscout.fit(noisy, engine=LONG, jobs=1).to_dict()
    assert eqscout.fit(noisy, engine=LONG, cluster=cluster.client, progress=kill).to_dict() == expected
    assert len(cluster.client.nthreads()) == 1


def test_bench_tries_a_run_again_if_its_worker_dies(cluster):
    doomed = cluster.add_worker()
    cluster.workers.append(doomed)
    cluster.client.wait_for_workers(2, timeout=60)
    pid = doomed.pid

    def trial(settings, seed):
        if os.getpid() == pid:
            os._exit(1)
        return Score(True, "ran")

    jobs = [Job(Case("case", trial, "part"), Settings(), seed) for seed in (0, 1)]
    runs = list(run_jobs_on(cluster_module.Cluster(cluster.client), jobs, None))
    assert sorted((run.seed, run.score.verdict) for run in runs) == [(0, "ran"), (1, "ran")]
    assert doomed.wait() == 1


def test_the_search_goes_on_here_when_the_scheduler_and_every_worker_are_lost(cluster, noisy, caplog):
    def kill(progress):
        for process in *cluster.workers, cluster.scheduler:
            process.kill()

    cluster.client.close()
    result = eqscout.fit(noisy, engine=SHORT, cluster=cluster.address, progress=kill)
    assert "no workers left" in caplog.text
    assert result.to_dict() == eqscout.fit(noisy, engine=SHORT, jobs=1).to_dict()


def test_workers_that_are_missing_or_unfit_are_refused(noisy, tmp_path, monkeypatch, wait_until):
    monkeypatch.setattr(cluster_module, "PATIENCE_SECONDS", 0.5)
    other, ignored = tmp_path / "other" / "eqscout", shutil.ignore_patterns("__pycache__", "catalogues")
    shutil.copytree(Path(eqscout.__file__).parent, other, ignore=ignored)
    (other / "news.py").write_text("# Another version")
    (tmp_path / "none").mkdir()
    (tmp_path / "none" / "eqscout.py").write_text("raise ModuleNotFoundError('eqscout')")
    with loopback() as cluster, Client(cluster.address, set_as_default=False) as client:
        with pytest.raises(eqscout.EqscoutError, match="has no workers"):
            eqscout.fit(noisy, cluster=client)
        for folder, fault in ("other", r"has \d"), ("none", "lacks it"):
            worker = cluster.add_worker({"PYTHONPATH": str(tmp_path / folder)})
            client.wait_for_workers(1, timeout=60)
            with pytest.raises(eqscout.EqscoutError, match=f"needs the same eqscout.*{fault}"):
                eqscout.fit(noisy, cluster=client)
            worker.kill()
            wait_until(lambda: not client.nthreads())
    with pytest.raises(eqscout.InputError, match="closed"):
        eqscout.fit(noisy, cluster=client)


def test_an_unreachable_scheduler_is_reported_before_anything_is_measured(monkeypatch):
    monkeypatch.setattr(cluster_module, "PATIENCE_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(eqscout.EqscoutError, match=r"No Dask scheduler answers at 127\.0\.0\.1"):
            eqscout.discover(pytest.fail, {"x": (1, 3)}, cluster=f"127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("given", ["", "127.0.0.1", "tcp://127.0.0.1:99999", "http://127.0.0.1:1/x", 4, True])
def test_what_is_no_cluster_is_refused(noisy, given):
    with pytest.raises(eqscout.InputError, match="address"):
        eqscout.fit(noisy, cluster=given)


def test_without_dask_the_message_names_the_extra(noisy, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(eqscout.InputError, match=r"\[cluster\]"):
        eqscout.fit(noisy, cluster="nowhere")
