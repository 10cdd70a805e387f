import json
import math
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from scipy.special import ellipk

from eqscout import Campaign
from eqscout.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def follow(block):
    for program, *arguments in map(shlex.split, block.splitlines()):
        if program == "eqscout":
            assert main(arguments) == 0
        else:
            runpy.run_path(arguments[0])["fill_in"](arguments[1])


def test_the_tutorial_finds_the_rate_law_and_its_settings(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "kinetics", tmp_path / "kinetics"))
    tutorial = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    *start, batch, use = re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL)
    follow("".join(start))
    assert "Run 13 is suspect" in capsys.readouterr().out
    while Campaign.open("rates.eqs").status != "confirmed":
        assert len(Campaign.open("rates.eqs").ids) < 80
        follow(batch)
    follow(use)
    [concentration] = re.findall(r"Set T = 330, c = ([\d.]+)\.", capsys.readouterr().out)
    assert 3.1e7 * float(concentration) ** 1.5 * math.exp(-6215 / 330) == pytest.approx(0.25, rel=0.02)


def test_the_pendulum_is_measured_as_a_command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "pendulum", tmp_path / "pendulum"))
    [line] = re.findall(r"eqscout (discover .*)", runpy.run_path("period.py")["__doc__"])
    arguments = [word.replace("python", f'"{sys.executable}"') for word in shlex.split(line)]
    assert main([*arguments, "--max-points", "6", "--json"]) == 0
    report = json.loads(capfd.readouterr().out)
    assert report["points"] == 6
    assert report["error"] < 0.05
    for taken in report["measurements"]:
        length, amplitude = taken["point"].values()
        exact = 4 * math.sqrt(length / 9.80665) * ellipk(math.sin(amplitude / 2) ** 2)
        assert taken["value"] == pytest.approx(exact, rel=1e-8)


def test_the_loop_tunes_stackgp():
    tune = runpy.run_path(str(EXAMPLES / "tune_stackgp.py"))["main"]
    result = tune(["--trials", "4", "--repeats", "1", "--most-points", "4"])
    best = result.recommendation.point
    assert best["mutation_rate"] + best["crossover_rate"] + best["spawn_rate"] == 100
    assert result.points["points"].between(3, 4).sum() == 4
