import numpy as np
import pytest
from scipy.optimize import least_squares

from eqscout.formula import Formula
from eqscout.kernels.constants import fit_constants, new_workspace
from eqscout.kernels.evaluate import predict
from eqscout.kernels.program import FREE, new_programs, write_program
from eqscout.kernels.rows import make_rows
from eqscout.search.translation import instructions_of

LAWS = [
    ("1.3*x + 0.7*x*x + 2.1", 3, 1.0),
    ("2.3*exp(-0.7*x) + 0.4", 3, 1.0),
    ("1.7*sin(0.9*x + 0.3)", 3, 1.0),
    ("1.7*x/(1.7 + x) + 0.6*exp(-0.6*x)", 2, 1.0),  # each constant is shared
    ("3.1e13*exp(-8100.5/x)", 2, 300.0),
    ("2.7e-19*x/(4.3e-9 + x)", 2, 1e-9),
]


def program_of(text):
    programs = new_programs(1)
    write_program(programs[0], instructions_of(Formula.parse(text).root, {"x": 0}))
    return programs


@pytest.mark.parametrize(("text", "count", "unit"), LAWS)
@pytest.mark.parametrize(("rows", "noise"), [(20, 0.0), (20, 0.01), (600, 0.01)])
def test_fits_match_scipy(text, count, unit, rows, noise):
    rng, programs = np.random.default_rng(0), program_of(text)
    inputs, values = unit * rng.uniform(1, 3, (rows, 1)), programs["value"][0]
    target = predict(programs, inputs)[0] * (1 + noise * rng.normal(size=rows))
    weights, slots = 1 / np.abs(target), np.flatnonzero(programs["code"][0] >= FREE)
    truth = values[slots]
    assert len(slots) == count

    def residuals(ratios):
        values[slots] = truth * ratios
        return (predict(programs, inputs)[0] - target) * weights

    expected = np.mean(least_squares(residuals, np.ones(count), xtol=1e-14, ftol=1e-14).fun ** 2)
    values[slots] = truth * rng.uniform(0.8, 1.2, count)
    table = make_rows(inputs, target, weights)
    error = fit_constants(programs[0], table, new_workspace(table), 100, 1e-10, np.inf)
    assert error == pytest.approx(expected, rel=1e-6, abs=1e-26)
    assert error == pytest.approx(np.mean(residuals(values[slots] / truth) ** 2), rel=1e-6, abs=1e-26)


def test_a_formula_outside_its_domain_has_no_fit():
    table = make_rows(np.linspace(1, 2, 9)[:, None], np.ones(9))
    assert (
        fit_constants(program_of("log(0.3 - x)")[0], table, new_workspace(table), 20, 1e-6, np.inf) == np.inf
    )
