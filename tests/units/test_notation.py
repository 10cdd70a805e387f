import subprocess
import sys

import pint
import pytest

from eqscout import Campaign, InputError, Knowledge
from eqscout.search.units.notation import read_unit, write_unit


def powers(text):
    return {symbol.text: power for symbol, power in read_unit(text).items()}


@pytest.mark.parametrize(
    "text",
    [
        "kg*m/s**2",
        "kg m s^-2",
        "kg·m/s²",
        "kg m s⁻²",
        "kg.m.s-2",
        "kg m/s/s",
        " [kg m / s2] ",
        "kg*(m/s) per s",
    ],
)
def test_one_unit_in_many_spellings(text):
    assert powers(text) == {"kg": 1, "m": 1, "s": -2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[(text, {}) for text in ("", "1", "-", "m/m")],
        ("/s", {"s": -1}),
        ("V/Hz^(1/2)", {"V": 1, "Hz": -0.5}),
        ("cmH2O", {"cmH2O": 1}),
        ("℃", {"°C": 1}),
        ("°", {"°": 1}),
        ("%/µm", {"%": 1, "µm": -1}),
        ("{cells}/mL", {"{cells}": 1, "mL": -1}),
    ],
)
def test_names_keep_the_users_spelling(text, expected):
    assert powers(text) == expected


def test_written_units_are_read_back_by_pint_too():
    text = write_unit({"m": 3, "kg": -1, "s": -2, "K": 0})
    assert text == "m**3/(kg*s**2)"
    assert powers(text) == {"m": 3, "kg": -1, "s": -2}
    assert pint.Unit(text) == pint.Unit("m^3 kg^-1 s^-2")
    assert Knowledge(units={"G": pint.Unit(text)}).units == (("G", "m**3/kg/s**2"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("metter", "Did you mean 'meter'"),
        ("USD", "{USD}"),
        ("J/mol K", "ambiguous"),
        ("Nm", r"Write N\*m"),
        ("10*m", "no other numbers"),
        ("m/", "ends too soon"),
        ("(m", "ends too soon"),
        ("m)", "cannot be read"),
        ("m**9**9**9", "cannot be read"),
        ("9**9**9", "cannot be read"),
        ("m**" + "9" * 90, "at most 12"),
        ("m^(1/0)", "cannot be read"),
        ("(" * 99 + "m", "ends too soon"),
        ("m*" * 10**6, "at most 100 characters"),
        ("Ym**12", "too large or small"),
        ("__import__('os').getcwd()", "cannot be read"),
        ("__class__", "unknown"),
        ("kdegC", "unknown"),
        ("m\0", "cannot be read"),
    ],
    ids=lambda value: value[:20].replace("\0", ""),
)
def test_a_bad_unit_is_refused_with_its_column(text, cause):
    with pytest.raises(InputError, match=f"unit of 'x'.*{cause}"):
        Campaign({"x": (1, 2)}, knowledge=Knowledge(units={"x": text}))


@pytest.mark.parametrize(("units", "cause"), [("m", "must map names"), ({"x": 3.5}, "must be text")])
def test_units_of_the_wrong_type_are_refused(units, cause):
    with pytest.raises(InputError, match=cause):
        Knowledge(units=units)


def test_a_unit_for_no_column_is_refused_before_a_file_is_made(tmp_path):
    with pytest.raises(InputError, match=r"'lenght'\. Did you mean 'length'"):
        Campaign({"length": (1, 2)}, file=tmp_path / "a.eqs", knowledge=Knowledge(units={"lenght": "m"}))
    assert not list(tmp_path.iterdir())


def test_without_pint_the_message_says_what_to_install(tmp_path):
    program = "import sys; sys.modules['pint'] = None; from eqscout.cli import main; sys.exit(main())"
    arguments = ["init", tmp_path / "a.eqs", "--var", "x=1:2", "--unit", "x=m"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Units need the package Pint")
