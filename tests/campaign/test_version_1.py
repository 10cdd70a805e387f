"""Every release must read the files in `samples`. Never write them again: a new format adds its own."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from eqscout import Auto, Campaign, Formula, Knowledge, Proposal, StackGP
from eqscout.campaign.database import FORMAT_VERSION
from eqscout.campaign.plan import DEFAULTS, Plan
from eqscout.cli import main

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "samples")


def layout(file):
    with closing(sqlite3.connect(file)) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: db.execute(f"PRAGMA table_info({name})").fetchall() for name in tables}


def test_the_runs_are_read(samples):
    campaign = Campaign.open(samples / "campaign-1.eqs")
    log = campaign.log()
    assert [[entry.outcome for entry in log.runs[id]] for id in range(7, 12)] == [
        ["asked", "failed"],
        ["asked", "impossible"],
        ["90.0", "9.0"],
        ["1.0", "withdrawn"],
        ["asked"],
    ]
    assert campaign.ids == list(range(1, 10))
    assert log.results[9][:6] == (
        "measured",
        9,
        {"m": 2, "top speed": 3, "gear": 5, "T °": 20.5},
        9,
        0.002,
        "slipped point",
    )
    assert campaign.pending == [Proposal(11, {"m": 2, "top speed": 3, "gear": 5}, repeats=9)]


def test_every_setting_is_read(samples):
    log = Campaign.open(samples / "campaign-1.eqs").log()
    plan = Plan.of(log, None)
    assert log.settings.keys() == DEFAULTS.keys()
    assert plan.space.describe() == [
        "m: 1 to 8 in steps of 0.5",
        "top speed: 0.1 to 10 on a log scale",
        "gear: one of 1, 2, 5",
        "T °: recorded with each result, not set",
        "subject to m*`top speed` <= 40",
    ]
    assert (log.target, plan.goal.aim, plan.error_bars, plan.settings.seed) == ("E", 20, 0.001, 7)
    assert (plan.settings.engine, plan.settings.operators) == (Auto(0.05, 1), ("add", "mul", "div", "exp"))
    assert plan.settings.knowledge == Knowledge(
        max_size=20,
        max_nesting=2,
        never_inside={"exp": ["exp"]},
        own_operators=["hill(x, K) = x/(K + x)"],
        guesses=["a*m*`top speed`**2"],
        loss="squared",
        units={"m": "kg", "top speed": "m/s", "E": "J"},
    )


def test_a_pool_a_template_and_an_engines_settings_are_read(samples):
    pool = Campaign.open(samples / "pool-1.eqs")
    assert Plan.of(pool.log(), None).settings.engine == StackGP(runs=1, generations=8)
    assert [each.point for each in pool.pending + pool.ask()] in (
        [{"a": 1, "b": 0.5}, {"a": 2, "b": 0.25}],
        [{"a": 2, "b": 0.25}, {"a": 1, "b": 0.5}],
    )
    template = Campaign.open(samples / "template-1.eqs").log()
    assert Plan.of(template, None).settings.knowledge == Knowledge(template="A*exp(-B/T)*f(c)")


def test_it_goes_on_without_the_cache_of_the_build_that_wrote_it(samples, capsys):
    file = samples / "campaign-1.eqs"
    with closing(sqlite3.connect(file)) as db, db:
        assert db.execute("UPDATE cache SET data = ? WHERE kind = 'status'", [b"{}"]).rowcount == 1
    reports = []
    campaign = Campaign.open(file, jobs=1, progress=reports.append)
    assert [each.id for each in campaign.ask(2)] == [12, 13]
    assert reports
    assert main(["status", str(file), "--json"]) == 0
    formula = Formula.parse(json.loads(capsys.readouterr().out)["formula"])
    assert formula.predict({"m": [3], "top speed": [4]}) == pytest.approx([24], rel=1e-3)


def test_the_tables_change_only_with_the_version(samples, campaign, file):
    assert layout(file) == layout(samples / f"campaign-{FORMAT_VERSION}.eqs")
