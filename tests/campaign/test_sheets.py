"""The round trip through a spreadsheet, earlier measurements, and exports."""

import csv

import openpyxl
import pandas as pd
import pytest

from eqscout import Campaign, InputError

BOX = {"m": (1, 5), "v": (0.1, 10, "log")}


@pytest.fixture
def sheet(campaign, tmp_path):
    campaign.ask(4)
    campaign.write_sheet(tmp_path / "next.csv")
    return tmp_path / "next.csv"


def save(sheet, results, digits=15, separator=",", edit=lambda rows: rows):
    """Fill the sheet in, and save it as a spreadsheet would."""
    header, *rows = csv.reader(sheet.read_text().splitlines())
    rows = [
        [f"{float(x):.{digits}g}" for x in row[:3]] + [result]
        for row, result in zip(rows, results, strict=True)
    ]
    text = "\r\n".join(separator.join(row) for row in edit([header, *rows]))
    sheet.write_text(text.replace(".", ",") if separator == ";" else text, encoding="utf-8-sig", newline="")


@pytest.mark.parametrize(("digits", "separator"), [(15, ","), (15, ";"), (9, ",")])
def test_a_partly_filled_sheet_is_read_once(campaign, sheet, digits, separator):
    asked = campaign.pending
    save(sheet, ["-1.5", "", "Failed", "impossible"], digits, separator)
    imported = campaign.tell_from(sheet)
    assert [(entry.id, entry.outcome) for entry in imported.results] == [
        (1, "-1.5"),
        (3, "failed"),
        (4, "impossible"),
    ]
    assert (imported.empty, imported.moved, campaign.pending) == (1, (), [asked[1]])
    assert imported.results[0].point == pytest.approx(asked[0].point, rel=1e-8 if digits == 9 else 0, abs=0)
    assert campaign.tell_from(sheet).known == 3
    assert campaign.ids == [1, 3, 4]


def test_a_workbook_goes_round_with_changed_settings_error_bars_and_notes(campaign, tmp_path):
    campaign.write_sheet(tmp_path / "next.xlsx", campaign.ask(2))
    book = openpyxl.load_workbook(tmp_path / "next.xlsx")
    cells = {"E1": "Error bar", "F1": "note", "G1": "who", "B2": 2.5, "D2": 7, "E2": 0.1, "F2": "cloudy"}
    for place, value in cells.items():
        book.active[place] = value
    book.save(tmp_path / "next.xlsx")
    imported = campaign.tell_from(tmp_path / "next.xlsx")
    [entry] = imported.results
    assert (entry.point["m"], entry.value, entry.error_bar, entry.note) == (2.5, 7, 0.1, "cloudy")
    assert (imported.moved, imported.ignored) == ((1,), ("who",))
    campaign.write_sheet(tmp_path / "next.xlsx")
    assert list(pd.read_excel(tmp_path / "next.xlsx")) == ["id", "m", "v", "E", "error bar"]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (3, "12 mg", "'12 mg'"),
        (3, "#DIV/0!", "'failed' or 'impossible'"),
        (3, "inf", "must be a number"),
        (1, "high", "'m'"),
        (0, "77", "No proposal has the id 77"),
        (0, "1", "another result for run 1"),
        (0, "2.5", "whole number"),
    ],
)
def test_a_bad_row_is_named_and_rejects_them_all(campaign, file, sheet, column, cell, message):
    def spoil(rows):
        rows[3][column] = cell
        return rows

    save(sheet, "1234", edit=spoil)
    before = file.read_bytes()
    with pytest.raises(InputError, match=f"line 4 of .*next.csv.*{message}"):
        campaign.tell_from(sheet)
    assert file.read_bytes() == before


def test_a_spoilt_heading_is_not_passed_over(campaign, sheet):
    save(sheet, "1234", edit=lambda rows: [["id", "mass", "v", "E"], *rows[1:]])
    with pytest.raises(InputError, match="'m'"):
        campaign.tell_from(sheet)


