import json
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from eqscout import Campaign, Formula


@pytest.fixture
def run(eqscout):
    """Runs a line that must succeed, on a campaign with two pending runs. JSON comes back as values."""

    def succeed(line):
        code, out, err = eqscout(*shlex.split(line))
        assert code == 0, err
        return json.loads(out) if "--json" in line else out

    succeed("init c.eqs --var m=1:5 --var 'top speed=0.1:10:log' --target E")
    succeed("ask c.eqs -n 2")
    return succeed


def measure(run, asking):
    asked = run(f"ask c.eqs {asking} --json")
    for each in asked:
        run(f"tell c.eqs {each['id']} {0.5 * each['point']['m'] * each['point']['top speed'] ** 2}")
    return asked


def test_a_campaign_from_init_to_its_recommendation(run):
    before = run("status c.eqs --json")
    assert (before["formula"], before["points"], before["pending"]) == (None, 0, 2)
    assert before["pending_runs"] == measure(run, "--pending")
    for _ in range(4):
        measure(run, "-n 3")
    after = run("status c.eqs --json")
    assert (after["status"], after["points"], after["pending"]) == ("confirmed", 14, 0)
    assert Formula.parse(after["formula"]).predict({"m": [3], "top speed": [4]}) == pytest.approx([24])
    assert "eqscout recommend c.eqs" in run("status c.eqs")
    best = run("recommend c.eqs --goal 9 --at m=2 --json")
    assert best["point"] == pytest.approx({"m": 2, "top speed": 3})
    assert best["low"] <= best["prediction"] <= best["high"]
    assert "minimise E" in run("change c.eqs --goal min --var m=0.5:5")
    assert "Set m = 0.5, top speed = 0.1" in run("status c.eqs")


def test_the_settings_shown_are_the_settings_recorded(run):
    [line] = run("ask c.eqs").splitlines()
    point = Campaign.open("c.eqs").pending[-1].point
    assert line == f"3  m={point['m']!r}  top speed={point['top speed']!r}"


def test_status_offers_to_measure_a_suspect_again(run):
    run("withdraw c.eqs 1 2")
    asked = measure(run, "-n 12")[4]
    run(f"correct c.eqs {asked['id']} {5 * asked['point']['m'] * asked['point']['top speed'] ** 2}")
    assert run("status c.eqs --json")["suspects"] == [7]
    assert "Run 7 is suspect, so `ask` will offer to measure it again" in run("status c.eqs")
    assert run("ask c.eqs --json") == [{"id": 15, "point": asked["point"], "repeats": 7}]
    assert "measured again as run 15" in run("status c.eqs")


def test_all_kinds_of_result_can_be_told(run):
    assert run("tell c.eqs 1 -2.5e-3 --json")["value"] == -0.0025
    run("tell c.eqs 2 --failed --note 'seal broke'")
    assert "eqscout ask c.eqs --again 2" in run("status c.eqs")
    assert "(repeats run 2)" in run("ask c.eqs --again 2")
    assert run("tell c.eqs 3 --impossible --json")["state"] == "impossible"
    assert "although m = 5.5" in run("tell c.eqs new 4 --at m=5.5 --at 'top speed=1'")
    assert "E = -4.0 (it was 4.0)" in run("correct c.eqs 4 -4")
    assert run("correct c.eqs 4 --note 'page 12' --json")["value"] == -4
    run("export c.eqs --out all.xlsx")


def test_a_sheet_goes_round(run, eqscout, folder):
    run("ask c.eqs --pending --out next.csv")
    header, first, second = (folder / "next.csv").read_text().splitlines()
    (folder / "next.csv").write_text(f"{header},sd\n{first}1.5,0.1\n{second},\n")
    assert "not been told" in eqscout("ask", "c.eqs", "--out", "next.csv").err
    assert run("tell c.eqs --from next.csv --error-bars sd --json")["ids"] == [1]
    assert "nothing new. 1 pending" in run("tell c.eqs --from next.csv --error-bars sd")


def test_a_failed_run_needs_no_reading(run):
    run("init r.eqs --var x=1:2 --var room=recorded")
    run("tell r.eqs new --failed --at x=1")
    assert run("status r.eqs --json")["measurements"][0]["point"] == {"x": 1, "room": None}


def test_a_new_sheet_says_which_pending_runs_it_lacks(run, eqscout):
    assert "lacks the pending runs 1, 2" in eqscout("ask", "c.eqs", "--out", "next.csv").err


