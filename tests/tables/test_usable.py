import re

import pandas as pd
import pytest

from eqscout import InputError
from eqscout.tables import usable_columns

LOG = """Kinetics
;day;date;who;T;spare;Rate
0;1;01.03.2024;Ann;300,5;;1,5
1;2;02.03.2024;Bo;;;2,5
2;3;03.03.2024;;320;;n/a
3;4;04.03.2024;7;330;;4,5
4;10;;Total;950,5;;8,5
"""


def test_what_is_left_out_is_told(read):
    usable = usable_columns(read(LOG), "rate")
    assert (usable.target, usable.inputs) == ("Rate", ("day", "T"))
    assert usable.table.to_dict("index") == {
        3: {"day": 1, "T": 300.5, "Rate": 1.5},
        6: {"day": 4, "T": 330, "Rate": 4.5},
    }
    assert usable.notes == (
        "Skipped what is above the column names in line 2.",
        "Left out column 1: it has no name, so it is taken for an index.",
        "Left out column 'date': it holds dates or times, such as '01.03.2024'.",
        "Left out column 'who': it holds text, such as 'Ann'.",
        "Left out column 'spare': it is empty.",
        "Left out row 7: it is labelled 'Total'.",
        "Left out 2 of 4 rows (4, 5): no value in 'T' or 'Rate'.",
    )


@pytest.mark.parametrize("choice", [{"inputs": ["DAY"]}, {"exclude": ["t"]}])
def test_a_gap_in_an_unused_column_costs_no_row(read, choice):
    assert usable_columns(read(LOG), "Rate", **choice).table["day"].tolist() == [1, 2, 4]


def test_error_bars_are_kept_but_are_no_input(read):
    usable = usable_columns(read("y,SD,x\n1,0.1,2\n3,,4\n"), "y", also=["sd"])
    assert (usable.inputs, usable.also, usable.table.shape) == (("x",), ("SD",), (1, 3))


def test_a_frame_from_pandas():
    day = pd.to_datetime(["2024-03-01", None])
    frame = pd.DataFrame({"Unnamed: 0": [0, 1], 5: [True, False], "day": day, "y": pd.array([1, 2])})
    usable = usable_columns(frame, "y")
    assert usable.table.to_dict("list") == {"5": [1, 0], "y": [1, 2]}
    assert len(usable.notes) == 2


@pytest.mark.parametrize(
    ("text", "choice", "message"),
    [
        ("Title\nx;y\n1,5;1\n\n2,5;2\noops;3\n", {}, "Row 6 of column 'x' is 'oops'"),
        ("x,y\n1,2\n#DIV/0!,3\n", {}, "Row 3 of column 'x' is '#DIV/0!'"),
        ("x,y\n1,2\n3,inf\n", {}, "Row 3 of column 'y' is inf"),
        ("x,z,y\n1.5 kg,1,2\n2 kg,2,3\n", {}, "put any unit in the column's name"),
        ("x,z,y\n1.25kg,1,2\n2.75kg,2,3\n", {}, "Row 2 of column 'x' is '1.25kg'"),
        ("x,z,y\n<0.1,1,2\n<0.1,2,3\n4,5,6\n", {}, "Row 2 of column 'x' is '<0.1'"),
        ("x,y\n1,red\n2,blue\n", {}, "Row 2 of column 'y' is 'red'"),
        ("x,z,y\n1,red,2\n", {"inputs": ["z"]}, "Row 2 of column 'z' is 'red'"),
        ("x,y\nred,2\n", {}, "no column of numbers to explain 'y' with. Left out column 'x'"),
        ("x,y\n1,\n2,\n", {}, "No row is complete: each has an empty cell in 'y'"),
        ("x,yy\n1,2\n", {}, "Unknown target 'y'. Did you mean 'yy'?"),
        ("x,y\n1,2\n", {"exclude": ["w"]}, "Unknown column 'w'"),
        ("x,y\n1,2\n", {"inputs": ["x", "Y"]}, "Column 'y' is given two roles"),
    ],
)
def test_what_cannot_be_left_out_names_its_cause(read, text, choice, message):
    with pytest.raises(InputError, match=re.escape(message)):
        usable_columns(read(text), "y", **choice)
