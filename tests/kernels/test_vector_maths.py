import math
import re

import mpmath
import numba
import numpy as np
import pytest

from eqscout.formula.operators import OPERATORS
from eqscout.kernels.derivatives import differentiate
from eqscout.kernels.evaluate import EVERY, evaluate, new_values, predict
from eqscout.kernels.operands import new_operands
from eqscout.kernels.program import CODES, VARIABLE, new_programs, write_program
from eqscout.kernels.vector_maths import LARGEST_ANGLE

LARGEST, LEAST = np.finfo(float).max, 5e-324
HALF_TURNS = np.round(np.geomspace(1, LARGEST_ANGLE / 2, 60)) * math.pi / 2
HALF_DOUBLINGS = (np.arange(-1074, 1023, 37) + 0.5) * math.log(2)
SEAMS_OF_ATAN = np.tan([math.pi / 8, 3 * math.pi / 8])

# For each function: its largest argument, and where it changes method, or nears a zero or an overflow.
DOMAINS = {
    "exp": (709.78, [*HALF_DOUBLINGS, -745.13, -708.4, 709.78]),
    "log": (
        LARGEST / 2,
        [*np.sqrt(2) * 2.0 ** np.arange(-1060, 1023, 53), 1, 0.5**0.5, 2.0**-1022, 9 * LEAST],
    ),
    "sin": (0.999 * LARGEST_ANGLE, HALF_TURNS),
    "cos": (0.999 * LARGEST_ANGLE, HALF_TURNS),
    "tan": (0.999 * LARGEST_ANGLE, HALF_TURNS),
    "sinh": (709.78, [math.log(2) / 2, math.log(1e17), 709.78]),
    "cosh": (709.78, [math.log(2) / 2, 709.78]),
    "tanh": (LARGEST / 2, [math.log(2) / 4, math.log(1e17) / 2, 355]),
    "asin": (1, [*np.sin(np.arctan(SEAMS_OF_ATAN)), 1]),
    "acos": (1, [0.5**0.5, -(0.5**0.5), -1, 1]),
    "atan": (LARGEST / 2, SEAMS_OF_ATAN),
    "asinh": (LARGEST / 4, [math.sinh(math.log(2) / 2), 5e14]),
    "erf": (LARGEST / 2, [0.75, 6, 28]),
}


def applied(name, *arguments):
    programs = new_programs(1)
    write_program(
        programs[0], [(VARIABLE, 0, 0, 0), (VARIABLE, len(arguments) - 1, 0, 0), (CODES[name], 0, 1, 0)]
    )
    return predict(programs, np.column_stack(arguments))[0]


def last_places_off(values, function, *arguments):
    with mpmath.workdps(40):
        truths = [function(*map(mpmath.mpf, row)) for row in zip(*arguments, strict=True)]
        return np.array(
            [
                float(abs(truth - value) / math.ulp(truth))
                for truth, value in zip(truths, values.tolist(), strict=True)
            ]
        )


@pytest.mark.parametrize("name", DOMAINS)
def test_a_function_is_within_four_last_places_of_the_truth(name):
    (largest, seams), rng = DOMAINS[name], np.random.default_rng(0)
    near_seams = [np.asarray(seams) + step * np.spacing(seams) for step in range(-2, 3)]
    sizes = np.r_[np.geomspace(LEAST, largest, 150), np.geomspace(0.01, min(largest, 50), 300)]
    x = np.r_[*near_seams, sizes * (1 if name == "log" else rng.choice([-1, 1], len(sizes)))]
    x = x[np.abs(x) <= 1] if largest == 1 else x
    assert last_places_off(applied(name, x), getattr(mpmath, name), x).max() <= 4


def test_the_error_of_a_power_grows_only_with_its_logarithm():
    rng = np.random.default_rng(0)
    bases = np.exp(rng.choice([-1, 1], 600) * np.geomspace(1e-15, 700, 600))
    logarithms = rng.choice([-1, 1], 600) * rng.permutation(np.geomspace(1e-3, 700, 600))
    exponents = logarithms / np.log(bases)
    off = last_places_off(applied("pow", bases, exponents), mpmath.power, bases, exponents)
    assert (off <= 2 + 4 * np.abs(logarithms)).all()


def test_the_error_of_erfc_grows_only_with_its_logarithm():
    x = np.linspace(-6, 27.2, 500)
    assert (last_places_off(applied("erfc", x), mpmath.erfc, x) <= 8 + np.maximum(x, 0) ** 2).all()


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_a_wave_ends_at_the_largest_angle(name):
    inside = np.nextafter(LARGEST_ANGLE, 0)
    values = applied(name, np.array([inside, -inside, LARGEST_ANGLE, -LARGEST_ANGLE]))
    assert values[:2] == pytest.approx(OPERATORS[name].value([inside, -inside]), rel=1e-14)
    assert np.isnan(values[2:]).all()


def test_every_operator_and_slope_is_made_of_vector_instructions():
    @numba.njit
    def both_passes(program, rows):
        values = new_operands()
        evaluate(program, rows, 0, rows, values, EVERY)
        differentiate(program, values, rows[0], rows, new_operands(), EVERY)

    both_passes.compile((numba.typeof(new_programs(1)[0]), numba.typeof(new_values(8))))
    for function in (evaluate, differentiate):
        code = next(iter(function.inspect_llvm().values()))
        kinds = re.findall(r"= f(?:add|sub|mul|div|cmp) [a-z ]*?(<8 x double>|double)", code)
        # The few scalar steps are those on an operand's factor, outside the loops over rows.
        assert kinds.count("double") < 10 < 200 < kinds.count("<8 x double>")
        # LLVM would make any other function of a vector into one call of the C library for each row.
        called = set(re.findall(r"call [^@]*double>? @([\w.]+)", code))
        assert called <= {"llvm.sqrt.v8f64", "llvm.fabs.v8f64", "llvm.fmuladd.v8f64"}
