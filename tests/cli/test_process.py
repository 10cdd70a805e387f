"""What only a real process shows: imports, file descriptors and signals."""

import json
import signal
import subprocess
import sys

import pytest

import eqscout

DISCOVER = [sys.executable, "-m", "eqscout", "discover", "--var", "x=1:2", "--jobs", "1", "--json"]

CHATTY = """
import subprocess, sys
print("loading")
def measure(x):
    print("from Python")
    subprocess.run([sys.executable, "-c", "print('from a child')"])
    return 3 * x
"""

HANGS_ON_THE_FOURTH = """
import time
calls = []
def measure(x):
    calls.append(x)
    if len(calls) == 4:
        print("hanging", flush=True)
        time.sleep(600)
    return 3 * x
"""


@pytest.mark.parametrize("name", eqscout.__all__)
def test_every_public_name_exists(name):
    assert getattr(eqscout, name)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "eqscout", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "discover" in finished.stdout
    assert "typer" in imported
    assert not imported & {"numba", "numpy", "pandas", "scipy", "sympy"}


def test_a_function_that_prints_does_not_spoil_the_json(folder):
    (folder / "lab.py").write_text(CHATTY)
    command = [*DISCOVER, "--function", "lab:measure", "--max-points", "3"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(finished.stdout)["points"] == 3
    assert finished.stderr.count("from Python") == finished.stderr.count("from a child") == 3


def interrupted(command, cue):
    """The JSON of a command that gets Ctrl-C once `cue` has appeared on its stderr."""
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as process:
        try:
            assert any(cue in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in err
    return json.loads(out)


def test_ctrl_c_during_a_measurement_gives_the_best_so_far(folder):
    (folder / "lab.py").write_text(HANGS_ON_THE_FOURTH)
    report = interrupted([*DISCOVER, "--function", "lab:measure"], cue="hanging")
    assert (report["status"], report["points"]) == ("interrupted", 3)
    assert eqscout.Formula.parse(report["formula"]).predict({"x": [5]}) == pytest.approx([15])


def test_ctrl_c_during_a_search_gives_the_best_so_far():
    law = "exp(sin(40*x**3))/(x + cos(17*x))"
    report = interrupted([*DISCOVER, "--formula", law], cue="  5  x=")
    assert report["status"] == "interrupted"
    assert report["points"] >= 5
    assert report["formula"]
