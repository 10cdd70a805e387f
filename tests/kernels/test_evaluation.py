import itertools

import numba
import numpy as np
import pytest

from eqscout.formula import Formula
from eqscout.formula.nodes import Real, Variable, call, walk
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.constants import linearise, new_workspace
from eqscout.kernels.evaluate import new_values, predict
from eqscout.kernels.program import CODES, FIXED, VARIABLE, new_programs, write_program
from eqscout.kernels.rows import make_rows
from eqscout.kernels.scoring import ROUNDING, correlate
from eqscout.kernels.vector_maths import LARGEST_ANGLE
from eqscout.search.translation import instructions_of

EDGES = [
    0.0,
    5e-324,
    1e-310,
    1e-200,
    0.5,
    1 - 1e-16,
    1.0,
    2.0,
    3.0,
    np.pi / 2,
    np.pi,
    709.0,
    800.0,
    1e300,
    np.inf,
]
EDGES = [*EDGES, *np.negative(EDGES), np.nan]


def program_of(instructions):
    programs = new_programs(1)
    write_program(programs[0], instructions)
    return programs


def applied(name):
    return program_of(
        [(VARIABLE, 0, 0, 0), (VARIABLE, 1, 0, 0), (CODES[name], 0, OPERATORS[name].arity - 1, 0)]
    )


def assert_matches_numpy(name, inputs):
    operator = OPERATORS[name]
    with np.errstate(all="ignore"):
        expected = operator.value(*inputs.T[: operator.arity])
    if name in ("sin", "cos", "tan"):
        expected[np.abs(inputs[:, 0]) >= LARGEST_ANGLE] = np.nan
    if name == "erfc":  # SciPy gives 0 for the least of the values that a float can hold
        inputs, expected = (each[~((inputs[:, 0] > 26) & (inputs[:, 0] < 28))] for each in (inputs, expected))
    tolerance = 3e-13 if name in ("pow", "erfc") else 2e-15  # each takes an exp whose argument reaches 700
    np.testing.assert_allclose(predict(applied(name), inputs)[0], expected, rtol=tolerance, atol=1e-320)


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_match_numpy_over_their_range(name):
    rng = np.random.default_rng(0)
    sizes = [10 ** rng.uniform(-reach, reach, (5000, 2)) for reach in (1, 3, 9, 308)]
    sizes = np.concatenate(
        [*sizes, 1 + 10 ** rng.uniform(-16, 0, (2000, 2)) * rng.choice([-1, 1], (2000, 2))]
    )
    inputs = sizes * rng.choice([-1, 1], sizes.shape)
    if name == "pow":  # the kernel cannot tell whether so large an exponent is whole, or odd
        inputs = inputs[(inputs[:, 0] > 0) | (sizes[:, 1] < 2.0**51)]
    if name in ("sinh", "cosh"):  # these overflow where exp does, a factor of two early
        inputs = inputs[(sizes[:, 0] < 709.78) | (sizes[:, 0] > 710.48)]
    assert_matches_numpy(name, inputs)


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_match_numpy_at_the_edges(name):
    inputs = np.array(list(itertools.product(EDGES, EDGES)))
    if name == "pow":  # C's special cases for arguments that are not finite are not copied
        inputs = inputs[np.isfinite(inputs).all(axis=1) & ~((inputs[:, 0] == 0) & np.signbit(inputs[:, 0]))]
    assert_matches_numpy(name, inputs)


@pytest.mark.parametrize("name", OPERATORS)
def test_slopes_match_finite_differences(name):
    inputs, programs = np.random.default_rng(0).uniform(0.1, 0.9, (20, 2)), applied(name)
    rows = make_rows(inputs, np.zeros(20))
    work = new_workspace(rows)
    linearise(programs[0], rows, work)
    for side, step in enumerate(1e-6 * np.eye(2)):
        expected = (predict(programs, inputs + step) - predict(programs, inputs - step))[0] / 2e-6
        np.testing.assert_allclose(work.adjoints[side, :20], expected, rtol=1e-7, atol=1e-9)


def random_tree(rng, depth):
    if depth == 0:
        return Variable(str(rng.choice(["x", "y"]))) if rng.random() < 0.7 else Real(rng.uniform(-2, 2))
    operator = OPERATORS[rng.choice([*OPERATORS, *["add", "sub", "mul", "div"] * 4])]
    return call(operator.name, *(random_tree(rng, depth - 1) for _ in range(operator.arity)))


