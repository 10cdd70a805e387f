"""Features used together: knowledge, units, several targets, saved files, campaigns and the report."""

import base64
import html
import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import eqscout
from eqscout import InputError, Knowledge
from eqscout.cli import main

QUICK = eqscout.Auto(work=0.05, islands=1)
ROWS = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (20, 2)), columns=["x", "z"])
NOISE = np.random.default_rng(1).normal(1, 0.01, 20)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def fit(table, target="y", engine=QUICK, **options):
    return eqscout.fit(table, target, engine=engine, jobs=1, **options)


def test_the_report_repeats_a_chosen_formula_of_one_target_among_several(folder):
    table = ROWS.assign(Way=(ROWS["x"] * ROWS["z"] + 0.4) * NOISE, twice=2 * ROWS["x"], mass=1.0)
    units = {"X": "km/h", "z": "h", "way": "km", "twice": "km/h", "mass": "kg"}
    fit(table, ["way", "twice"], exclude="mass", knowledge=Knowledge(units=units))["Way"].save("way.json")
    result = eqscout.load("way.json")
    chosen = result.choose(result.front[0])
    assert chosen.formula != chosen.recommended == result.formula
    chosen.report("way.html")
    page = (folder / "way.html").read_text(encoding="utf-8")
    assert "Way (km)" in page
    assert re.findall("<small>(.*?)</small>", page) == ["chosen"]
    (folder / "measurements.csv").write_bytes(base64.b64decode(re.search('text/csv;base64,(.*?)"', page)[1]))
    names = {}
    exec(html.unescape(re.search('(?s)<pre id="call">(.*?)</pre>', page)[1]), names)
    assert (names["result"].formula, names["result"].front) == (chosen.formula, result.front)


def test_the_rivals_errors_are_weighted_like_the_results():
    x = np.linspace(1, 1.3, 20)
    result = fit({"x": x, "y": np.exp(x) * NOISE}, weights=1.0 + np.arange(20) % 3 * 4)
    shown = re.search(r"(?s)rivals?</summary>.*?</td><td>(.*?)</td>", result._repr_html_())[1]
    assert shown == f"{result.error:.3g}"


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"template": "A*x*k"}, "'k', which is a column but not an input"),
        ({"guesses": "x*y"}, "'y', which is a column but not an input"),
        ({"template": "A*x*`T(K)`"}, r"spelt 'T \(K\)'"),
        ({"guesses": "x*Dose"}, "spelt 'dose'"),
        ({"template": "A*x*`T (C)`"}, r"Did you mean 'T \(K\)'"),
        ({"units": {"dose": "g", "DOSE": "kg"}}, "two units"),
    ],
)
def test_a_name_meant_for_a_column_is_not_taken_for_a_constant(known, message):
    table = ROWS.assign(k=2.0, y=ROWS["x"], dose=ROWS["z"]).rename(columns={"z": "T (K)"})
    with pytest.raises(InputError, match=message):
        fit(table, exclude="k", knowledge=Knowledge(**known))


def test_every_target_is_checked_before_the_first_is_searched():
    known = Knowledge(template="x*exp(n)", units={"x": "m", "a": "m", "b": "s"})
    with pytest.raises(InputError, match="does not agree with the units"):
        fit(ROWS.eval("a = x").eval("b = z"), ["a", "b"], knowledge=known, progress=pytest.fail)


def test_a_column_called_pi_is_a_variable_in_a_template():
    table = ROWS.eval("y = 2.5*x/z").rename(columns={"z": "pi"})
    assert str(fit(table, knowledge=Knowledge(template="A*x/pi")).formula) == "2.5*x/`pi`"


def test_two_names_with_one_value_are_both_listed():
    result = fit(ROWS.eval("y = 2*x - 2*z"), knowledge=Knowledge(template="a*x + b*z"))
    assert [(each.name, each.value) for each in result.constants] == [("a", 2), ("b", -2)]


def test_constants_that_stand_in_for_each_other_keep_their_values():
    result = fit(ROWS.assign(y=3 * ROWS["x"] * NOISE), knowledge=Knowledge(template="a*b*x"))
    assert str(result.named["a"]) == f"a = {result.named['a'].value:g} (not determined)"


