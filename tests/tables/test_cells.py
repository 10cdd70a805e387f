import subprocess
import sys

import pytest

from eqscout import InputError
from eqscout.tables import match_name, read_cells


def test_words_and_gaps_are_kept_beside_exact_numbers(saved):
    table = read_cells(saved("Batch 3\n\nid;rate\n1;0,30000000000000004\n;\n2; failed\n3;\n4;NaN\n5;1e999\n"))
    assert table.names == ("id", "rate")
    found = {row.line: row["rate"] for row in table.rows}
    assert found == {4: 0.1 + 0.2, 6: "failed", 7: None, 8: "NaN", 9: "1e999"}


def test_a_cell_as_text_or_as_a_number(saved):
    first, second = read_cells(saved("name,y\n1.10,\n007,oops\n")).rows
    assert (first.text("name"), first.number("name"), first.number("y")) == ("1.10", 1.1, None)
    with pytest.raises(InputError, match=r"line 3 of .*table\.csv', 'y' is 'oops', not a finite number"):
        second.number("y")


def test_a_table_of_words(saved):
    table = read_cells(saved("My problems\nname,formula,variables\nke,m * v^2 / 2,m=1:5; v=1:2\n"))
    assert dict(table.rows[0].cells) == {"name": "ke", "formula": "m * v^2 / 2", "variables": "m=1:5; v=1:2"}


def test_a_header_alone_is_a_table(saved):
    table = read_cells(saved("id,flow rate\n"))
    assert (table.names, table.rows) == (("id", "flow rate"), ())


def test_columns_are_found_as_people_type_them(saved):
    table = read_cells(saved("ID, Flow  Rate \n1,2\n"))
    assert (table.column("id"), table.find("flow rate"), table.find("y")) == ("ID", "Flow  Rate", None)
    with pytest.raises(InputError, match=r"table\.csv.*Did you mean 'ID'"):
        table.column("idd")


def test_letter_case_decides_only_where_it_must():
    assert match_name("t", ["T", "t"]) == "t"
    assert match_name("T(K)", ["t (K)", "T (K)"]) == "T (K)"
    assert match_name("-y", ["y", "'-y"]) == "'-y"
    assert match_name("x", ["# x", "y"]) == "# x"
    with pytest.raises(InputError, match="'ph' could mean 'pH' or 'PH'"):
        match_name("ph", ["pH", "PH"])


def test_a_round_trip_by_csv_loads_nothing_heavy(tmp_path):
    program = (
        "import sys; from eqscout.tables import *; write_sheet('a.csv', ['a'], [[1]]); read_cells('a.csv');"
        "print({'numpy', 'pandas', 'openpyxl'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.strip() == "set()", run.stderr
