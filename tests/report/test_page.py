import base64
import io
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import eqscout
from eqscout.benchmarks.reporting import time_report


def text(element):
    return " ".join(element.get_text().split())


def cells(element):
    return [[text(cell) for cell in row.select("td")] for row in element.select("tbody tr")]


def content(address):
    return base64.b64decode(address.partition(",")[2])


def plots(page):
    return [image["alt"].removeprefix("Plot: ") for image in page.select("img")]


def test_a_fit_shows_its_formula_then_its_plots_then_its_recipe(noisy, page_of):
    page = page_of(noisy)
    sections = [section["id"] for section in page.select("section") if section["id"] != "rivals"]
    assert sections == ["formula", "fit", "suspects", "variables", "repeat"]
    assert text(page.select_one(".status")) == f"Not confirmed. {noisy.reason}"
    assert [row[0] for row in cells(page.select_one(".constants"))] == list(map(str, noisy.constants))
    assert str(noisy.noise) in text(page.select_one("#formula"))
    assert [row[0] for row in cells(page.select_one("#suspects"))] == ["9"]
    assert plots(page) == ["size against error", "predicted against measured", "residuals", "along dose"]


@pytest.mark.parametrize(
    ("changes", "headline", "look"),
    [
        ({}, "Confirmed.", "sure"),
        ({"settled": False}, "Predictions confirmed, form not settled.", "partly"),
        ({"status": "unconfirmed"}, "Not confirmed.", "open"),
        ({"status": "interrupted"}, "Interrupted, and not confirmed.", "stopped"),
    ],
)
def test_only_a_confirmed_formula_looks_confirmed(noisy, page_of, changes, headline, look):
    page = page_of(replace(noisy, **{"status": "confirmed", "settled": True} | changes))
    assert text(page.select_one(".status strong")) == headline
    assert page.select_one("#formula")["class"] == [look]
    assert text(page.h1).startswith("The formula") == (look == "sure")


@pytest.mark.parametrize(
    ("bars", "weights"), [("sd", None), (0.02, "sd"), (np.linspace(0.01, 0.03, 12), range(12))]
)
def test_the_page_alone_repeats_a_fit(page_of, tmp_path, monkeypatch, bars, weights):
    x = np.linspace(1, 3, 12)
    table = {"it's\\x": x, "=y": 2.5 * x + 0.01 * np.sin(40 * x), "sd": 0.01 * x}
    known = eqscout.Knowledge(max_size=9)
    options = {"engine": eqscout.Auto(work=0.1), "operators": ["add", "mul"], "knowledge": known, "seed": 4}
    result = eqscout.fit(table, "=y", error_bars=bars, weights=weights, jobs=1, **options)
    page = page_of(result)
    link = page.select_one("a[download]")
    (tmp_path / link["download"]).write_bytes(content(link["href"]))
    monkeypatch.chdir(tmp_path)
    exec(page.select_one("#call").get_text(), names := {})
    again = names["result"]
    assert (again.formula, again.error, again.constants) == (result.formula, result.error, result.constants)
    assert replace(again.recipe, error_bars=None, weights=None) == replace(
        result.recipe, error_bars=None, weights=None
    )


def test_the_page_repeats_the_start_of_a_campaign(page_of):
    variables = {"a": (0, 1), "n": (1, 9, "int"), "c": {1, 2, 5}, "k": (1, 100, "log"), "room": "recorded"}
    campaign = eqscout.Campaign(variables, constraints=["a + n <= 8"], seed=7)
    exec(page_of(campaign).select_one("#call").get_text(), names := {})
    assert names["campaign"].space == campaign.space
    assert names["campaign"].ask(2) == campaign.ask(2)


def test_names_stay_text_in_the_page_and_its_plots(awkward, page_of):
    page = page_of(awkward)
    assert not page.select("script, [onerror]")
    shown = [name.replace("\x1b", " ") for name in awkward.points.columns]
    assert set(shown) <= {name.get_text() for name in page.select(".display mi")}
    drawings = [ElementTree.fromstring(content(image["src"])) for image in page.select("img")]
    labels = {label.text for svg in drawings for label in svg.iterfind(".//{*}text")}
    assert set(shown[1:]) <= labels


def test_a_campaign_shows_its_rounds_and_the_points_that_ask_then_gives(start_campaign, page_of, tmp_path):
    campaign, twin = start_campaign(tmp_path / "a.eqs"), start_campaign()
    log = campaign.log()
    page = page_of(campaign)
    assert campaign.log().entries == log.entries
    assert plots(page.select_one("#campaign")) == ["error by round", "placement", "order of m", "order of v"]
    assert "Set m = 5, v = 10." in text(page.select_one("#recommendation"))
    assert cells(page.select_one("#repeat"))[2][-1] == "failed; <b>jammed</b>"

    asked = eqscout.Campaign.open(tmp_path / "a.eqs", jobs=1).ask(3)
    assert asked == twin.ask(3)
    assert cells(page.select_one("#next")) == [[f"{x:.7g}" for x in run.point.values()] for run in asked]
    pending = [list(map(float, row)) for row in cells(page_of(campaign).select_one("#next"))]
    assert pending == [[run.id, *run.point.values()] for run in asked]


