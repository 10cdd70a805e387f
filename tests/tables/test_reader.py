import io
import re
import sys

import numpy as np
import pandas as pd
import pytest

from eqscout import InputError, read_table

CLEAN = pd.DataFrame({"m": [1.5, 2.0], "T (K)": [-0.25, 3e-7]})


@pytest.mark.parametrize(
    "text",
    [
        "m,T (K)\n1.5,-0.25\n2,3e-7",
        "\ufeffm,T (K)\r\n1.5,-0.25\r\n2,3E-07\r\n",
        "m,T (K)\r1.5,-0.25\r2,3e-7\r",
        ' m , "T (K)"\n 1.5 , -0.25 \n2, "3e-7"\n',
        "\n  \nm,T (K)\n\n1.5,-0.25\n,\n2,3e-7\n\n,\n",
        "m,T (K),,\n1.5,-0.25,,\n2,3e-7,,\n",
        ",m,T (K)\n0,1.5,-0.25\n1,2,3e-7\n",
        "m;T (K)\n1,5;-0,25\n2;3,0e-7\n",
        "m;T (K)\n1.5;-0.25\n2;3e-7\n",
        "m;T (K)\n1,5;-0.25\n2;3e-7\n",
        "m\tT (K)\n1,5\t-0,25\n2\t3e-7\n",
        'm,T (K)\n"1,5","-0,25"\n2,3e-7\n',
        "m|T (K)\n1.5|\N{MINUS SIGN}0.25\n2|3e-7\n",
        "sep=;\r\nm;T (K)\r\n1,5;-0,25\r\n2;3e-7\r\n",
        "m\tT (K)\r\n1.5\t-0.25\r\n2\t3e-7\r\n".encode("utf-16"),
        "\ufeffm,T (K)\n1.5,-0.25\n2,3e-7\n".encode("utf-16-be"),
        "Run 7\nm,T (K)\n1.5,-0.25\n2,3e-7\n",
        "Run 7, by Ann, in March\nm,T (K)\n1.5,-0.25\n2,3e-7\n",
        "Run 7, March;\n;\nm;T (K)\n1,5;-0,25\n2;3e-7\n",
        "Operator,Ann\nGain,25\n\nm,T (K)\n1.5,-0.25\n2,3e-7\n",
        "# Made by the rig, v2\nm,T (K)\n1.5,-0.25\n# paused\n2,3e-7\n",
        "m,T (K)\n[kg],[K]\n1.5,-0.25\n2,3e-7\n",
        ",,\n,m,T (K)\n,1.5,-0.25\n,2,3e-7\n",
        "m,T (K)\n1.5,-0.25,\n2,3e-7,\n",
        "m,T (K),\n1.5,-0.25,check this\n2,3e-7,\n",
        '"","m","T (K)"\n"7",1.5,-0.25\n"3",2,3e-7\n',
        "```csv\nm,T (K)\n1.5,-0.25\n2,3e-7\n```\n",
        "m T (K)\n1.5 -0.25\n2 3e-7\n",
        "m T (K)\n1,5 -0,25\n2 3e-7\n",
        '  m   "T (K)"\n  1.5\t-0.25 \n  2     3e-7\n',
        "# gains 1 2 3\n# m T (K)\n1.5 -0.25\n# paused here\n2 3e-7\n",
        "m T (K)\n# second try\n1.5 -0.25\n2 3e-7\n",
    ],
)
def test_every_dialect_gives_the_same_table(read, text):
    pd.testing.assert_frame_equal(read(text).reset_index(drop=True), CLEAN, check_exact=True)


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_floats_round_trip_exactly(read, dialect):
    generator = np.random.default_rng(0)
    values = generator.normal(size=(500, 2)) * 10.0 ** generator.integers(-300, 300, size=(500, 2))
    table = pd.DataFrame(values, index=range(2, 502), columns=["a, in m", "b; or\nc"])
    pd.testing.assert_frame_equal(read(table.to_csv(index=False, **dialect)), table, check_exact=True)


def test_the_index_is_the_row_in_the_file(read):
    assert read("\na\n1\n\n2\n").index.tolist() == [3, 5]


def test_huge_integers_become_floats(read):
    assert read(f"n\n{10**23}\n7\n")["n"].tolist() == [1e23, 7.0]


