import numpy as np
import pytest

from eqscout import Formula
from eqscout.benchmarks.laws import catalogue
from eqscout.search.units.analysis import constant_units, needs_of
from eqscout.search.units.completion import completed
from eqscout.search.units.conversion import rescaled, shifted
from eqscout.search.units.declared import Units

GIVEN = {"x": "m", "z": "m", "d": "km", "t": "s", "E": "J", "m": "kg", "a": "deg", "y": "m"}
NAMES = [*list(GIVEN)[:-1], "w"]
UNITS = Units.of(GIVEN, NAMES, "y")
TABLE = dict(zip(NAMES, np.random.default_rng(0).uniform(1, 2, (len(NAMES), 5)), strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2.5*x", {}),
        ("2.5*sqrt(E/m)*t", {}),
        ("2.5*E*t**2/(m*x)", {}),
        ("2.5*d", {2.5: "m/km"}),
        ("2.5*t**2 + 1.5", {2.5: "m/s**2", 1.5: "m"}),
        ("2.5*t/(1.5 + t)", {2.5: "m", 1.5: "s"}),
        ("x*exp(-t/2.5)*sin(1.5*a)", {2.5: "s", 1.5: "1/deg"}),
        ("2.5*t**0.3", {2.5: "m/s**0.3"}),
        ("2.5*x*(x/(1000*d))**0.3", {}),
        ("max(x, 2.5)*step(t - 1.5)", {2.5: "m", 1.5: "s"}),
        ("2.5*w", {2.5: "m/[w]"}),
        ("x + w + 2.5*w", {}),
        ("2.5*t + 2.5*m", {2.5: "m/s; m/kg"}),
    ],
)
def test_the_unit_of_each_constant(text, expected):
    assert constant_units(Formula.parse(text).root, UNITS) == expected


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("x + 2*z", []),
        ("x + 2*t", ["m/s"]),
        ("x + 1", ["m"]),
        ("x*sin(x)", ["1/m"]),
        ("x*1.05**t", ["1/s"]),
        ("2.5*log(t) + 1.5", ["m", "s"]),
        ("t*exp(1.5 - 2.5/t)", ["m/s", "s"]),
        ("t + m", ["m/s", "m/kg"]),
    ],
)
def test_a_number_that_needs_a_unit_becomes_a_constant(text, units):
    formula = Formula.parse(text)
    root = completed(formula.root, UNITS)
    assert not needs_of(root, UNITS).terms
    assert list(constant_units(root, UNITS).values()) == units
    np.testing.assert_allclose(Formula(root).predict(TABLE), formula.predict(TABLE), rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "factors", "expected"),
    [
        ("x/t", {"x": 1000, "t": 3600}, "x/(3.6*t)"),
        ("2.5*x/t", {"x": 1000}, "2500.0*x/t"),
        ("sin(2*a)", {"a": np.pi / 180}, "sin(pi*a/90)"),
        ("(x - z)/(x + z)", {"x": 1000, "z": 1000}, "(x - z)/(x + z)"),
        ("2*pi*sqrt(x/z)", {"x": 0.001}, "2*pi*sqrt(x/(1000*z))"),
        ("E/t", {"E": 1.602176634e-19}, "1.602176634e-19*E/t"),
    ],
)
def test_conversions_are_written_shortly(text, factors, expected):
    assert str(Formula(rescaled(Formula.parse(text).root, factors))) == expected


@pytest.mark.parametrize(
    "text", ["-x*(2.5 - z)**3/exp(-t)", "x**t + abs(z - 2*x)", "(1.5*x + 2.5)/z**0.3", "(x*z)**0.7 - 3", "4"]
)
def test_conversions_keep_the_function(text):
    formula, factors, shifts = (
        Formula.parse(text),
        {"x": 0.0254, "z": np.e, "t": 1 / 3},
        {"x": 273.15, "z": 9},
    )
    root = shifted(rescaled(formula.root, factors, 60.0), shifts, -1.5)
    converted = {name: (TABLE[name] + shifts.get(name, 0)) * factor for name, factor in factors.items()}
    np.testing.assert_allclose(
        Formula(root).predict(TABLE), 60 * formula.predict(converted) - 1.5, rtol=1e-12
    )


@pytest.mark.parametrize("law", catalogue("feynman-bonus"), ids=lambda law: law.name)
def test_the_catalogues_units_make_its_laws_consistent(law):
    units = Units.of({**law.units, "value": law.unit}, list(law.box), "value")
    assert not units.unknown
    assert needs_of(law.formula.root, units) == ([], 0)
    assert (units.factors == 1).all()
