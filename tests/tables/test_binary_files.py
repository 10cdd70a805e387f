"""Excel workbooks and Parquet files."""

import datetime
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from eqscout import InputError, read_table
from eqscout.tables import read_cells, usable_columns

DATA = [["x", "y"], [1.234, 2], [3, 4]]
FORMULA = [["x", "y"], [1, "=A2*2"]]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def workbook(tmp_path):
    def save(hidden=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def edited(path, member, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[member]
    parts[member] = parts[member].replace(old, new)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


def test_a_sheet_as_people_lay_it_out(workbook):
    day = datetime.date(2024, 3, 1)
    rows = [
        ["Run 7"],
        [],
        [None, " x ", "day", "y"],
        [None, 1.234, day, "2,5"],
        [],
        [None, 3, day, "#DIV/0!"],
    ]
    table = read_cells(workbook(Data=rows))
    assert {row.line: dict(row.cells) for row in table.rows} == {
        4: {"x": 1.234, "day": "2024-03-01", "y": 2.5},
        6: {"x": 3, "day": "2024-03-01", "y": "#DIV/0!"},
    }
    assert table.rows[0].place.startswith("row 4 of")


def test_empty_and_hidden_sheets_and_remarks_are_passed_over(workbook):
    path = workbook(About=[["Ask Ann"]], Empty=[], Old=[["a", "b"], [0, 0]], Data=DATA, hidden=["Old"])
    usable = usable_columns(read_table(path), "y")
    assert usable.table["x"].tolist() == [1.234, 3]
    assert usable.notes == ("Read sheet 'Data', the only one with a table.",)


def test_of_several_tables_the_user_chooses(workbook, saved):
    path = workbook(March=DATA, April=[["x", "y"], [5, 6]])
    with pytest.raises(InputError, match=r"2 sheets \('March', 'April'\); choose one"):
        read_table(path)
    assert read_table(path, sheet="april")["y"].tolist() == [6]
    with pytest.raises(InputError, match="no sheet 'May', only 'March', 'April'"):
        read_table(path, sheet="May")
    with pytest.raises(InputError, match="not an Excel workbook"):
        read_table(saved("a\n1\n"), sheet="May")


def test_a_formula_gives_its_saved_value(workbook):
    path = edited(workbook(Data=FORMULA), SHEET, "<v />", "<v>2</v>")
    assert read_table(path)["y"].tolist() == [2]


def test_a_formula_that_gave_empty_text_is_an_empty_cell(workbook):
    path = edited(workbook(Data=FORMULA), SHEET, '<c r="B2"', '<c r="B2" t="str"')
    assert read_cells(path).rows[0]["y"] is None


@pytest.mark.parametrize("placeholder", ["<v />", "<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_refused(workbook, placeholder):
    with pytest.raises(InputError, match="cell B2 has a formula with no saved value"):
        read_table(edited(workbook(Data=FORMULA), SHEET, "<v />", placeholder))


def test_wrongly_stated_dimensions_lose_nothing(workbook):
    assert read_table(edited(workbook(Data=DATA), SHEET, "A1:B3", "A1:A1")).shape == (2, 2)


def test_a_workbook_that_unpacks_past_the_limit_is_refused(workbook):
    path = workbook(Data=DATA)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/media/photo.bmp", bytes(100_000_001))
    with pytest.raises(InputError, match="unpacks to more than the limit of 100 MB"):
        read_table(path)


def test_a_cell_far_from_the_table_is_refused(workbook):
    with pytest.raises(InputError, match="spans more than the limit of 5,000,000 cells"):
        read_table(workbook(Data=[*DATA, *[[]] * 400, {"XFD": 1}]))


def test_damaged_workbooks_and_other_archives(workbook):
    with pytest.raises(InputError, match="damaged"):
        read_table(edited(workbook(Data=DATA), SHEET, "</sheetData>", ""))
    path = workbook(Data=DATA)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", "")
    with pytest.raises(InputError, match=r"no \.xlsx workbook"):
        read_table(path)


@pytest.fixture
def parquet(tmp_path):
    day = pd.Timestamp("2024-03-01")
    frame = pd.DataFrame({"x": [0.1 + 0.2, None, 1], "n": [1, 2, 3], "day": day, "who": ["a", None, "b"]})
    frame.set_axis([9, 4, 7]).to_parquet(tmp_path / "table.parquet")
    return tmp_path / "table.parquet"


def test_parquet(parquet):
    usable = usable_columns(read_table(parquet), "n")
    assert usable.table.to_dict("index") == {1: {"x": 0.1 + 0.2, "n": 1}, 3: {"x": 1, "n": 3}}
    assert [row["who"] for row in read_cells(parquet).rows] == ["a", None, "b"]


def test_parquet_with_lists_and_records_in_other_columns(parquet):
    pd.DataFrame({"tags": [["a"], []], "lab": [{"room": 1}] * 2, "x": [1, 2], "y": [3, 4]}).to_parquet(
        parquet
    )
    assert usable_columns(read_table(parquet), "y").table.to_dict("list") == {"x": [1, 2], "y": [3, 4]}


def test_parquet_that_is_cut_short(parquet):
    parquet.write_bytes(parquet.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(parquet)


def test_parquet_that_unpacks_past_the_limit(parquet):
    pd.DataFrame({"x": False}, index=range(5_000_001)).to_parquet(parquet)
    with pytest.raises(InputError, match="unpacks to more than the limit of 50 MB"):
        read_cells(parquet)


def test_parquet_without_its_extra(parquet, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"eqscout\[parquet\]"):
        read_table(parquet)