@pytest.mark.parametrize("rows", [1, 8, 23, 256, 257, 1000])
def test_random_programs_match_formulas(rows):
    rng = np.random.default_rng(rows)
    inputs, compared = rng.uniform(0.2, 0.9, (rows, 2)), 0
    columns = dict(zip("xy", inputs.T, strict=True))
    for _ in range(100):
        tree = random_tree(rng, 3)
        # Huge parts magnify rounding, and sines of them are NaN by design.
        tame = ~np.any([np.abs(Formula(node).predict(columns)) > 1e3 for node in walk(tree)], axis=0)
        for node in walk(tree):  # NumPy has 1**NaN and NaN**0 equal to 1
            if getattr(node, "operator", "") == "pow":
                tame &= ~np.isnan([Formula(part).predict(columns) for part in node.arguments]).any(axis=0)
        values = predict(program_of(instructions_of(tree, {"x": 0, "y": 1})), inputs)[0]
        np.testing.assert_allclose(values[tame], Formula(tree).predict(columns)[tame], rtol=1e-8, atol=1e-10)
        compared += np.isfinite(values[tame]).sum()
    assert compared > 50 * rows


@numba.njit
def _correlate(program, rows, values, bar):
    return correlate(program, rows, values, bar)


def scored(output, target, bar=np.inf):
    rows = make_rows(output[:, None], (target - target.mean()) / target.std())
    return _correlate(program_of([(VARIABLE, 0, 0, 0)])[0], rows, new_values(len(target)), bar)


@pytest.mark.parametrize("rows", [3, 24, 700])
def test_correlation_matches_numpy(rows):
    output, noise = np.random.default_rng(0).normal(size=(2, rows))
    output, target = output + 1e4, noise - 2 * output
    line = np.polyfit(output, (target - target.mean()) / target.std(), 1)
    assert scored(output, target) == pytest.approx((1 - np.corrcoef(output, target)[0, 1] ** 2, *line, rows))


@pytest.mark.parametrize("rows", [24, 700])
def test_a_tiny_error_is_told_from_none(rows):
    output, noise = np.random.default_rng(0).normal(size=(2, rows))
    assert scored(output, 3 * output + 1)[0] == ROUNDING
    assert 3e-17 < scored(output, output + 1e-8 * noise)[0] < 3e-16


@pytest.mark.parametrize("last", [0.1, np.nextafter(0.1, 1), np.nan, np.inf])
def test_a_constant_or_undefined_output_has_no_score(last):
    assert scored(np.append(np.full(299, 0.1), last), np.arange(300.0))[0] == np.inf


@pytest.mark.parametrize("noise", [1e-3, 0.1, 1.0, 10.0])
def test_only_an_output_that_must_miss_the_bar_is_given_up(noise):
    output, scatter = np.random.default_rng(0).normal(size=(2, 2000))
    target = 3 * output + noise * scatter
    whole = scored(output, target)
    assert scored(output, target, bar=whole[0]) == whole
    assert scored(output, target, bar=whole[0] / 3)[3] == 768
    *estimates, rows = scored(output, target, bar=whole[0] / 20)
    assert rows == 256
    assert estimates == pytest.approx(whole[:3], rel=0.3, abs=0.1 * noise)


def test_an_output_that_fits_only_a_few_late_rows_is_not_given_up():
    spikes, scatter = np.zeros(2000), np.random.default_rng(0).normal(size=(2, 2000))
    spikes[-3:] = 1000
    unexplained, *_, rows = scored(spikes + scatter[0], spikes + scatter[1], bar=0.01)
    assert (unexplained < 0.01, rows) == (True, 2000)


def test_multiples_are_rounded_as_the_program_is_written():
    inputs = np.random.default_rng(0).uniform(1, 2, (50, 2))
    x, y = inputs.T
    tree = Formula.parse("(0.3*(0.7*x) - 0.3*x)*-(1.9*y) + 0.3*y").root
    values = predict(program_of(instructions_of(tree, {"x": 0, "y": 1})), inputs)[0]
    np.testing.assert_array_equal(values, (0.3 * (0.7 * x) - 0.3 * x) * -(1.9 * y) + 0.3 * y)


@np.errstate(invalid="ignore")
def test_slopes_of_random_programs_match_finite_differences():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(0.2, 0.9, (8, 2))
    rows = make_rows(inputs, np.zeros(8))
    work, compared = new_workspace(rows), 0
    for _ in range(300):
        instructions = instructions_of(random_tree(rng, 3), {"x": 0, "y": 1})
        programs = program_of([(min(code, FIXED), *rest) for code, *rest in instructions])
        linearise(programs[0], rows, work)
        for place, (code, column, _, _) in enumerate(instructions):
            if code == VARIABLE:
                fine, coarse = (
                    (predict(programs, inputs + step) - predict(programs, inputs - step))[0]
                    / (2 * step.sum())
                    for step in np.outer([1e-6, 1e-5], np.eye(2)[column])
                )
                smooth = np.isclose(fine, coarse, rtol=1e-6) & np.isfinite(work.adjoints[place])
                np.testing.assert_allclose(work.adjoints[place][smooth], fine[smooth], rtol=1e-4, atol=1e-5)
                compared += smooth.sum()
    assert compared > 2000
