"""Whether rows that a formula misses lie together, as those of a narrow feature do and mistakes do not."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from eqscout.arrays import Bools, Floats, Ints
from eqscout.search.patterns import MOST_PAIRED

FEWEST_IN_A_CROWD = 8

_MOST_MISSED = 128
_OTHERS_FOR_EACH = 20
_NEIGHBOURS = 8
_SURROUNDED = 6  # of those neighbours, by chance for one row in a million
_FEWEST, _COMMON = 6, 0.4
_VIEWS = 3


def crowded(missed: Ints, columns: Sequence[Floats]) -> Bools:
    """Which of the `missed` rows have others for neighbours, in a table whose other rows are thinned out.

    A feature may be narrow in one column and span the rest, so the table is viewed along each column, and
    each pair of the first few.
    """
    found = np.zeros(len(missed), dtype=bool)
    if len(missed) < FEWEST_IN_A_CROWD:
        return found
    rng, rows = np.random.default_rng(0), len(columns[0])
    is_shown = rng.permutation(len(missed)) < _MOST_MISSED
    count = int(is_shown.sum())
    others = np.setdiff1d(rng.choice(rows, min(rows, _OTHERS_FOR_EACH * count), replace=False), missed)
    shown = np.r_[missed[is_shown], others]
    places = np.column_stack([_places(column[shown], column[shown], rng) for column in columns])
    leading = tuple(range(min(len(columns), MOST_PAIRED)))
    views = [*((place,) for place in range(len(columns))), *combinations(leading, 2), leading]
    company = {view: _company(places[:, view], places[:count, view], count) - 1 for view in views}
    for view in sorted(company, key=lambda view: -np.square(company[view]).sum())[:_VIEWS]:
        near = company[view]
        is_common = (near >= _SURROUNDED / 2).sum() >= max(_FEWEST, _COMMON * count)
        if is_common or (near >= _SURROUNDED).sum() >= _FEWEST:
            # Along a thin ridge a row may have no such neighbour, so none can be said to be outside it.
            is_thin = is_common and np.median(near) < _SURROUNDED and not found.any()
            least = 0 if is_thin else _NEIGHBOURS // 2
            rest = [_places(columns[at][missed[~is_shown]], columns[at][shown], rng) for at in view]
            found[is_shown] |= near >= least
            found[~is_shown] |= _company(places[:, view], np.column_stack(rest), count) >= least
    return found


def _places(values: Floats, among: Floats, rng: np.random.Generator) -> Floats:
    """Ranks, with ties broken at random."""
    ordered = np.sort(among)
    return rng.uniform(np.searchsorted(ordered, values), np.searchsorted(ordered, values, side="right"))


def _company(shown: Floats, points: Floats, missed: int) -> Ints:
    """How many of the first `missed` of the rows `shown` are among those nearest to each point."""
    from scipy.spatial import cKDTree

    nearest = cKDTree(shown, balanced_tree=False).query(points, _NEIGHBOURS + 1)[1]
    return np.asarray((np.asarray(nearest) < missed).sum(axis=1))