def test_rows_find_their_runs_without_ids_or_without_settings(campaign, sheet):
    save(sheet, ["1", "2", "", ""], edit=lambda rows: [row[1:] for row in [rows[0], *rows[:0:-1]]])
    campaign.tell_from(sheet)
    campaign.tell_from({"id": [4], "E": [4.0]})
    assert dict(zip(campaign.ids, campaign.points["E"], strict=True)) == {2: 2, 1: 1, 4: 4}


def test_an_old_sheet_undoes_nothing_and_a_changed_one_must_be_meant(campaign, sheet):
    save(sheet, "1234")
    campaign.tell_from(sheet)
    campaign.correct(1, 1.5)
    campaign.withdraw(2)
    assert not campaign.tell_from(sheet).results
    with pytest.raises(InputError, match="already been told, as 3"):
        campaign.tell_from({"id": [3], "E": [3.5]})
    campaign.tell_from({"id": [3, 4], "E": [3.5, 4]}, correct=True)
    assert list(campaign.points["E"]) == [1.5, 3.5, 4]


def test_a_sheet_with_results_that_were_not_told_is_not_written_over(campaign, sheet):
    campaign.write_sheet(sheet)
    save(sheet, ["1", "", "", ""])
    with pytest.raises(InputError, match="have not been told"):
        campaign.write_sheet(sheet)
    campaign.tell_from(sheet)
    campaign.write_sheet(sheet)
    assert list(pd.read_csv(sheet)["id"]) == [2, 3, 4]


@pytest.mark.parametrize(
    ("column", "row", "cell", "message"),
    [
        ("m", 1, 2.5, "a setting or a reading"),
        ("note", 1, "cloudy", "a note"),
        ("error bar", 1, 0.1, "the entry 0.1"),
        ("raw counts", 0, 812, "the entry 812"),
    ],
)
def test_nothing_else_that_was_typed_is_written_over(campaign, sheet, column, row, cell, message):
    campaign.tell(1, 1.0)
    table = pd.read_csv(sheet)
    table.loc[row, column] = cell
    table.to_csv(sheet, index=False)
    with pytest.raises(InputError, match=f"{message}.* line {row + 2}"):
        campaign.write_sheet(sheet)


def test_a_workbook_with_a_page_of_remarks_is_not_written_over(campaign, tmp_path):
    campaign.write_sheet(path := tmp_path / "next.xlsx", campaign.ask(2))
    book = openpyxl.load_workbook(path)
    book.create_sheet("diary")["A1"] = "New batch of solvent on Monday"
    book.save(path)
    with pytest.raises(InputError, match="more than its table"):
        campaign.write_sheet(path)


def test_a_sheet_that_is_all_on_record_is_written_over_however_it_was_saved(campaign, sheet):
    table = pd.read_csv(sheet).assign(E=[1, 2, 3, None], sd=[0.1, 0.1, 0.2, None], note=["5 °C", "", "", ""])
    table.to_csv(sheet, encoding="cp1252")
    campaign.tell_from(sheet, error_bars="sd")
    campaign.write_sheet(sheet)
    assert list(pd.read_csv(sheet)["id"]) == [4]


def test_an_export_does_not_replace_results_that_were_not_told(campaign, sheet):
    save(sheet, ["1", "a slip", "", ""])
    with pytest.raises(InputError, match="have not been told"):
        campaign.export(sheet)


def test_a_row_of_totals_is_no_measurement(campaign):
    table = {"m": [1, 2, 4, 7], "v": [1, 3, 5, 9], "E": [1, 9, 50, 60]}
    with pytest.raises(InputError, match=r"row 3 of the table, is a total"):
        campaign.tell_from(table)
    imported = campaign.tell_from(table | {"sample": ["A", "B", "C", "Total"]})
    assert (campaign.ids, imported.notes) == (
        [1, 2, 3],
        ("Left out row 3 of the table: it is labelled 'Total'.",),
    )


