"""What the default engine finds, on laws that are easy with any seed."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import eqscout
from eqscout.formula.nodes import Real, walk
from eqscout.search.problem import Problem
from eqscout.search.searcher import search


@pytest.mark.parametrize(
    ("law", "ranges"),
    [
        ("41.7*exp(-0.0273*x)", {"x": (0, 150)}),
        ("2.9e6*z*exp(-4370.5/x)", {"x": (280, 420), "z": (1, 5)}),
        ("0.083*x**1.37/z**0.41", {"x": (10, 900), "z": (0.01, 0.5)}),
        ("5.3*z/(0.047 + x)", {"x": (0.005, 0.4), "z": (1, 5)}),
        ("13.4 + 6.1*exp(-0.52*x)", {"x": (0, 8)}),
        ("1.9*sin(2.3*x)", {"x": (0, 4)}),
    ],
)
def test_real_constants_are_found_anywhere(recover, constants_of, law, ranges):
    assert len(constants_of(recover(law, **ranges))) == len(constants_of(eqscout.Formula.parse(law)))


@pytest.mark.parametrize("law", ["x*exp(-0.37*t) + z*exp(-0.37*s)", "x**1.73 + z**1.73"])
def test_a_constant_that_occurs_twice_is_one_constant(recover, constants_of, law):
    ranges = dict.fromkeys(eqscout.Formula.parse(law).variables, (1, 5))
    assert len(constants_of(recover(law, rows=40, **ranges))) == 1


def shape_of(formula):
    return [
        "constant" if isinstance(node, Real) else getattr(node, "operator", node)
        for node in walk(formula.root)
    ]


@pytest.mark.parametrize("law", ["7.3{y}*x/(2.9{x} + x)", "7.3{y}*exp(-x/2.9{x})"])
def test_the_structure_does_not_depend_on_the_units(recover, law):
    shapes = [
        shape_of(recover(law.format(x=f"e{x}", y=f"e{y}"), x=(0.5 * 10.0**x, 9 * 10.0**x)))
        for x, y in [(0, 0), (6, -9), (-7, 12)]
    ]
    assert shapes[0] == shapes[1] == shapes[2]


@pytest.mark.parametrize("law", ["4.2*exp(-(t - 1.7e9)/370)", "0.031*(t - 1.7e9)", "6.5/(t - 1699999870)"])
def test_a_variable_may_be_far_from_zero(recover, law):
    assert recover(law, t=(1.7e9, 1.7e9 + 1000)).variables == ("t",)


def test_a_wave_in_unix_time_is_not_lost_to_the_largest_angle(recover):
    assert "sin" in str(recover("2.5*sin(0.7*(t - 1.7e9))", t=(1.7e9, 1.7e9 + 12)))


def test_a_reciprocal_of_small_numbers(recover):
    assert str(recover("1/x", x=(1e-6, 1e-4))) == "1/x"


def test_a_tiny_constant_is_not_rounded_to_zero(recover):
    assert str(recover("6.6e-34*f", f=(1e14, 9e14))) == "6.6e-34*f"


@pytest.mark.parametrize("law", ["a*b", "-2.6*a*b**2", "a**2 - 1.4*b", "a/(3.5 + b)", "a*exp(-0.6*b)"])
def test_zeros_and_both_signs(fit, law):
    a, b = (grid.ravel() for grid in np.meshgrid(np.arange(-2.0, 4), np.arange(-2.0, 4)))
    truth = eqscout.Formula.parse(law)
    formula = fit({"a": a, "b": b, "y": truth.predict({"a": a, "b": b})}, work=10).formula
    between = {"a": 0.9 * a + 0.1, "b": 0.9 * b + 0.2}
    np.testing.assert_allclose(formula.predict(between), truth.predict(between), rtol=1e-9)
    assert formula.size <= truth.size + 2


@pytest.mark.parametrize("value", [0.0, -4.25, 6.6e-34, 1e23])
@pytest.mark.parametrize("rows", [1, 2, 10])
def test_a_constant_target_gives_the_constant(fit, rows, value):
    table = {"x": np.arange(1.0, rows + 1), "y": np.full(rows, value)}
    formula = fit(table).formula
    assert not formula.variables
    assert formula.predict(table).tolist() == [value] * rows


def test_two_rows_give_a_short_formula(fit):
    assert str(fit({"x": [1.3, 2.9], "y": [1.3**2, 2.9**2]}).formula) == "x**2"


def test_a_constant_column_is_unused(fit, table_of):
    table = table_of("9.81*x", x=(1, 5)) | {"g": np.full(24, 9.81), "zero": np.zeros(24)}
    assert str(fit(table).formula) == "9.81*x"


def test_only_constant_columns_give_the_mean(fit):
    formula = fit({"x": [2.0] * 4, "y": [10.1, 10.2, 10.4, 10.5]}).formula
    assert not formula.variables
    assert formula.predict({"x": [2.0]}) == pytest.approx([10.3], abs=0.02)


def test_repeated_rows_change_nothing(fit, table_of):
    table = table_of("2.7*a/b", 8, a=(1, 5), b=(1, 5))
    assert str(fit({name: np.repeat(values, 4) for name, values in table.items()}).formula) == "2.7*a/b"


def test_one_of_two_equal_columns_is_used(fit, table_of):
    table = table_of("2.7*a**2/b", a=(1, 5), b=(1, 5))
    assert str(fit(table | {"c": table["a"]}, work=10).formula) in ("2.7*a**2/b", "2.7*c**2/b")


@pytest.mark.parametrize(
    ("law", "columns"), [("2.7*x3*x11/x17", 50), ("x3*x11 + 1.9*x17", 20), ("4.1*x3*exp(-0.6*x11)", 30)]
)
def test_irrelevant_columns_are_left_out(recover, law, columns):
    assert len(recover(law, rows=40, **{f"x{index}": (1, 5) for index in range(columns)}).variables) <= 3


def test_discover_confirms_a_law_with_real_constants_from_few_points():
    result = eqscout.discover(
        lambda load, t: 41.7 * load * np.exp(-0.0273 * t), {"load": (1, 5), "t": (0, 150)}, jobs=1
    )
    assert (result.status, str(result.formula)) == ("confirmed", "41.7*load*exp(-0.0273*t)")
    assert len(result.points) <= 20


def test_an_exact_answer_ends_the_search(fit, table_of):
    table = table_of("a*b", a=(1, 5), b=(1, 5))
    assert fit(table, work=5).candidates == fit(table, work=50).candidates


def test_one_seed_gives_one_answer_for_any_number_of_jobs(fit, table_of):
    table = table_of("sin(a*b) + a", noise=0.05, a=(1, 3), b=(-1, 2))
    assert fit(table, work=0.5, jobs=1).to_dict() == fit(table, work=0.5, jobs=2).to_dict()


AWKWARD_FIT = """
import numpy as np, eqscout
a, b, noise = np.random.default_rng(0).normal(size=(3, 30))
table = {"a": 800 * a, "b": b.round(), "huge": 1e200 * a * b, "y": np.exp(3 * a) * b + noise}
print(eqscout.fit(table, engine=eqscout.Auto(work=0.3), jobs=1).to_dict())
"""


def test_two_processes_agree_and_print_no_warning():
    first, second = (
        subprocess.run(
            [sys.executable, "-W", "always", "-c", AWKWARD_FIT],
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            text=True,
            check=False,
        )
        for seed in "12"
    )
    assert first.stderr == second.stderr == ""
    assert "formula" in first.stdout
    assert first.stdout == second.stdout


ODD_SHAPES = """
import sys, numpy as np, eqscout
generator = np.random.default_rng(0)
for rows, columns in [(2, 1), (7, 3), (65, 2), (300, 30)][: int(sys.argv[1])]:
    table = {f"x{index}": generator.uniform(-1, 3, rows) for index in range(columns)}
    table["y"] = np.exp(-table["x0"]) + generator.normal(0, 0.1, rows)
    print(eqscout.fit(table, engine=eqscout.Auto(work=1), jobs=1).to_dict())
