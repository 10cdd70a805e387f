import numpy as np
import pytest
from scipy.optimize import curve_fit

import eqscout
from eqscout import InputError, Knowledge

RATE = "3.2e7*exp(-6100/T)*c/(0.35 + c)"
CONDITIONS = {"T": (280, 420), "c": (0.05, 3)}


def values_of(result):
    return {name: constant.value for name, constant in result.named.items()}


def test_noisy_constants_are_named_and_every_formula_keeps_the_shape(fit, table_of, tmp_path):
    result = fit(table_of(RATE, noise=0.01, **CONDITIONS), work=0.6, template="A*exp(-E/T)*f(c)")
    for name, truth in ("A", 3.2e7), ("E", 6100):
        assert abs(result.named[name].value - truth) < 3 * result.named[name].error < 0.1 * truth
    assert result.functions["f"].variables == ("c",)
    assert len(result.front) > 1
    for formula in [*(entry.formula for entry in result.front), *result.rivals]:
        assert str(formula).count("T") == str(formula).count("/T)*") == 1
    assert set(result.choose(result.front[0]).named) == {"A", "E"}
    result.save(tmp_path / "rate.json")
    loaded = eqscout.load(tmp_path / "rate.json")
    assert (loaded.named, loaded.functions) == (result.named, result.functions)
    assert loaded.to_dict()["named"]["E"]["error"] == result.named["E"].error


@pytest.mark.parametrize(
    ("law", "template", "functions"),
    [
        ("1.7*sin(2.3*x)*exp(-0.7*z)", "f(x)*g(z)", {"f": "1.7*sin(2.3*x)", "g": "exp(-0.7*z)"}),
        ("1.3*x**3 + log(1 + 3*z)", "f(x) + g(z)", {"f": "1.3*x**3", "g": "log(1 + 3*z)"}),
        ("z*tanh(1.3*x/z)", "z*f(x/z)", {"f": "tanh(1.3*x/z)"}),
        ("3.1*exp(-0.7*x**2)*cos(5.2*z)", "A*e**(-f(x))*cos(w*z)", {"f": "0.7*x**2"}),
    ],
)
def test_each_unknown_function_is_found_from_its_own_arguments(fit, table_of, law, template, functions):
    table = table_of(law, x=(0.2, 3), z=(0.5, 3))
    found = fit(table, template=template).functions
    for name, text in functions.items():
        truth = eqscout.Formula.parse(text)
        assert set(found[name].variables) == set(truth.variables)
        np.testing.assert_allclose(found[name].predict(table), truth.predict(table), rtol=1e-8)


@pytest.mark.parametrize(
    ("template", "span", "truth"),
    [
        ("h*exp(-((x - m)/w)**2) + b", (6.3e-7, 6.8e-7), {"h": 3e-9, "m": 6.563e-7, "w": 2.1e-9, "b": 4e-10}),
        ("(exp(x/V) - 1)*I", (0.3, 0.8), {"V": 0.0387, "I": 1e-12}),
        ("F/sqrt((w**2 - x**2)**2 + (g*x)**2)", (1e7, 9e7), {"F": 7e3, "w": 4.4e7, "g": 2e6}),
        ("a*sin(w*x + p) + b", (0, 1e-3), {"a": 2.0, "w": 41e3, "p": 1.1, "b": -2.0}),
        ("M*(1 - x/Tc)**b", (300, 510), {"M": 2.3, "Tc": 512.4, "b": 0.327}),
        ("a + D*exp(-(x - 1.7e9)/tau)", (1.7e9, 1.7e9 + 9000), {"a": 20, "D": 61, "tau": 3600}),
    ],
)
def test_a_curve_is_fitted_without_starting_values(fit, template, span, truth):
    x = np.random.default_rng(0).uniform(*span, 60)
    table = {"x": x, "y": eqscout.Formula.parse(template).predict({"x": x} | truth)}
    assert values_of(fit(table, template=template)) == pytest.approx(truth, rel=1e-7, abs=0)


def test_errors_are_those_of_least_squares_and_a_given_number_is_not_fitted(fit):
    generator = np.random.default_rng(0)
    x = generator.uniform(300, 400, 50)
    y = 40 * np.exp(-9000 / (8.314 * x)) + generator.normal(0, 0.02, 50)
    result = fit({"x": x, "y": y}, template="A*exp(-E/(8.314*x))")
    values, covariance = curve_fit(lambda x, a, e: a * np.exp(-e / (8.314 * x)), x, y, (40, 9000))
    assert "8.314*x" in str(result.formula)
    assert [each.name for each in result.constants] == ["A", "E"]
    assert [each.value for each in result.constants] == pytest.approx(values, rel=2e-3)
    assert [each.error for each in result.constants] == pytest.approx(np.sqrt(np.diag(covariance)), rel=0.02)


