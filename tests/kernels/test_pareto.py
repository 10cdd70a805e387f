import numpy as np
import pytest

from eqscout.kernels.pareto import UNRANKED, pareto_ranks


@pytest.mark.parametrize("count", [0, 1, 5, 40, 200])
def test_ranks_match_brute_force(count):
    rng = np.random.default_rng(count)
    for _ in range(20):
        errors, sizes = rng.choice([*rng.random(8), 0, np.inf, np.nan], count), rng.integers(1, 9, count)
        as_good = (errors[:, None] <= errors) & (sizes[:, None] <= sizes)
        dominates = as_good & ~as_good.T
        expected, left, rank = np.full(count, UNRANKED), np.isfinite(errors), 0
        while left.any():
            front = left & ~dominates[left].any(axis=0)
            expected[front], left, rank = rank, left & ~front, rank + 1
        assert np.array_equal(pareto_ranks(errors, sizes), expected)
