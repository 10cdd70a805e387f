"""`discover --command`, and resuming from the command line."""

import json
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from eqscout import Campaign
from eqscout.campaign.command import Command

PYTHON = f'"{sys.executable}" -S'

# Its child shows that it is alive by writing to a file, for a minute at most.
HANGS = """
import subprocess, sys
beat = "import time\\nfor _ in range(6000): open('beats', 'a').write('.'); time.sleep(0.01)"
subprocess.run([sys.executable, "-S", "-c", beat])
"""


@pytest.fixture
def discover(eqscout, folder):
    def run(program, *options, arguments="{x}"):
        (folder / "measure.py").write_text(f"import sys\n{program}")
        command = ["--command", f"{PYTHON} measure.py {arguments}", "--campaign", "c.eqs"]
        return eqscout("discover", "--var", "x=1:2", *command, "--jobs", "1", "--json", *options)

    return run


def results():
    return list(Campaign.open("c.eqs").log().results.values())


def assert_still(beats):
    time.sleep(0.05)
    before = beats.read_text()
    time.sleep(0.1)
    assert beats.read_text() == before


def test_a_program_is_measured_several_at_once(discover):
    code, out, _ = discover(
        "print('warming up 1 2 3')\nprint(3 * float(sys.argv[1]))\nprint()", "--parallel", "2"
    )
    assert (code, json.loads(out)["status"], json.loads(out)["formula"]) == (0, "confirmed", "3*x")


def test_no_shell_sees_the_command(discover, folder):
    program = "open('seen', 'w').write(repr(sys.argv[1:]))\nprint(1)"
    options = ["--var", "it's a; b=3:4:int", "--max-points", "1"]
    discover(program, *options, arguments="--n={it's a; b} '{x} K' $HOME * > out {}")
    x, n = results()[0].point.values()
    assert (folder / "seen").read_text() == repr([f"--n={n}", f"{x!r} K", "$HOME", "*", ">", "out", "{}"])


def test_a_program_may_print_an_error_bar_and_readings(discover):
    discover("print('h = 0.4')\nprint('2.5 0.1')", "--var", "h=recorded", "--max-points", "1")
    [entry] = results()
    assert (entry.value, entry.error_bar, entry.point["h"]) == (2.5, 0.1, 0.4)


@pytest.mark.parametrize(("word", "state"), [("nan", "failed"), ("impossible", "impossible")])
def test_a_point_without_a_value_is_no_fault_of_the_program(discover, word, state):
    discover(f"print({word!r})", "--max-points", "4")
    assert [entry.action for entry in results()] == [state] * 4


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("print(1)\nsys.exit('valve stuck')", "exited with code 1: valve stuck"),
        ("print('1,5')", "error bar: 1,5"),
    ],
)
def test_repeated_failures_stop_the_run_with_the_programs_error(discover, program, message):
    code, out, err = discover(program)
    assert (code, json.loads(out)["status"], len(results())) == (1, "failed", 3)
    assert message in err.splitlines()[-1]
    assert message in results()[0].note


def test_a_failure_now_and_then_does_not(discover):
    flaky = "log = open('calls', 'a')\nlog.write('.')\nassert log.tell() % 3\nprint(3 * float(sys.argv[1]))"
    report = json.loads(discover(flaky).out)
    assert report["status"] == "confirmed"
    assert report["failed"] == report["points"] // 3


def test_a_time_out_ends_the_program_and_what_it_started(discover, folder):
    (folder / "beats").touch()
    discover(HANGS, "--timeout", "0.5", "--max-points", "1")
    assert "time-out of 0.5 s" in results()[0].note
    assert_still(folder / "beats")


@pytest.mark.skipif(sys.platform == "win32", reason="A process there cannot catch being terminated.")
def test_being_terminated_ends_the_programs_and_leaves_their_runs_pending(folder):
    (folder / "measure.py").write_text(HANGS)
    options = [
        "--var",
        "x=1:2",
        "--command",
        f"{PYTHON} measure.py",
        "--parallel",
        "2",
        "--campaign",
        "c.eqs",
    ]
    with subprocess.Popen([sys.executable, "-m", "eqscout", "discover", *options]) as process:
        while not (folder / "beats").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, results(), len(Campaign.open("c.eqs").pending)) == (130, [], 2)
    assert_still(folder / "beats")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_half_a_result_from_a_program_that_was_stopped_is_not_taken(folder):
    (folder / "measure.py").write_text(
        "import signal, sys, time\nsignal.signal(signal.SIGTERM, lambda *_: sys.exit(0))\n"
        "print(0.5, flush=True)\nopen('started', 'w')\ntime.sleep(60)"
    )
    command = Command(f"{PYTHON} measure.py", [])
    with ThreadPoolExecutor() as threads:
        reading = threads.submit(command)
        while not ((folder / "started").exists() or reading.done()):
            time.sleep(0.01)
        command.stop()
    assert isinstance(reading.exception(), KeyboardInterrupt)


def test_a_simulated_instrument_resumes_with_the_same_noise(eqscout):
    noisy = shlex.split("discover --formula 3*x --noise 0.01 --json")
    eqscout(*noisy, "--var", "x=1:2", "--max-points", "2", "--campaign", "c.eqs", "--seed", "3")
    resumed = eqscout(*noisy, "--max-points", "4", "--campaign", "c.eqs")
    assert resumed.out == eqscout(*noisy, "--var", "x=1:2", "--max-points", "4", "--seed", "3").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--command", "./absent {x}"], "no program './absent'"),
        (["--command", "energy.csv {x}"], "cannot be run"),
        (["--command", f"{PYTHON} {{X}}"], "has {X}, which is no variable, and lacks {x}"),
        (["--command", f"{PYTHON} '{{x}}"], "no closing quotation"),
        (["--command", " "], "must begin with the program"),
        (["--command", PYTHON, "--timeout", "0"], "time-out must be"),
        (["--formula", "x", "--timeout", "1"], "--timeout goes with --command"),
    ],
)
def test_a_bad_command_is_refused_before_a_campaign_is_started(eqscout, folder, options, message):
    code, _, err = eqscout("discover", "--var", "x=1:2", "--campaign", "c.eqs", *options)
    assert (code, (folder / "c.eqs").exists()) == (2, False)
    assert message in err
