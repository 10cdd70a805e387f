import numba
import numpy as np
from scipy import stats

from eqscout.kernels.random import below, new_generator, normal, uniform


@numba.njit
def _draw(generator, out):
    for row in out:
        row[0], row[1], row[2] = uniform(generator), below(generator, 7), normal(generator)


def draws(seed):
    out = np.empty((50_000, 3))
    _draw(new_generator(np.random.SeedSequence(seed)), out)
    return out.T


def test_draws_follow_their_distributions():
    uniforms, integers, normals = draws(0)
    assert stats.kstest(uniforms, "uniform").pvalue > 1e-3
    assert stats.kstest(normals, "norm").pvalue > 1e-3
    assert set(integers) == set(range(7))
    pairs, *_ = np.histogram2d(uniforms, integers, bins=7)
    assert stats.chisquare(pairs.ravel()).pvalue > 1e-3


def test_a_seed_fixes_the_stream():
    assert np.array_equal(draws(1), draws(1))
    assert abs(np.corrcoef(draws(1)[0], draws(2)[0])[0, 1]) < 0.02
