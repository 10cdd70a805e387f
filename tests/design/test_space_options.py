import pytest

from eqscout.cli.variables import read_settings, read_space
from eqscout.design.space import Space
from eqscout.errors import InputError


@pytest.mark.parametrize(
    ("option", "declared"),
    [
        ("m=1:5", {"m": (1, 5)}),
        (" flow rate = 0.1 : 10 : LOG ", {"flow rate": (0.1, 10, "log")}),
        ("n=1:1000:log:integer", {"n": (1, 1000, "log", "int")}),
        ("d=\N{MINUS SIGN}1:1:step=0.5", {"d": (-1, 1, "step", 0.5)}),
        ("k=5, 1, 2e-1", {"k": {0.2, 1, 5}}),
        ("k={1,2}", {"k": {1, 2}}),
        ("T (p=1)=0:1:step = 0.5", {"T (p=1)": (0, 1, "step", 0.5)}),
        ("step=0:1", {"step": (0, 1)}),
    ],
)
def test_an_option_declares_what_python_would(option, declared):
    expected = Space.from_ranges({**declared, "room": "recorded"})
    assert read_space([option, "room=recorded"], None, None) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no variables"),
        (["m"], "must be NAME=LOW:HIGH"),
        (["m=1-5"], "must be NAME=LOW:HIGH"),
        (["m=0,5:2"], "'0,5' where a number"),
        (["m=0:10:0.5"], "write LOW:HIGH:step=0.5"),
        (["m=1:5:lgo"], "Did you mean 'log'"),
        (["m=(1,5)"], "a range or two values"),
        (["m=0,5,1,5"], "decimals with a point"),
        (["m=0,5; 1,5"], "where a number"),
        (["m=500,1,000"], "thousands with no separator"),
        (["m=1,nan"], "finite number"),
        (["m=1:2", "m=1:3"], "given twice"),
    ],
)
def test_a_bad_option_is_refused_with_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        read_space(options, None, None)


def test_a_pool_is_read_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "stock.csv"
    path.write_text("sample;Mass;size;y\r\nA;0,5;2;\r\nB;1,5;4;\r\n", encoding="utf-8-sig")
    assert read_space(None, None, path).pool == ((0.5, 2), (1.5, 4))
    assert read_space(["mass=pool"], ["mass > 1"], path).size == 1
    for cell in ("", "n/a"):
        path.write_text(f"a,b\n1,2\n3,{cell}\n4,5\n")
        with pytest.raises(InputError, match="line 3"):
            read_space(None, None, path)
    path.write_text("sample,a,b\nA,1,2\nB,3,4\nC,5,7\nTotal,9,13\n")
    assert read_space(None, None, path).size == 3
    path.write_text("a,b\n1,2\n3,4\n5,7\n9,13\n")
    with pytest.raises(InputError, match=r"line 5.* is a total"):
        read_space(None, None, path)


def test_settings_are_read_by_name():
    assert read_settings(["T (K) = 300", "x=-1e-3"]) == {"T (K)": 300, "x": -0.001}
    with pytest.raises(InputError, match="NAME=VALUE"):
        read_settings(["300"])
