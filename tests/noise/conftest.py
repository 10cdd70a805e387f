import numpy as np
import pytest

import eqscout

QUICK = {"engine": eqscout.Auto(work=0.4), "jobs": 1}


@pytest.fixture(scope="session")
def fit():
    return lambda table, **options: eqscout.fit(table, **QUICK | options)


@pytest.fixture(scope="session")
def discover():
    options = {"engine": eqscout.Auto(work=0.6), "jobs": 1, "max_points": 40}
    return lambda measure, box, **more: eqscout.discover(measure, box, **options | more)


@pytest.fixture
def rng():
    return np.random.default_rng(3)
