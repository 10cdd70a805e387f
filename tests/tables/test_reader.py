import re

import numpy as np
import pandas as pd
import pytest

from eqscout import InputError, read_table

CLEAN = pd.DataFrame({"m": [1.5, 2.0], "T (K)": [-0.25, 3e-7]})


@pytest.fixture
def read(tmp_path):
    def write_and_read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path)

    return write_and_read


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