def test_rivals_are_listed_beside_the_formula_with_their_errors(noisy, page_of):
    rival = eqscout.Formula.parse("3*dose")
    trusted = noisy.points.drop(index=9)
    error = np.sqrt(np.mean((3 * trusted["dose"] - trusted["rate"]) ** 2))
    ours, theirs = cells(page_of(replace(noisy, rivals=(rival,))).select_one("#rivals"))
    assert ours[1] == f"{noisy.error:.3g}"
    assert theirs == ["3", f"{error:.3g}", "3·dose"]


@pytest.mark.parametrize("failures", [0, 2])
def test_a_campaign_with_no_formula_still_has_a_report(page_of, failures):
    campaign = eqscout.Campaign({"x": (0, 1)})
    for _ in range(failures):
        campaign.tell(campaign.ask()[0].id, failed=True)
    page = page_of(campaign)
    assert text(page.h1) == "No formula yet for y"
    assert not page.select("math")
    assert len(cells(page.select_one("#next"))) == 3


def test_a_fit_that_was_stopped_at_once_shows_its_measurements(noisy, page_of):
    stopped = eqscout.Result(None, None, "interrupted", "Stopped.", "rate", noisy.points)
    assert plots(page_of(stopped)) == ["along dose"]


@pytest.mark.parametrize(
    ("table", "curves"),
    [
        ({"x": [2.0], "y": [7.3]}, []),
        ({"x": [1, 2, 3, 4], "y": [0, 0, 0, 0]}, ["along x"]),
        ({"x": [1, 2, 3, 4], "y": [4.2] * 4}, ["along x"]),
        ({"c": [3] * 5, "x": [-2, -1, 0, 1, 2], "y": [4, 1, 0, 1, 4]}, ["along x"]),
        ({"x": 1.7e9 + np.arange(6), "y": 1e-200 * np.arange(6)}, ["along x"]),
    ],
    ids=["one row", "zeros", "constant target", "constant column", "extreme scales"],
)
def test_degenerate_tables(page_of, table, curves):
    page = page_of(eqscout.fit(table, engine=eqscout.Auto(work=0.05), jobs=1))
    assert plots(page)[3:] == curves
    assert ("c (never varied)" in text(page)) == ("c" in table)
    assert not {"nan", "None", "inf"} & set(text(page).split())


def test_a_long_table_is_sampled_and_keeps_its_worst_miss(nine, page_of):
    points = pd.concat([nine.points] * 100, ignore_index=True)
    points.loc[12_345, "y"] += 0.5
    result = replace(nine, points=points)
    assert "1,500 of the 20,000 rows" in text(page := page_of(result))
    assert not page.select("a[download]")
    assert len(str(page)) < 2e6
    drawn = result.figures()["residuals"].axes[0].lines[-1].get_ydata()
    assert drawn.max() == pytest.approx(0.5)


def test_a_saved_result_gives_the_same_page(noisy, page_of, tmp_path):
    noisy.save(tmp_path / "saved.json")
    assert page_of(eqscout.load(tmp_path / "saved.json")) == page_of(noisy)


def test_a_notebook_shows_the_formula_and_its_status(noisy, awkward):
    shown = BeautifulSoup(noisy._repr_html_(), "html.parser")
    assert text(shown.math) == "rate="
    assert "Not confirmed." in text(shown)
    assert str(noisy.constants[0]) in text(shown)
    for html in (awkward._repr_html_(), awkward.formula._repr_html_()):
        assert not BeautifulSoup(html, "html.parser").select("script, img")


def test_the_measurements_in_the_page_are_safe_to_open_in_a_spreadsheet(noisy, page_of):
    renamed = replace(noisy, points=noisy.points.rename(columns={"rate": "=1+1"}), target="=1+1")
    table = pd.read_csv(io.BytesIO(content(page_of(renamed).select_one("a[download]")["href"])))
    assert not table.columns[1].startswith("=")
    assert table.to_numpy().tolist() == noisy.points.to_numpy().tolist()


def test_the_benchmark_measures_a_page():
    assert 0.02 < time_report("fit", 3, 1, None, 0).figures["megabytes"] < 2


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "report.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert "<math" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "area.pdf").read_bytes().startswith(b"%PDF")


def test_units_are_shown_with_constants_axes_and_columns(page_of):
    pytest.importorskip("pint")
    t, known = np.arange(1.0, 9), eqscout.Knowledge(units={"t": "s", "fall": "m"})
    result = eqscout.fit({"t": t, "fall": 4.905 * t**2}, "fall", knowledge=known, jobs=1)
    page = page_of(result)
    assert cells(page.select_one(".constants")) == [["4.905", result.constants[0].unit]]
    assert [text(each) for each in page.select(".runs th")][1:3] == ["t (s)", "fall (m)"]
    assert result.figures()["along t"].axes[0].get_xlabel() == "t (s)"
