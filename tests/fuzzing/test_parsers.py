"""Whatever our parsers are given, the outcome is something that can be used, or a quick InputError."""

import csv
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import eqscout
from eqscout import Formula, Knowledge
from eqscout.benchmarks.own import read_laws
from eqscout.campaign.command import Command
from eqscout.cli.variables import read_space

TESTS = Path(__file__).parents[1]
X, Y = np.random.default_rng(0).uniform(1, 2, (2, 12))
TABLE = {"x": X, "y": Y, "z": 3 * X / Y}
FORMULAS = ["0.5*x*y**2 - 1/3", "exp(-x/2.5e-1)*sin(pi*y)", "max(x, -y)^2/log10(`x`) + sqrt(abs(y))"]


def ask(space):
    for proposal in eqscout.Campaign(space).ask(2):
        assert np.isfinite(list(proposal.point.values())).all()


def fit(**known):
    knowledge = Knowledge(**known)
    assert Knowledge.from_dict(json.loads(json.dumps(knowledge.to_dict()))) == knowledge
    eqscout.fit(TABLE, "z", knowledge=knowledge, engine=eqscout.Auto(work=0.001, islands=1), jobs=1)


def test_formulas(fuzz):
    def use(text):
        formula = Formula.parse(text)
        assert str(Formula.parse(str(formula))) == str(formula)
        assert formula.predict(dict.fromkeys(["x", *formula.variables], X)).shape == X.shape
        assert formula._repr_html_()

    fuzz(use, [*FORMULAS, r"`flow rate`*`a\`b\n` + µ"], 2000)


@pytest.mark.parametrize("language", ["numpy", "sympy", "c", "excel", "latex"])
def test_exports(fuzz, language):
    fuzz(lambda text: Formula.parse(text).export(language), FORMULAS, 100)


def test_guesses(fuzz):
    fuzz(lambda text: fit(guesses=text), ["a*x**b/y", *FORMULAS[:2]], 40)


def test_own_operators(fuzz):
    samples = ["hill(x, K) = x/(K + x)", "soft(u) = log(1 + exp(2*u))"]
    fuzz(lambda text: fit(own_operators=text), samples, 60)


def test_templates(fuzz):
    fuzz(lambda text: fit(template=text), ["A*x**n/y + 0.5*b", "x*f(y)", "g(x/y, y) + 2"], 40)


def test_units(fuzz):
    samples = ["kg*m/s**2", "J/(mol·K)", "[m s⁻¹]", "°C", "{cell}/mL^(1/2)"]
    fuzz(lambda text: fit(units={"x": text, "z": "m"}), samples, 60)


def test_variables_on_the_command_line(fuzz):
    samples = ["m=1:5", "flow rate=0.1:10:log", "n=1:8:int", "T=0:1:step=0.25", "k=1,2,5"]
    fuzz(lambda text: ask(read_space([text], None, None)), samples, 150)


def test_variables_in_python(fuzz):
    fuzz(ask, [{"m": [1, 5], "v": [0.1, 10, "log"]}, {"n": [0, 2, "step", 0.5], "r": "recorded"}], 150)


def test_constraints(fuzz):
    samples = ["x + y <= 1", "0.2 <= x/`y` < 5", "x + 2*y = 1"]
    fuzz(lambda text: ask(read_space(["x=0:1", "y=0:1"], [text], None)), samples, 60)


def test_commands(fuzz):
    program = Path(sys.executable).as_posix()
    samples = [f"'{program}' measure.py --mass={{m}} \"{{flow rate}}\" a\\ b"]
    fuzz(lambda text: Command(text, ["m", "flow rate"]), samples, 1000)


def test_problem_files(fuzz, tmp_path):
    def use(row):
        with open(path := tmp_path / "problems.csv", "w", encoding="utf-8", errors="replace") as file:
            csv.writer(file).writerows([["formula", "variables"], row if isinstance(row, list) else [row]])
        read_laws(path)

    fuzz(use, [["m*v**2/2", "m=1:5 v=0.1:10:log"], ["-13.6/n**2", "n=1:8:int"]], 60)


def test_saved_results(fuzz, tmp_path):
    def use(record):
        (path := tmp_path / "result.json").write_text(json.dumps(record))
        result = eqscout.load(path)
        result.save(path)
        result.notes()
        if result.formula is not None:
            result.predict(result.points, level=0.9)

    fuzz(use, [json.loads((TESTS / "api/samples/result-1.json").read_text())], 150)


def test_the_settings_of_campaign_files(fuzz, tmp_path):
    path, original = tmp_path / "edited.eqs", tmp_path / "original.eqs"
    variables = {"x": (0, 1), "n": {1, 2}}
    eqscout.Campaign(variables, file=original, constraints=["x < n"], knowledge=Knowledge(max_size=9))
    with closing(sqlite3.connect(original)) as db:
        stored = {name: json.loads(value) for name, value in db.execute("SELECT name, value FROM settings")}

    def use(settings):
        shutil.copy(original, path)
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("DELETE FROM settings")
            for name, value in settings.items() if isinstance(settings, dict) else ():
                db.execute("INSERT INTO settings VALUES (1, ?, ?)", (name, json.dumps(value)))
        eqscout.Campaign.open(path).ask(1)

    fuzz(use, [stored], 60)
