"""The processes that `auto` starts for its islands."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from threadpoolctl import ThreadpoolController

import eqscout
from eqscout.search.hosts import helpers
from eqscout.search.hosts.host import Order

# Long enough for each island to begin a second restart, which is when it reads the other's findings.
ENGINE = eqscout.Auto(work=1.6)

UNGUARDED_SCRIPT = """
import os, numpy, eqscout
os.cpu_count = lambda: 2
x, y = numpy.random.default_rng(0).random((2, 30))
print(eqscout.fit({"x": x, "y": y}, jobs=2, time_limit=60).status)
"""


def helpers_of(pid=None):
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.Error):
            found += [child] * any(helpers.__name__ in word for word in child.cmdline())
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def on_one_core(noisy):
    return eqscout.fit(noisy, engine=ENGINE, jobs=1).to_dict()


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 3)


@pytest.fixture
def no_helpers():
    for helper in helpers.helpers(len(helpers_of()) + (os.cpu_count() or 1)):
        helper.close()


@pytest.mark.usefixtures("no_helpers")
def test_a_short_search_starts_no_process(noisy, table_of):
    eqscout.fit(table_of("3*a*exp(-0.7*b)", a=(1, 3), b=(1, 3)), jobs=2)
    eqscout.fit(noisy, engine=eqscout.Auto(work=0.3), jobs=2)
    assert not helpers_of()


@pytest.mark.usefixtures("no_helpers")
def test_a_helper_changes_no_answer_is_used_again_and_may_be_killed(noisy, on_one_core):
    assert eqscout.fit(noisy, engine=ENGINE, jobs=2).to_dict() == on_one_core
    [helper] = helpers_of()
    before, worked = helper.cpu_times().user, []

    def kill(progress):
        if progress.fraction > 0.7 and not worked:
            worked.append(helper.cpu_times().user - before)
            helper.kill()

    assert eqscout.fit(noisy, engine=ENGINE, jobs=2, progress=kill).to_dict() == on_one_core
    assert worked[0] > 0


def test_linear_algebra_has_one_thread_as_in_a_helper_until_the_last_search_ends(table_of):
    table, seen = table_of("3*a*exp(-0.7*b)", a=(1, 3), b=(1, 3)), []
    blas = ThreadpoolController().select(user_api="blas")

    def threads():
        return {library["num_threads"] for library in blas.info()}

    def search_meanwhile(progress):
        if progress.formula is None:
            eqscout.fit(table, jobs=1)
            seen.append(min(threads(), default=1))

    with blas.limit(limits=2):
        eqscout.fit(table, jobs=1, progress=search_meanwhile)
        assert set(seen) == {1}
        assert threads() <= {2}


@pytest.mark.usefixtures("no_helpers")
def test_a_helper_that_cannot_start_changes_nothing(noisy, on_one_core, monkeypatch, caplog):
    monkeypatch.setattr(sys, "executable", None)  # as in a program that embeds Python
    assert eqscout.fit(noisy, engine=ENGINE, jobs=2).to_dict() == on_one_core
    assert "keep failing" in caplog.text


@pytest.mark.usefixtures("no_helpers")
def test_a_helper_runs_nothing_from_the_working_folder(monkeypatch, tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")  # as in an interactive session
    order = Order(dict, [], 0.0, slice(None))
    assert helpers.helpers(1)[0].seat()(order).steps == 0


@pytest.mark.usefixtures("no_helpers")
def test_a_time_limit_uses_every_core_but_no_more_and_idle_helpers_end(noisy, monkeypatch, wait_until):
    monkeypatch.setattr(helpers, "IDLE_SECONDS", 0.3)
    counts = []

    def stop_at_two(progress):
        counts.append(len(helpers_of()))
        if counts.count(2) == 1:
            raise KeyboardInterrupt

    eqscout.fit(noisy, jobs=5, time_limit=60, progress=stop_at_two)
    assert max(counts) == 2
    wait_until(lambda: not helpers_of())


def test_a_search_by_the_clock_outlives_its_helper(noisy):
    scored_since = []

    def kill(progress):
        if scored_since or (helpers_of() and progress.fraction > 0.3):
            scored_since.append(progress.candidates)
            for helper in helpers_of() * (len(scored_since) == 1):
                helper.kill()

    eqscout.fit(noisy, jobs=2, time_limit=2, progress=kill)
    assert scored_since == sorted(scored_since)
    assert scored_since[-1] > scored_since[0]


@pytest.mark.skipif(sys.platform == "win32", reason="It sends POSIX signals.")
@pytest.mark.parametrize(("sent", "printed"), [("SIGINT", "interrupted\n"), ("SIGKILL", "")])
def test_a_helper_ends_quietly_with_its_parent(sent, printed, tmp_path, wait_until):
    (script := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as parent:
        [helper] = wait_until(lambda: helpers_of(parent.pid))
        os.killpg(parent.pid, getattr(signal, sent))  # to the whole group, as a terminal does
        out, errors = parent.communicate()
    assert out == printed
    assert not re.search("Traceback|Fatal|Warning", errors)
    wait_until(lambda: is_gone(helper))
