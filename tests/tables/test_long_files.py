"""Long files go through pandas' parser, and must read as short ones do."""

import numpy as np
import pandas as pd
import pytest

from eqscout import InputError
from eqscout.tables import read_cells, read_table

ROWS = 4000
DIALECTS = [(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", ".")]
LATE_LINES = [
    "1~5|2|3",
    "",
    "||",
    "# paused",
    "NA|1|NA",
    "1|oops|3",
    "1|2|failed",
    '"1"|"2"|"3"',
    '"1"|"2"|"NA"',
    "1|\N{MINUS SIGN}2|3",
    f"1|{10**23}|3",
]


def long_text(separator, decimal, late_line):
    generator = np.random.default_rng(1)
    values = generator.normal(size=(ROWS, 3)) * 10.0 ** generator.integers(-30, 30, size=(ROWS, 3))
    lines = ["Run 7", "", "a|b|c", *("|".join(map(repr, row)).replace(".", "~") for row in values.tolist())]
    lines.insert(ROWS - 100, late_line)
    return "\r\n".join(lines).replace("|", separator).replace("~", decimal)


@pytest.mark.parametrize(("separator", "decimal"), DIALECTS)
@pytest.mark.parametrize("late_line", LATE_LINES)
def test_a_long_table_agrees_with_its_cells(saved, separator, decimal, late_line):
    path = saved(long_text(separator, decimal, late_line))
    assert path.stat().st_size > 200_000
    table, rows = read_table(path), read_cells(path).rows
    assert table.index.tolist() == [row.line for row in rows]
    for name in "abc":
        expected = [None if row[name] == "NA" else row[name] for row in rows]
        found = [None if pd.isna(cell) else cell for cell in table[name].tolist()]
        assert [cell if cell in (None, "oops", "failed") else float(cell) for cell in found] == expected


@pytest.mark.parametrize(
    ("late_line", "message"),
    [
        ("1|2", "line 3901 has 2 cells"),
        ("1|2|3|4", "line 3901 has 4 cells"),
        ('1|"2|3"', "line 3901 has 2 cells"),
        ('1|"2"5|3', "line 3901 has a misplaced"),
        ('1|"2|3', "line 3901 has a misplaced or unclosed"),
        ("1|1.200|3", "'1.200' in line 3901"),
    ],
)
def test_a_fault_far_down_is_found(read, late_line, message):
    with pytest.raises(InputError, match=message):
        read(long_text(";", ",", late_line))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["c", "µ"])
def test_a_long_table_in_each_encoding(read, encoding, name):
    text = long_text(";", ",", "1|2|défaut").replace("a;b;c", f"a;b;{name}")
    assert read(f"{text}\r\n\r\n".encode(encoding)).loc[3901].to_dict() == {"a": 1, "b": 2, name: "défaut"}


def test_a_file_that_pandas_reads_in_blocks(read):
    table = read("Run 7\n\nx;y\n" + "1,0625;2,25000000000000\n" * 300_000 + "1,250;oops\n\n")
    assert table["x"].value_counts().to_dict() == {1.0625: 300_000, 1.25: 1}
    assert table["y"].value_counts().to_dict() == {"2.25": 300_000, "oops": 1}
    assert table.index[-1] == 300_004


def test_a_long_table_can_be_edited(read):
    table = read(long_text(",", ".", "1|2|3"))
    table.loc[3901, "a"] = 5
    assert table.loc[3901].tolist() == [5, 2, 3]


def test_text_and_the_index_of_a_long_table(read):
    frame = pd.DataFrame({"x": np.arange(12_000) / 7, "note": ["TRUE", "two\nlines", "a, b"] * 4000})
    table = read(frame.to_csv())
    pd.testing.assert_frame_equal(table, frame.set_axis(range(2, 12_002)), check_exact=True)