@pytest.mark.parametrize("separator", ",;\t")
def test_empty_cells_are_nan_and_text_stays_text(read, separator):
    table = read("NA,note\n,red\n2,3\n".replace(",", separator))
    np.testing.assert_array_equal(table["NA"], [np.nan, 2.0])
    assert table["note"].tolist() == ["red", "3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("\n \n", "it is empty"),
        ("a,b\n\n", "a header but no rows"),
        ("1,2\n3,4\n", "line 1 holds numbers"),
        ("a,b, a\n1,2,3\n", "2 columns are named 'a'"),
        ("a,,c\n1,2,3\n", "column 2 has no name"),
        ("a,b\n1,2\n\n3\n", "line 4 has 1 cell, but the header on line 1 has 2"),
        ("a,b\n1,5,2\n3,5,4\n", "decimal commas"),
        ('a,b\n1,"2\n3,4\n', "line 2 has a misplaced or unclosed quotation mark"),
        ('a,b\n900,1\n"1,200",2\n', "'1,200' in line 3 of column 'a' could be a decimal or a number"),
        ("a;b\n1.200;2\n", "'1.200' in line 2 of column 'a' could be"),
        ("a;b\n1.200;2,5\n", "'1.200' in line 2 of column 'a' could be"),
        ("a\tb\n1,200\t2\n", "'1,200' in line 2 of column 'a' could be"),
        ('a,b\n2.5,1\n"1,200",2\n', "'1,200' in line 3"),
        ("a,b\nkg,s\n1,2\n", "lines 1 and 2 both hold words"),
        ("a b c\n1 2 3\n4 5\n", "line 3 has 2 cells, but the header on line 1 has 3; where spaces"),
        ("flow rate y\n1 2\n", "quote a name with spaces"),
        (",a\n0.5,1\n", "column 1 has no name, but holds '0.5' in line 2"),
        pytest.param("a," * 20_000, "limit of 16,384 columns", id="wide"),
        pytest.param("a" * 1_000_001, "limit of 1,000,000 characters", id="long"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old .xls workbook or has a password"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"PK\x03\x04\x00\x00", "damaged or cut short"),
    ],
)
def test_bad_files_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{re.escape(message)}"):
        read(content)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv.*no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a directory"):
        read_table(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_names_survive_each_encoding(read, encoding):
    assert list(read("µ;T °C;Größe €\n1;2;3\n".encode(encoding))) == ["µ", "T °C", "Größe €"]


@pytest.mark.parametrize(
    "text",
    [
        'a,b\n"1,234.5",1\n"2,000",2\n',
        "a;b\n1.234,5;1\n2.000;2\n",
        "a;b\n1\u202f234,5;1\n2\u00a0000;2\n",
        "a;b\n1'234.5;1\n2'000;2\n",
    ],
)
def test_thousands_are_read_where_the_file_shows_them(read, text):
    assert read(text)["a"].tolist() == [1234.5, 2000]


def test_aligned_columns_may_have_spaces_in_their_cells(read):
    table = read("flow rate   taken\n1.5         2024-03-01 12:00\n")
    assert table.to_dict("list") == {"flow rate": [1.5], "taken": ["2024-03-01 12:00"]}


def test_one_column_may_have_a_space_in_its_name(read):
    assert read("flow rate\n1\n2\n").to_dict("list") == {"flow rate": [1, 2]}


def test_a_label_that_starts_with_a_hash_is_no_comment(read):
    assert read("sample,y\n#1,5\n#2,6\n")["y"].tolist() == [5, 6]


def test_excel_may_drop_the_last_separators_of_a_block_of_lines(read):
    table = read("id,y\n" + "1,2\n" * 15 + "3\n" * 5)
    assert table["y"].isna().tolist() == [False] * 15 + [True] * 5


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("a;µ\n1,5;2\n".encode("utf-16"))))
    assert read_table("-").to_dict("list") == {"a": [1.5], "µ": [2]}
    with pytest.raises(InputError, match="Cannot read standard input: it is empty"):
        read_table("-")


def test_a_file_past_the_limit_is_refused(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(2_000_000_001)
    with pytest.raises(InputError, match="more than the limit of 2,000 MB"):
        read_table(tmp_path / "huge.csv")
