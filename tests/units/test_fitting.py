import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eqscout
from eqscout import Auto, Campaign, Formula, InputError, Knowledge
from eqscout.cli import main
from eqscout.search.units import notation


def table_of(law, noise=0.0, rows=24, **ranges):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({name: rng.uniform(*span, rows) for name, span in ranges.items()})
    return table.assign(y=Formula.parse(law).predict(table) * (1 + noise * rng.normal(size=rows)))


def known(units, **more):
    return Knowledge(units=dict(pair.split("=") for pair in units.split()), **more)


def fit(table, units, engine=None, **options):
    knowledge = known(units) if isinstance(units, str) else units
    return eqscout.fit(table, knowledge=knowledge, engine=engine or Auto(work=0.5), jobs=1, **options)


def units_of(result):
    return [constant.unit for constant in result.constants]


@pytest.mark.parametrize(
    ("law", "units", "constants"),
    [
        ("x/(3.6*z)", "x=km z=h y=m/s", []),
        ("x*sin(pi*z/180)", "x=m z=deg y=m", []),
        ("x - x*z/100", "x=W z=% y=W", []),
        ("x - z", "x=degC z=degC y=K", []),
        ("x + z", "x=degC z=K y=degC", []),
        ("8.314*(x + 273.15)/z", "x=degC z=L/mol y=kPa", ["kPa*L/(K*mol)"]),
        ("0.37*x*z", "x=degC z=m y=mm", ["mm/(degC*m)"]),
        ("4.905*x**2*z", "x=s z=1 y=m", ["m/s**2"]),
        ("0.37*x*z", "x=m z=m y=m**2", [""]),
        ("x + 2.0*z", "x=m z=s y=m", ["m/s"]),
        ("2.3*x*z", "x=m y=s", ["s/(m*[z])"]),
        ("2.3*x*z", "x=m z=s", ["[y]/(m*s)"]),
    ],
)
def test_the_formula_is_in_the_users_units_and_each_constant_shows_its_own(law, units, constants):
    table = table_of(law, x=(1, 9), z=(10, 80))
    result = fit(table, units)
    assert (str(result.formula), units_of(result)) == (law, constants)
    assert [each["unit"] for each in result.to_dict()["constants"]] == constants
    assert all(unit in repr(result) for unit in constants)
    for entry in result.front:
        gaps = entry.formula.predict(table) - table["y"]
        assert entry.error == pytest.approx(np.sqrt(np.mean(gaps**2)), rel=1e-9, abs=1e-12)
        assert len(entry.units) == len(result.choose(entry.size).constants)


def test_a_constant_column_spares_a_constant_its_unit():
    table = table_of("m*g*h", 0.01, m=(1, 9), h=(1, 9), g=(9.81, 9.81))
    result = fit(table, "m=kg g=m/s**2 h=m y=J")
    assert set(result.formula.variables) == {"m", "g", "h"}
    assert not any(units_of(result))


def test_the_zero_of_a_scale_is_not_fitted():
    table = table_of("3e7*exp(-6200/(T + 273.15))", 0.01, T=(10, 120))
    result = fit(table.assign(bar=0.01 * table["y"]), "T=°C y=1/s bar=1/s", Auto(work=1), error_bars="bar")
    assert units_of(result) == ["1/s", "K"]
    assert abs(result.constants[1].value) == pytest.approx(6200, abs=40)
    assert result.constants[1].error < 20


def test_a_long_table_is_judged_on_the_same_rows_on_both_scales():
    table = table_of("3e7*exp(-6200/(T + 273.15))*c", 0.02, rows=5000, T=(10, 120), c=(1, 2))
    result = fit(table, "T=°C c=mM y=mM/s", Auto(work=1))
    assert units_of(result) == ["1/s", "K"]


def test_a_fitted_power_applies_to_a_whole_group():
    table = table_of("0.66*(v*D/(1000*nu))**0.57", 0.003, v=(1, 9), D=(10, 90), nu=(1e-5, 9e-5))
    result = fit(table, "v=m/s D=mm nu=m**2/s y=1")
    assert [each.value for each in result.constants] == pytest.approx([0.66, 0.57], rel=0.03)
    assert units_of(result) == ["", ""]


@pytest.mark.parametrize("engine", ["auto", "stackgp", "gep", "sp-gep-adf"])
def test_every_engine_searches_the_groups(engine):
    ranges = dict.fromkeys(["G", "M", "m", "r", "c"], (1, 3))
    table = table_of("G**4*M**2*m**2*(M + m)/(c*r)**5", **ranges)
    result = fit(table, "G=N*m**2/kg**2 M=kg m=kg r=m c=m/s y=W", engine)
    assert result.error < 1e-12 * table["y"].std()


def test_one_seed_gives_one_answer_for_any_jobs():
    table, knowledge = table_of("x*tanh(z/x)", 0.05, x=(1, 9), z=(1, 9)), known("x=m z=m y=m")
    one, two = (eqscout.fit(table, knowledge=knowledge, engine=Auto(work=0.3), jobs=n) for n in (1, 2))
    assert one.front == two.front


def test_limits_hold_for_the_formula_with_its_conversions():
    result = fit(table_of("x/(3.6*z)", x=(1, 9), z=(1, 9)), known("x=km z=h y=m/s", max_size=4))
    assert max(entry.size for entry in result.front) <= 4


