import numpy as np
import pytest

import eqscout


def make_table(law, rows=40, noise=0.0, **ranges):
    generator = np.random.default_rng(3)
    table = {name: generator.uniform(low, high, rows) for name, (low, high) in ranges.items()}
    return table | {"y": eqscout.Formula.parse(law).predict(table) * generator.normal(1, noise, rows)}


def fit_knowing(table, work=5, operators=None, engine=None, **known):
    """An exact formula ends the search at once, so the default budget is spent only by a failing test."""
    engine, knowledge = engine or eqscout.Auto(work=work), eqscout.Knowledge(**known)
    return eqscout.fit(table, engine=engine, operators=operators, knowledge=knowledge, jobs=1)


@pytest.fixture(scope="session")
def table_of():
    return make_table


@pytest.fixture(scope="session")
def fit():
    return fit_knowing
