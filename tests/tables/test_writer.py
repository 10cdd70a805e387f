import csv
import errno
import os
import random

import numpy as np
import openpyxl
import pytest

from eqscout import InputError
from eqscout.tables import read_cells, write_sheet

NAMES = [
    "ID",
    "=1+1",
    "+x",
    "-y",
    "@z",
    "'=q",
    "'s",
    "a;=b",
    "1/2",
    "MAR1",
    "1e5",
    "T (°C)",
    'a "b", c',
    "#N/A",
]
SUFFIXES = pytest.mark.parametrize("suffix", [".csv", ".tsv", ".XLSX"])


@SUFFIXES
def test_numbers_come_back_exactly(tmp_path, suffix):
    generator = np.random.default_rng(0)
    values = generator.normal(size=(200, 2)) * 10.0 ** generator.integers(-300, 300, size=(200, 2))
    path = tmp_path / f"next{suffix}"
    write_sheet(path, ["id", "a", "b", "y"], ([np.int64(7), *row, np.nan] for row in values))
    found = [list(row.cells.values()) for row in read_cells(path).rows]
    assert found == [[7, *row, None] for row in values.tolist()]


@SUFFIXES
def test_text_comes_back_unchanged(tmp_path, suffix):
    generator = random.Random(0)
    path = tmp_path / f"next{suffix}"
    drawn = [["".join(generator.choices("ab1=+-@'\";,|\t\n #(µ", k=4)) for _ in range(2)] for _ in range(60)]
    for texts in [NAMES, *drawn]:
        names = [*dict.fromkeys(text.strip() or "x" for text in texts), "id"]
        write_sheet(path, names, [[*range(len(names))], [*names[:-1], 2]])
        table = read_cells(path)
        assert list(table.names) == names
        assert [table.rows[1].text(name) for name in names[:-1]] == names[:-1]


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_of_a_csv_file_starts_a_formula(tmp_path, separator):
    write_sheet(tmp_path / "next.csv", NAMES, [NAMES])
    with open(tmp_path / "next.csv", encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert len(cells) >= 4
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    write_sheet(tmp_path / "next.xlsx", NAMES, [[-1.5] * len(NAMES)])
    header, row = openpyxl.load_workbook(tmp_path / "next.xlsx").active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in header] == [(name, "s") for name in NAMES]
    assert {cell.value for cell in row} == {-1.5}


@pytest.mark.parametrize(
    ("name", "content"),
    [("id", "id,y\r\n-1,\r\n"), ("µ", "\ufeffµ,y\r\n-1,\r\n"), ("ID", "\ufeffID,y\r\n-1,\r\n")],
)
def test_a_csv_file_has_a_byte_order_mark_only_if_excel_needs_one(tmp_path, name, content):
    write_sheet(tmp_path / "next.csv", [name, "y"], [[-1, None]])
    assert (tmp_path / "next.csv").read_bytes() == content.encode()


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "next.csv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"Cannot write .*next\.csv.*no space left"):
        write_sheet(path, ["a"], [[1]])
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("file", "name", "message"),
    [
        ("a.xls", "a", "must end in"),
        ("absent/a.csv", "a", "no such file"),
        ("a.xlsx", "\a", "control character"),
    ],
)
def test_what_cannot_be_written_leaves_nothing(tmp_path, file, name, message):
    with pytest.raises(InputError, match=message):
        write_sheet(tmp_path / file, [name], [[1]])
    assert not list(tmp_path.iterdir())