def test_init_says_which_rows_it_passed_over(eqscout, folder):
    (folder / "old.csv").write_text("sample,x,y\nA,1,2\nB,2,\nC,3,7\nMean,2,4.5\n")
    _, out, err = eqscout(*shlex.split("init e.eqs --var x=1:3 --from old.csv"))
    assert "from 2 earlier" in out
    assert all(words in err for words in ("labelled 'Mean'", "no result: 1", "ignored: 'sample'"))


def test_a_pool_may_be_one_sheet_of_a_workbook(run):
    with pd.ExcelWriter("stock.xlsx") as book:
        for name, rows in ("old", [1, 2]), ("new", [3, 4, 5]):
            pd.DataFrame({"a": rows, "b": 1}).to_excel(book, sheet_name=name, index=False)
    assert "pool of 3 rows" in run("init p.eqs --pool stock.xlsx --sheet new")
    assert run("discover --pool stock.xlsx --sheet old --formula 2*a --json")["points"] == 2


def test_a_campaign_starts_from_earlier_measurements(run):
    run("init e.eqs --var [bold]m=1:5 --var v=0.1:10 --target energy --from energy.csv")
    report = run("status e.eqs --json")
    assert (report["points"], report["status"]) == (16, "unconfirmed")
    assert Formula.parse(report["formula"]).predict({"[bold]m": [3], "v": [4]}) == pytest.approx([24])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("init c.eqs --var x=1:2", "already holds a campaign"),
        ("init new.eqs --var a=0:1 --var b=0:1 --constraint 'a + b >= 3'", "satisfies 'a + b >= 3'"),
        ("init new.eqs --var x=1:2 --target x", "name of a variable"),
        ("init new.eqs --var x=1:2 --error-bars 0", "above zero"),
        ("init new.eqs --var x=1:2 --from energy.csv", "Unknown column"),
        ("init new.eqs --var x=1:2 --sheet A", "--sheet goes with"),
        ("tell c.eqs 2 1 --sheet A", "--sheet goes with"),
        ("tell c.eqs 2 1 --new", "--new goes with"),
        ("ask energy.csv", "not a campaign"),
        ("ask c.eqs -n 10001", "At most 10,000"),
        ("ask c.eqs --out next.ods", ".xlsx"),
        ("ask c.eqs --out energy.csv", "Move it away"),
        ("ask c.eqs --again 9", "No proposal has the id 9"),
        ("tell absent.eqs 2 1", "no campaign file"),
        ("tell c.eqs 9 1", "The pending ids are [2]"),
        ("tell c.eqs 1 1", "already been told, as 0.5"),
        ("tell c.eqs two 1", "whole number"),
        ("tell c.eqs 2", "an id and --failed"),
        *((f"tell c.eqs 2 {value}", "--failed") for value in ("nan", "-inf", "1e999", "n/a")),
        ("tell c.eqs 2 1,5", "decimal point"),
        ("tell c.eqs 2 --faild", "No such option: --faild"),
        ("tell c.eqs 2 1 --failed", "not both"),
        ("tell c.eqs 2 1 --error-bar -1", "above zero"),
        ("tell c.eqs 2 1 --at top_speed=1", "Did you mean 'top speed'?"),
        ("tell c.eqs new 1 --at m=1", "'top speed' is missing"),
        ("correct c.eqs 2 1", "no result to correct"),
        ("withdraw c.eqs 1 9", "No proposal has the id 9"),
        ("change c.eqs", "Say what to change"),
        ("change c.eqs --var m=2:3", "'m'"),
        ("export c.eqs --out c.eqs", "the campaign itself"),
        ("recommend c.eqs --goal best", "'max', 'min'"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, eqscout, folder, line, message):
    run("tell c.eqs 1 0.5")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    code, out, err = eqscout(*shlex.split(line))
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("line", ["tell c.eqs 1 2.5", "tell c.eqs --from next.csv", "status c.eqs"])
def test_telling_and_an_unchanged_status_import_nothing_heavy(run, folder, line):
    run("ask c.eqs --pending --out next.csv")
    (folder / "next.csv").write_text((folder / "next.csv").read_text().rstrip() + "2.5")
    run("status c.eqs")
    command = [sys.executable, "-X", "importtime", "-m", "eqscout", *line.split()]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"numba", "numpy", "pandas", "scipy", "sympy"}