def test_a_guess_without_a_value_on_some_row_is_reported():
    x, notes = np.arange(-3.0, 9), []
    known = Knowledge(guesses=["a*log(x)", "log(a*x)", "sqrt(x + 1.5)", "a*x"])
    result = fit({"x": x, "y": 2 * x}, knowledge=known, progress=lambda now: notes.append(now.note))
    assert result.left_out == tuple(filter(None, notes))
    assert result.left_out == (
        "Left out the guess 'a*log(x)': log(x) has no finite value at x = -3.",
        "Left out the guess 'log(a*x)': no constants were found that give every row a value.",
    )


def test_a_campaign_reports_such_a_guess_too(capfd):
    start = "discover --var x=-2:-1 --formula 2*x --guess a*log(x) --campaign c.eqs --max-points 4 --jobs 1"
    for line in start, "status c.eqs", "show c.eqs":
        assert main(line.split()) == 0
        assert "Left out the guess 'a*log(x)'" in "".join(capfd.readouterr())


def test_a_template_that_fails_during_a_run_loses_no_measurement(capfd):
    line = "discover --var x=-2:-1 --formula 2*x --template A*sqrt(x) --target =cmd --jobs 1"
    assert main(line.split()) == 2
    out, err = capfd.readouterr()
    assert "sqrt(x) has no finite value at x = -" in err
    assert (out.splitlines()[0], len(out.splitlines())) == ("x,'=cmd", 4)
    with pytest.raises(InputError, match="withdraw the runs at fault") as caught:
        eqscout.discover(
            lambda x: x, {"x": (-2, -1)}, knowledge=Knowledge(template="A*sqrt(x)"), campaign="c.eqs"
        )
    assert len(caught.value.points) == 3


@pytest.mark.parametrize("option", ["--seed 0", "--engine auto", "--strategy auto"])
def test_a_default_that_is_typed_must_agree_with_the_campaign(option, capfd):
    eqscout.Campaign({"x": (1, 2)}, file="c.eqs", seed=5, engine="stackgp", strategy="random")
    assert main(f"discover --campaign c.eqs --formula x {option}".split()) == 2
    assert f"has {option.split()[0][2:]} = " in capfd.readouterr().err


def test_an_own_operators_module_may_print(folder, capfd, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    (folder / "chatty.py").write_text("print('hello')\ndef twice(x):\n    return 2*x\n")
    assert main(["init", "c.eqs", "--var", "x=1:2", "--own-operator", "chatty:twice", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["knowledge"] == {"own_operators": ["twice(x) = 2*x"]}


def test_auto_grows_from_the_formulas_of_another_engine():
    table = ROWS.eval("y = x*z + exp(x/z)")
    earlier = fit(table, engine=eqscout.StackGP(runs=1, generations=3))
    formulas_only = replace(earlier, checkpoint=replace(earlier.checkpoint, genomes={}))
    assert fit(table, resume=earlier).to_dict() == fit(table, resume=formulas_only).to_dict()


def test_a_list_of_whole_numbers_is_a_target_if_there_is_one_for_each_row():
    x = np.arange(1.0, 9)
    assert str(fit(x[:, None], [int(each**2) for each in x]).formula) == "x0**2"


@pytest.mark.parametrize(
    ("path", "junk"),
    [
        (("estimate", "noise", "floor"), None),
        (("estimate", "freedom"), -1),
        (("estimate", "region", "holes"), []),
        (("front", 0, "units"), ["m"]),
        (("recipe", "knowledge", "template"), "__import__('os').mkdir('ran')"),
    ],
)
def test_a_saved_result_that_was_edited_is_refused_when_it_is_loaded(folder, path, junk):
    fit(ROWS.assign(y=3 * ROWS["x"] * NOISE), knowledge=Knowledge(template="a*x + b*z")).save("law.json")
    record = part = json.loads((folder / "law.json").read_text())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = junk
    (folder / "law.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match="it is damaged"):
        eqscout.load("law.json")
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("name", "junk"),
    [
        ("variables", [None]),
        ("variables", ["z"]),
        ("engine", {"name": "auto"}),
        ("error_bars", "word"),
        ("knowledge", {"own_operators": ["f(x) = __import__('os').mkdir('ran')"]}),
    ],
)
def test_a_campaign_whose_settings_were_edited_gets_a_message(folder, name, junk):
    eqscout.Campaign({"x": (1, 2)}, file="c.eqs", knowledge=Knowledge(max_size=9))
    with closing(sqlite3.connect("c.eqs")) as db, db:
        db.execute("UPDATE settings SET value = ? WHERE name = ?", (json.dumps(junk), name))
    assert main(["ask", "c.eqs"]) == 2
    assert not (folder / "ran").exists()
