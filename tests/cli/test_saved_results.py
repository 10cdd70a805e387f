import io
import json
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from eqscout import load
from eqscout.tables import read_table, write_sheet

SAMPLE = Path(__file__).parents[1] / "api" / "samples" / "result-1.json"
POINTS = [(1, 0.3), (2.5, 1.9), (3.1, 7), (4.7, 2.2), (5, 0.9), (7.5, 1.1), (9.1, 4), (6.2, 3.3)]
ROWS = [["Ann", m, v, 0.5 * m * v**2, m * v] for m, v in POINTS]
NAMES = ["who", "m, kg", "v", "Energy", "p / (kg m/s)"]


@pytest.fixture
def run(eqscout, folder):
    write_sheet("runs.xlsx", NAMES, [*ROWS, ["late", 2, None, 1, 1]])
    shutil.copy(SAMPLE, "saved.json")
    Path("new.csv").write_text("low;Flow Rate;M\n=a;2,0;3\nb;;3\nc;0;3\nd;2,5;300\n")
    return lambda line: eqscout(*shlex.split(line))


def test_several_targets_are_fitted_saved_and_resumed(run):
    line = "fit runs.xlsx --target energy --target 'p / (kg m/s)' --jobs 1 --save fit.json --json"
    code, out, err = run(line)
    energy, momentum = json.loads(out)
    assert (code, energy["target"], energy["variables"], energy["points"]) == (0, "Energy", ["m, kg", "v"], 8)
    assert [err.count(note) for note in energy["left_out"]] == [1, 1]
    assert "column 'who'" in err
    assert "row 10: no value in 'v'" in err
    assert str(load("fit-p-kg-m-s.json").formula) == momentum["formula"] == "`m, kg`*v"
    assert run(f"{line} --resume fit.json").code == 0
    resumed = load("fit-Energy.json")
    assert (len(resumed.history), resumed.recipe.resumed, resumed.recipe.source) == (2, True, "runs.xlsx")


@pytest.mark.parametrize(
    ("choice", "variables"),
    [
        ("--inputs v --inputs 'm, kg'", ["v", "m, kg"]),
        ("--exclude 'who, P / (kg m/s)' --error-bars 1e-9", ["m, kg", "v"]),
        ("--error-bars 'p / (kg m/s)'", ["m, kg", "v"]),
        ("--weights 'p / (kg m/s)'", ["m, kg", "v"]),
    ],
)
def test_columns_are_chosen_from_standard_input(run, monkeypatch, choice, variables):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("runs.xlsx").read_bytes())))
    report = json.loads(run(f"fit - --sheet Sheet --target Energy {choice} --jobs 1 --json").out)
    assert (report["variables"], report["error"] < 1e-9) == (variables, True)


def test_predict_keeps_the_table_and_explains_the_gaps(run):
    code, out, err = run("predict saved.json new.csv")
    table = pd.read_csv(io.StringIO(out))
    expected = load(SAMPLE).predict({"m": [3], "flow rate": [2]}).iloc[0]
    assert (code, list(table["low"])) == (0, ["'=a", "b", "c", "d"])
    assert list(table.iloc[0, 3:8]) == list(expected[:5])
    assert list(table["outside"].fillna("")) == ["no", "", "yes", "yes"]
    assert "No prediction for row 3" in err
    assert "no finite value for row 4" in err
    assert "too narrow: 2 of 4 rows (4, 5)" in err


def test_predict_with_another_member_as_json_and_to_a_file(run):
    report = json.loads(run("predict saved.json new.csv --size 1 --level 0.5 --json --out out.xlsx").out)
    expected = load(SAMPLE).choose(1).predict({"m": [3]}, 0.5).iloc[0]
    assert report["predictions"][0] == {"row": 2, **expected}
    assert list(read_table("out.xlsx")["high"]) == [expected["high"]] * 4
    gap = json.loads(run("predict saved.json new.csv --json").out)["predictions"][1]
    assert set(gap.values()) == {3, None}


def test_show_and_export(run):
    assert ">    1 " in run("show saved.json --size 1").out
    assert run("export saved.json --to numpy --name law --size 1 --out law.py").code == 0
    assert list(runpy.run_path("law.py")["law"]([1, 2], 3)) == [10.2, 10.2]
    code, out, err = run("export saved.json --to excel --cell m=C5 --cell 'flow rate=$B$1'")
    assert (code, out, err) == (0, "=7.312*C5/$B$1\n", "C5 holds m\n$B$1 holds flow rate\n")
    assert (
        json.loads(run("export saved.json --to latex --json").out)["source"]
        == load(SAMPLE).formula.to_latex()
    )


def test_a_campaign_is_saved_or_used_as_it_is(run):
    assert run("discover --var m=1:5 --formula 3*m --campaign c.eqs --save a.json --jobs 1").code == 0
    assert run("status c.eqs --save b.json --jobs 1").code == 0
    assert load("a.json").formula == load("b.json").formula
    assert load("a.json").recipe.source == "3*m"
    assert run("export c.eqs --to text").out == "3*m\n"
    assert json.loads(run("predict c.eqs new.csv --json").out)["predictions"][0]["prediction"] == 9
    for line in "status c.eqs --save c.eqs", "fit new.csv --target M --resume c.eqs --save c.eqs":
        assert "which this command uses" in run(line).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit energy.csv --target energy --save absent/a.json", "'absent/a.json': no such file"),
        ("fit energy.csv --target energy --save .", "is a directory"),
        ("fit energy.csv --target energy --save ./energy.csv", "which this command uses"),
        ("fit energy.csv --target energy --save a.html --report a.html", "which this command uses"),
        ("fit energy.csv --target energy --resume saved.json", "explains 'y', not 'energy'"),
        ("fit energy.csv --target energy --resume energy.csv", "not a result"),
        ("fit energy.csv --target energy --inputs w", "Unknown column 'w'"),
        ("fit energy.csv --target energy --inputs energy", "two roles"),
        ("fit energy.csv --target energy --error-bars 0", "above zero"),
        ("fit energy.csv --target energy,v --error-bars 1", "one at a time"),
        ("fit energy.csv --target energy --sheet One", "not an Excel workbook"),
        ("discover --var m=1:5 --formula m --save absent/a.json", "no such file"),
        ("predict saved.json energy.csv", "needs 'm', 'flow rate'"),
        ("predict saved.json new.csv --level 95", "between 0 and 1"),
        ("predict saved.json new.csv --size 2", "Its sizes are: 1, 3"),
        ("predict saved.json new.csv --out new.csv", "which this command uses"),
        ("predict new.csv saved.json", "not a result"),
        ("export saved.json --out a.csv", "Give --to"),
        ("export saved.json --to fortran", "Unknown language"),
        ("export saved.json --to excel --cell C2", "NAME=CELL"),
    ],
)
def test_bad_input_is_refused_before_any_search(run, line, message):
    code, out, err = run(line)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
