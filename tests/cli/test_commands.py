import io
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from eqscout import Formula

ENERGY = ["discover", "--var", "m=1:5", "--var", "v=0.1:10:log", "--formula", "0.5*m*v^2", "--jobs", "1"]

BREAKS_ON_THE_THIRD = """
calls = []
def measure(x):
    calls.append(x)
    if len(calls) == 3:
        raise OSError("the probe\\nfell off")
    return 2 * x if len(calls) == 1 else float("nan")
"""


def test_discover_prints_the_law_and_each_measurement(eqscout):
    code, out, err = eqscout(*ENERGY, "--target", "E")
    assert code == 0
    law = Formula.parse(re.match(r"E = (.*)", out)[1])
    assert law.predict({"m": [3], "v": [4]}) == pytest.approx([24])
    assert re.search(r"Status: +confirmed\. \w", out)
    assert f"Measurements: {err.count(' -> ')}\n" in out
    assert f"best so far: {law}" in err
    assert "\x1b" not in out + err


def test_noise_is_relative_and_seeded(eqscout):
    def measurements(seed):
        out = eqscout(*ENERGY, "--noise", "0.01", "--max-points", "3", "--seed", seed, "--json").out
        return json.loads(out)["measurements"]

    first = measurements("1")
    assert first == measurements("1") != measurements("2")
    ratios = np.array([row["value"] / (0.5 * row["point"]["m"] * row["point"]["v"] ** 2) for row in first])
    assert 0.001 < np.abs(ratios - 1).max() < 0.05


def test_variables_may_have_any_name(eqscout):
    variables = ["--var", "flow rate=1:2", "--var", "y=-2:-1"]
    out = eqscout("discover", *variables, "--formula", "`flow rate`*y", "--jobs", "1", "--json").out
    law = Formula.parse(json.loads(out)["formula"])
    assert law.predict({"flow rate": [3], "y": [4]}) == pytest.approx([12])


def test_a_run_with_no_usable_measurement_fails(eqscout):
    code, out, err = eqscout("discover", "--var", "x=1:2", "--formula", "log(-x)", "--max-points", "2")
    assert (code, err.count("-> failed")) == (1, 2)
    assert out.startswith("Status:")


@pytest.mark.parametrize("reference", ["lab:measure", "lab.py:measure"])
def test_measurements_survive_a_function_that_raises(eqscout, folder, reference):
    (folder / "lab.py").write_text(BREAKS_ON_THE_THIRD)
    code, out, err = eqscout("discover", "--var", "x=1:2", "--function", reference)
    points = pd.read_csv(io.StringIO(out))
    assert code == 1
    np.testing.assert_array_equal(points["y"], [2 * points["x"][0], np.nan])
    assert re.fullmatch("Error: .*OSError: the probe fell off.*", err.splitlines()[-1])


def test_measurements_survive_in_json_too(eqscout, folder):
    (folder / "lab.py").write_text(BREAKS_ON_THE_THIRD)
    report = json.loads(eqscout("discover", "--var", "x=1:2", "--function", "lab:measure", "--json").out)
    first, second = report["measurements"]
    assert (report["status"], report["points"], report["formula"]) == ("failed", 2, None)
    assert (first["value"], second["value"]) == (2 * first["point"]["x"], None)


def test_fit_prints_the_front_and_keeps_names_as_text(eqscout):
    code, out, _ = eqscout("fit", "energy.csv", "--target", "energy", "--jobs", "1")
    law = re.search(r"^energy = (.*)", out, re.MULTILINE)[1]
    assert code == 0
    assert Formula.parse(law).predict({"[bold]m": [3], "v": [4]}) == pytest.approx([24])
    assert re.search(rf"^\* +\d+ +\S+  {re.escape(law)}$", out, re.MULTILINE)


def test_fit_as_json(eqscout):
    arguments = ["--operators", "add, mul", "--time", "0.2", "--jobs", "1", "--json"]
    report = json.loads(eqscout("fit", "energy.csv", "--target", "energy", *arguments).out)
    assert (report["status"], report["points"]) == ("unconfirmed", 16)
    assert report["formula"] in [entry["formula"] for entry in report["front"]]


def test_a_bad_cell_is_named_by_its_row_in_the_file(eqscout, folder):
    (folder / "bad.csv").write_text("x,y\n1,2\n\noops,3\n")
    assert "Row 4 of column 'x' is 'oops'" in eqscout("fit", "bad.csv", "--target", "y").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("discovre", "discover"),
        ("discover --formula x", "--var"),
        ("discover --var x=1:2", "exactly one of --formula, --function and --command"),
        ("discover --var x=1:2 --formula x --function a:b", "exactly one of"),
        ("discover --var x --formula x", "must be NAME=LOW:HIGH"),
        ("discover --var 1:2 --formula x", "must be NAME=LOW:HIGH"),
        ("discover --var x=1,5:2 --formula x", "'1,5' where a number"),
        ("discover --var x=1:2 --var x=3:4 --formula x", "'x' is given twice"),
        ("discover --var x=2:1 --formula x", "'x'"),
        ("discover --var x=0:1:log --formula x", "log"),
        ("discover --var x=1:2:lgo --formula x", "lgo"),
        ("discover --var mass=1:2 --formula mas", "Did you mean 'mass'?"),
        ("discover --var x=1:2 --formula 'x[0]'", "character 2"),
        ("discover --var x=1:2 --formula x --noise nan", "--noise must be"),
        ("discover --var x=1:2 --function a:b --noise 0.1", "--noise goes with --formula"),
        ("discover --var x=1:2 --formula x --engine stackgb", "Did you mean 'stackgp'?"),
        ("discover --var x=1:2 --formula x --strategy papr", "Did you mean 'paper'?"),
        ("discover --var x=1:2 --formula x --operators add,mull", "Did you mean 'mul'?"),
        ("discover --var x=1:2 --formula x --max-points 0", "--max-points"),
        ("discover --var x=1:2 --formula x --sed 1", "--seed"),
        ("discover --var x=1:2 --function lab", "must be MODULE:NAME"),
        ("discover --var x=1:2 --function absent:measure", "No module named 'absent'"),
        ("discover --var x=1:2 --function absent.py:measure", "no file 'absent.py'"),
        ("discover --var x=1:2 --function math:sqr", "Did you mean 'sqrt'?"),
        ("discover --var x=1:2 --function math:pi", "not a function"),
        ("fit energy.csv", "--target"),
        ("fit absent.csv --target y", "no such file"),
        ("fit energy.csv --target enrgy --json", "Did you mean 'energy'?"),
        ("fit energy.csv --target energy --time -1", "time limit"),
        ("fit energy.csv --target energy --jobs many", "--jobs"),
    ],
)
def test_bad_input_gets_one_line(eqscout, command, message):
    code, out, err = eqscout(*shlex.split(command))
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
