import json

import pytest

from eqscout import Campaign, fit, read_table

FIT = ("fit", "energy.csv", "--target", "energy", "--jobs", "1")
DISCOVER = ("discover", "--var", "m=1:5", "--formula", "3*m", "--jobs", "1")


def test_fit_writes_a_report_and_keeps_stdout_for_its_result(eqscout, folder):
    code, out, err = eqscout(*FIT, "--report", "fit.html", "--json")
    assert code == 0
    assert json.loads(out)["formula"] in (folder / "fit.html").read_text(encoding="utf-8")
    assert "Wrote fit.html." in err


def test_discover_and_report_show_the_next_points_of_a_campaign_file(eqscout, folder):
    assert eqscout(*DISCOVER, "--max-points", "4", "--campaign", "a.eqs", "--report", "run.html").code == 0
    code, out, _ = eqscout("report", "a.eqs", "--json")
    assert code == 0
    assert json.loads(out) == {
        "report": "report.html",
        "formula": "3*m",
        "status": "unconfirmed",
        "points": 4,
    }
    [run] = Campaign.open("a.eqs", jobs=1).ask()
    assert run.id == 5
    for page in ("run.html", "report.html"):
        assert f"<td>{run.point['m']:.7g}</td>" in (folder / page).read_text(encoding="utf-8")


def test_report_reads_a_saved_result(eqscout, folder):
    fit(read_table("energy.csv"), "energy", jobs=1).save("saved.json")
    assert eqscout("report", "saved.json", "--out", "out.html") == (0, "Wrote out.html.\n", "")
    assert "[bold]m" in (folder / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent/r.html", "no such file or directory"), ("energy.csv", ".html"), ("same.html", "same.html")],
)
def test_a_bad_path_is_refused_before_anything_is_measured(eqscout, folder, path, cause):
    before = sorted(folder.iterdir())
    code, out, err = eqscout(*DISCOVER, "--campaign", "same.html", "--report", path)
    assert (code, out) == (2, "")
    assert cause in err
    assert sorted(folder.iterdir()) == before


@pytest.mark.parametrize("file", ["absent.eqs", "energy.csv", "."])
def test_another_kind_of_file_is_refused_and_the_old_report_is_kept(eqscout, folder, file):
    (folder / "report.html").write_text("old")
    code, _, err = eqscout("report", file)
    assert code == 2
    assert repr(file) in err
    assert (folder / "report.html").read_text() == "old"