def test_large_round_numbers_are_not_taken_for_rounded_ones(campaign):
    for count in (1_000_000, 1_000_004):
        campaign.tell_from({"m": [1], "v": [1], "E": [count]})
    assert campaign.ids == [1, 2]


def test_a_sheet_may_correct_late_digits_or_add_a_note_and_keeps_the_error_bar(campaign):
    for m in (1, 2, 3):
        campaign.add({"m": m, "v": 1}, 1 / m, error_bar=0.1)
    table = {"id": [1, 2, 3], "E": [1.000002, 0.5, 0.333333], "note": [None, "checked", None]}
    corrected = campaign.tell_from(table, correct=True).results
    assert [(each.value, each.error_bar, each.note) for each in corrected] == [
        (1.000002, 0.1, None),
        (0.5, 0.1, "checked"),
    ]


def test_an_export_starts_a_campaign_with_its_failed_and_impossible_runs(campaign, sheet, tmp_path):
    save(sheet, ["1", "failed", "impossible", ""])
    campaign.tell_from(sheet)
    campaign.export(tmp_path / "runs.csv")
    heir = Campaign(BOX, target="E", measurements=tmp_path / "runs.csv")
    assert [entry.outcome for entry in heir.log().results.values()] == ["1.0", "failed", "impossible"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_awkward_names_stay_text_and_come_back(tmp_path, suffix):
    campaign = Campaign(dict.fromkeys(["=1+1", "ID", "t", "T"], (1, 2)), target="@note")
    path, [proposal] = tmp_path / f"next.{suffix}", campaign.ask()
    campaign.write_sheet(path)
    if suffix == "csv":
        assert not any(name.startswith(("=", "@")) for name in pd.read_csv(path))
        path.write_text(path.read_text().rstrip() + "5\n")
    else:
        book = openpyxl.load_workbook(path)
        assert {cell.data_type for cell in book.active[1]} == {"s"}
        book.active["F2"] = 5
        book.save(path)
    campaign.tell_from(path)
    assert (campaign.ids, campaign.points.to_dict("records")) == ([1], [{**proposal.point, "@note": 5}])


def test_earlier_measurements_keep_their_replicates_and_go_in_once(file):
    earlier = pd.DataFrame(
        {"id": list("abcd"), "v": [2, 2, 3, 4], "m": 1, "y": [2, 2, 4.5, "failed"], "sd": 0.1}
    )
    campaign = Campaign(BOX, file=file, measurements=earlier, error_bars="sd")
    assert [entry.error_bar for entry in campaign.log().measured] == [0.1] * 3
    more = pd.concat([earlier, earlier[:1]])
    assert [entry.id for entry in campaign.tell_from(more, error_bars="sd", new=True).results] == [5]


def test_bad_earlier_measurements_leave_no_file(file):
    with pytest.raises(InputError, match=r"row 1 of the table.*'v' is missing"):
        Campaign(BOX, file=file, measurements={"m": [1, 2], "v": [1, None], "y": [1, 2]})
    assert not file.exists()


def test_everything_can_be_exported(campaign, answer, tmp_path):
    answer(campaign, 4)
    campaign.ask(2)
    campaign.tell(5, failed=True, note="=leak")
    campaign.withdraw(1)
    tables = {}
    for what in ("runs", "points", "log", "formulas"):
        campaign.export(tmp_path / "out.csv", what)
        tables[what] = pd.read_csv(tmp_path / "out.csv")
    assert list(tables["runs"]["state"]) == ["withdrawn", *["measured"] * 3, "failed", "pending"]
    assert tables["runs"]["note"][4] == "'=leak"
    pd.testing.assert_frame_equal(tables["points"], campaign.points.dropna(), check_exact=True)
    assert len(tables["log"]) == len(campaign.log().entries) == 13
    assert pd.to_datetime(tables["log"]["time"]).is_monotonic_increasing
    assert list(tables["formulas"]["formula"]) == [str(campaign.result().history[0].formula)]