def test_rounding_never_makes_two_named_constants_one(fit):
    generator = np.random.default_rng(0)
    x, noise = np.linspace(-1, 1, 41), generator.normal(0, 0.3, 41)
    noise -= np.polyval(np.polyfit(x, noise, 1), x)
    result = fit({"x": x, "y": 2.001 * x + 2.002 + noise}, template="a*x + b", loss="squared")
    assert result.named["a"].error > 1.5 * result.named["b"].error


def test_a_wrong_template_is_not_confirmed(fit, table_of):
    result = fit(table_of("exp(x)", 80, x=(0, 3)), template="a*x + b")
    assert (result.status, [entry.size for entry in result.front]) == ("unconfirmed", [5])


def test_a_campaign_file_keeps_its_template_and_its_operator(tmp_path):
    known = Knowledge(template="A*exp(-E/T)*f(c)", own_operators={"bound": lambda c, k: c / (k + c)})
    law, file = eqscout.Formula.parse(RATE), tmp_path / "rates.eqs"
    eqscout.Campaign(CONDITIONS, file=file, knowledge=known)
    while (result := (campaign := eqscout.Campaign.open(file, jobs=1)).result()).status != "confirmed":
        assert len(campaign.ids) < 30
        for proposal in campaign.ask(3):
            campaign.tell(proposal.id, float(law.predict(proposal.point)[0]))
    assert values_of(result) == pytest.approx({"A": 3.2e7, "E": 6100})
    assert ("Template", "f(c) = bound(c, 0.35)") in result.notes()
    with pytest.raises(InputError, match="has knowledge"):
        eqscout.discover(lambda **_: 1.0, campaign=file, knowledge=Knowledge(max_size=9))


HARD = "2.3*sin(7.7*x*exp(-0.4*z))/(1.9 + z) + 0.6*z"


@pytest.mark.parametrize(
    "engine", [eqscout.Auto(work=0.05), eqscout.StackGP(generations=2), eqscout.GEP(generations=2)]
)
@pytest.mark.parametrize(
    "guess", ["a*sin(b*x*exp(-c*z))/(d + z) + g*z", "2*sin(7.5*x*exp(-0.42*z))/(2 + z) + z/2"]
)
def test_every_engine_fits_a_guess(fit, table_of, engine, guess):
    assert (
        fit(
            table_of(HARD, x=(0, 2), z=(0, 2)), engine=engine, operators=["default", "sin"], guesses=guess
        ).error
        < 1e-10
    )


def test_the_search_goes_on_from_a_guess_that_lacks_a_term(fit, table_of):
    table = table_of(HARD, x=(0, 2), z=(0, 2))
    assert fit(table, work=1.5, guesses=["a*sin(b*x*exp(-c*z))/(d + z)"]).error < 1e-10


def test_a_guess_gives_a_template_its_starting_values(fit, table_of):
    table = table_of("1.5*sin(2345.6*x)", x=(0, 3))
    assert values_of(fit(table, template="a*sin(w*x)", guesses="1*sin(2345.5*x)")) == {"a": 1.5, "w": 2345.6}


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"template": "y = a*x"}, "right-hand side"),
        ({"template": " "}, "empty"),
        ({"template": "x**2"}, "nothing to find"),
        ({"template": 3}, "must be text"),
        ({"template": "a*X + b"}, "none of the variables, which are 'x', 'z'"),
        ({"template": "f(x - a)"}, "a is not one"),
        ({"template": "f(g(x))"}, "g is not one"),
        ({"template": "f(x) - f(z)"}, "two sets of arguments"),
        ({"template": "a*x(1 + z)"}, "needs a \\*"),
        ({"template": "a*Exp(x)"}, "Write exp"),
        ({"template": "a*exp(b*x)", "max_size": 4}, "past the limits"),
        ({"template": "a*sqrt(-x)"}, "finite on every row"),
        ({"template": "f(log(x - 1.5))"}, "not a finite number"),
        ({"template": "a*x", "engine": "gep"}, "'gep' cannot use template"),
        ({"template": "a*f(x)", "guesses": "x + 2"}, "template's shape"),
        ({"template": "a*f(x)", "guesses": "2*(x + z)"}, "f depends on z"),
        ({"guesses": "a*abs(x)"}, "uses abs"),
        ({"guesses": "a*f(x)"}, "Unknown function 'f'"),
        ({"guesses": "a*X"}, "none of the variables"),
    ],
)
def test_what_cannot_be_used_is_refused(fit, table_of, known, message):
    with pytest.raises(InputError, match=message):
        fit(table_of("x*z", x=(1, 2), z=(1, 2)), **known)


def test_a_bad_template_is_refused_before_a_file_is_made(tmp_path):
    with pytest.raises(InputError, match="none of the variables"):
        eqscout.Campaign({"x": (1, 2)}, file=tmp_path / "new.eqs", knowledge=Knowledge(template="a*t"))
    assert not list(tmp_path.iterdir())