"""


def test_the_kernels_stay_within_their_arrays_and_give_the_same_answer_from_the_cache(tmp_path):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.run(
            [sys.executable, "-c", ODD_SHAPES, shapes], env=environment, capture_output=True, text=True
        )
        for shapes in "43"
    )
    assert "Compiling" in fresh.stderr
    assert (fresh.returncode, cached.stderr) == (0, ""), fresh.stderr
    assert fresh.stdout.splitlines()[:3] == cached.stdout.splitlines()


def test_a_warm_search_resumes_from_its_best(table_of):
    def searched(rows, **options):
        table = table_of("1.9*sin(2.3*a) + 0.7*b/(1.6 + a)", rows, a=(0, 4), b=(1, 5))
        problem = Problem(
            ("a", "b"), np.c_[table["a"], table["b"]], table["y"], eqscout.Auto.default_operators
        )
        return search(problem, eqscout.Auto(), seed=np.random.SeedSequence(rows), jobs=1, **options)

    first = searched(30)
    warm = searched(31, state=first.state, effort=1e-6)
    assert first.best.exact
    assert warm.best.exact
    assert warm.candidates < first.candidates


@pytest.mark.parametrize(
    "settings", [{"work": 0}, {"work": float("nan")}, {"work": "2"}, {"islands": 0}], ids=str
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(eqscout.InputError, match=next(iter(settings))):
        eqscout.Auto(**settings)


def test_a_polynomial_of_many_terms(recover):
    recover(
        "0.3*x**8 - 1.1*x**7 + 0.7*x**6 + 2.3*x**5 - 1.9*x**4 + 0.6*x**3 + 1.3*x**2 - 4.1*x + 0.9", x=(-2, 2)
    )


def test_a_power_law_needs_no_search_and_its_front_shows_less_and_less_of_it():
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (20, 3)), columns=["q", "a", "c"])
    result = eqscout.fit(table.assign(y=table.q**2 * table.a / table.c**3))
    assert str(result.formula) == "q**2*a/c**3"
    assert result.candidates < 10
    assert [entry.formula.variables for entry in result.front[:2]] == [(), ("c",)]


def test_a_column_that_follows_from_another_does_not_hide_the_shorter_law(fit):
    inches = np.random.default_rng(0).uniform(1, 4, 30)
    assert str(fit({"a": inches, "b": 2.54 * inches, "y": 3 * inches**2}).formula) == "3*a**2"


def test_a_long_table_gets_more_terms_than_a_restart_reaches(table_of, fit):
    law = "1.3*a**2 + 4.1/b + 2.2*sqrt(c) + 0.37*d*e + 3.3*log(f) + 0.6*a*c/e + 0.11*b**2*f + 5.9*exp(-0.8*d)"
    table = table_of(law, rows=900, noise=0.002, **dict.fromkeys("abcdef", (1, 4)))
    assert fit(table, work=2).front[-1].error < 0.03 * table["y"].std()


def test_a_wave_is_not_used_to_give_each_level_its_own_value(fit):
    levels = np.array([1.0, 1.4, 2.1, 2.5, 3.3, 4.0])
    x = np.repeat(levels, 12)
    y = 3 * x + 0.4 * np.sin(23.7 * x) + np.random.default_rng(0).normal(0, 0.2, len(x))
    result = fit({"x": x, "y": y}, work=0.3, knowledge=eqscout.Knowledge(guesses=["3*x + 0.4*sin(23.7*x)"]))
    assert "sin" not in str(result.formula)
