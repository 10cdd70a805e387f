import time

import numpy as np
import pytest

import eqscout
from eqscout.formula.nodes import Real, walk


def make_table(law, rows=24, noise=0.0, **ranges):
    """Rows drawn evenly from the ranges, with `y` from the law's text and a relative noise."""
    generator = np.random.default_rng(0)
    table = {name: generator.uniform(low, high, rows) for name, (low, high) in ranges.items()}
    values = eqscout.Formula.parse(law).predict(table)
    return table | {"y": values * (1 + noise * generator.normal(size=rows))}


def quick_fit(table, work=2, **options):
    return eqscout.fit(table, **{"engine": eqscout.Auto(work=work), "jobs": 1} | options)


def fitted_constants(formula):
    return sorted({abs(node.value) for node in walk(formula.root) if isinstance(node, Real)})


def recovered(law, rows=24, **ranges):
    """The formula fitted to a law, which must hold on fresh rows and be about as short as the law."""
    # The search ends at an exact formula, so a large budget costs nothing unless the test fails.
    formula = quick_fit(make_table(law, rows, **ranges), work=10).formula
    fresh, truth = make_table(law, 200, **ranges), eqscout.Formula.parse(law)
    size = np.median(abs(fresh["y"]))
    assert np.allclose(formula.predict(fresh), fresh["y"], rtol=1e-8, atol=1e-8 * size), formula
    assert set(formula.variables) == set(truth.variables), formula
    assert formula.size <= truth.size + 2, formula
    return formula


@pytest.fixture(scope="session")
def table_of():
    return make_table


@pytest.fixture(scope="session")
def fit():
    return quick_fit


@pytest.fixture(scope="session")
def constants_of():
    return fitted_constants


@pytest.fixture(scope="session")
def recover():
    return recovered


@pytest.fixture(scope="session")
def noisy():
    """No search of it ends early."""
    return make_table("a*exp(-0.7*b) + 1/(a + 1.3)", noise=0.05, a=(1, 3), b=(1, 3))


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (answer := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return answer

    return wait