def test_a_guess_is_in_the_users_units():
    law = "x*sin(pi*a/180)*exp(-cos(0.37*t)/(T + 273.15))"
    table = table_of(law, x=(1, 9), a=(10, 170), t=(1, 9), T=(-270, -260))
    result = fit(table, known("x=m a=deg t=s T=degC y=m", guesses=[law.replace("0.37", "w")]), Auto(work=0.1))
    assert result.error < 1e-10
    assert "1/s" in units_of(result)


def test_a_templates_constants_get_their_units():
    table = table_of("3.1*exp(-620/T)*c**2", T=(280, 420), c=(1, 9))
    result = fit(table, known("T=K c=mM y=mM/s", template="A*exp(-E/T)*f(c)"))
    assert {name: each.unit for name, each in result.named.items()} == {"A": "1/(mM*s)", "E": "K"}
    table = table_of("100*(1 + 0.004*(T - 25))", T=(0, 90))
    result = fit(table, known("T=degC y=ohm", template="R*(1 + a*(T - 25))"))
    assert {name: each.unit for name, each in result.named.items()} == {"R": "ohm", "a": "1/degC"}


def test_a_template_against_the_units_is_refused():
    knowledge = known("t=s y=m", template="A*exp(-t)")
    with pytest.raises(InputError, match="t has the wrong dimension"):
        fit(table_of("t", t=(1, 2)), knowledge)
    with pytest.raises(InputError, match="t has the wrong dimension"):
        Campaign({"t": (1, 2)}, knowledge=knowledge)


def test_an_own_operator_applies_to_groups():
    table = table_of("x*(z/(1000*x))**3/(2 + exp(z/(1000*x)))", x=(1, 3), z=(1000, 9000))
    knowledge = known("x=m z=mm y=m", own_operators=["bump(u) = u**3/(2 + exp(u))"])
    result = fit(table, knowledge, operators=["add", "mul", "div"])
    assert (result.error < 1e-12, result.constants) == (True, ())


@pytest.mark.parametrize("values", [[0, 1, 2, 3, -4, 5], [2] * 6, [3]])
def test_zeros_signs_and_tables_that_say_little(values):
    table = pd.DataFrame({"v": values, "t": np.sqrt(np.arange(len(values)))})
    result = fit(table.assign(y=table["v"] * table["t"]), "v=km/h t=h y=km")
    assert result.error < 1e-12


def test_a_unit_for_a_missing_column_is_refused():
    with pytest.raises(InputError, match=r"'xx'\. Did you mean 'x'"):
        fit(table_of("x", x=(1, 2)), "xx=m")


def test_a_saved_result_shows_its_units_without_pint(tmp_path, monkeypatch):
    result = fit(table_of("8.314*(T + 273.15)/V", T=(1, 90), V=(1, 9)), "T=degC V=m**3/mol y=Pa")
    result.save(tmp_path / "gas.json")
    monkeypatch.setattr(notation, "_symbol", None)
    loaded = eqscout.load(tmp_path / "gas.json")
    assert (loaded.formula, loaded.constants) == (result.formula, result.constants)
    loaded.report(tmp_path / "gas.html")
    assert units_of(result)[0] in (tmp_path / "gas.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("strategy", ["auto", "paper"])
def test_a_campaign_keeps_its_units_in_its_file(tmp_path, strategy):
    def measure(v, t):
        return v * t / 60 + 0.37

    file, ranges = tmp_path / "trip.eqs", {"v": (10, 90), "t": (1, 30)}
    options = {"campaign": file, "engine": Auto(work=2), "strategy": strategy, "jobs": 1}
    eqscout.discover(measure, ranges, knowledge=known("v=km/h t=min y=km"), max_points=4, **options)
    result = eqscout.discover(measure, max_points=20, **options)
    assert (str(result.formula), result.status) == ("v*t/60 + 0.37", "confirmed")
    assert units_of(Campaign.open(file).result()) == ["km"]
    with pytest.raises(InputError, match="knowledge"):
        eqscout.discover(measure, knowledge=known("v=m/s"), **options)


def test_the_command_line(tmp_path, capsys):
    table_of("9.81*m", m=(1, 9)).rename(columns={"m": "m=mass"}).to_csv(tmp_path / "a.csv", index=False)
    command = ["fit", str(tmp_path / "a.csv"), "--target", "y", "--unit", "m=mass = kg", "--unit", "y=N"]
    assert main(command) == 0
    assert "Constants:    9.81 N/kg" in capsys.readouterr().out
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["constants"][0]["unit"] == "N/kg"
    for wrong, cause in ("kg", "takes a name"), ("y=J", "two units"):
        assert main([*command, "--unit", wrong]) == 2
        assert cause in capsys.readouterr().err


def test_the_manuals_examples_print_what_it_says(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "units.md").read_text(encoding="utf-8")
    examples = re.findall(r"```(python|sh)\n([^`]*)```\n\n```text\n([^`]*)```", page)
    assert len(examples) == 2
    for language, code, printed in examples:
        if language == "python":
            exec(code, {})
        else:
            assert main(shlex.split(code.replace("\\\n", ""))[1:]) == 0
        assert set(printed.splitlines()) - {"..."} <= set(capfd.readouterr().out.splitlines())
