"""Sums of plain features by stepwise regression. Growth is slow to reach a sum of many terms."""

from collections.abc import Iterator

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.algebra import Sum, add, constant, scale
from eqscout.search.auto.features import Features
from eqscout.search.fitter import Fitter

_TERMS = (4, 7, 10, 13)


def stepwise_sums(features: Features, fitter: Fitter) -> Iterator[Sum]:
    """Sums of rising length, with an offset. Their coefficients are yet to be fitted."""
    weights = fitter.rows.weights
    table = np.column_stack([features.table[:, : len(features)], fitter.rows.target]) * weights[:, None]
    level = weights / weights.max()
    table /= np.abs(table).max(axis=0) + 1e-300
    table -= np.outer(level, level @ table / (level @ level))
    products = table.T @ table
    handicaps = np.exp(0.01 * features.bits)
    chosen: list[int] = []
    for terms in _TERMS:
        while len(chosen) < terms and (best := _most_useful(products, chosen, handicaps)) is not None:
            chosen.append(best)
        # An early choice is often a stand-in for terms that came later.
        for _ in range(2 * len(chosen)):
            replacement = _most_useful(products, chosen[1:], handicaps)
            chosen = [*chosen[1:], chosen[0] if replacement is None else replacement]
        total = constant(0.123)
        for place, term in enumerate(filter(None, map(fitter.canonical, features.programs[chosen]))):
            total = add(total, scale(term, 1.234 + place))  # Neither exact nor equal, so that each is fitted.
        yield total


def _most_useful(products: Floats, chosen: list[int], handicaps: Floats) -> int | None:
    """The feature that explains most of what the chosen ones leave. The target comes last in `products`."""
    shares = np.linalg.lstsq(products[np.ix_(chosen, chosen)], products[chosen])[0]
    whole = np.diag(products)
    left = (whole - np.sum(products[chosen] * shares, axis=0))[:-1]
    with_target = (products[-1] - shares[:, -1] @ products[chosen])[:-1]
    gains = with_target**2 / np.where(left > 1e-9 * whole[:-1] + 1e-20, left, np.inf)
    return int(np.argmax(gains / handicaps)) if gains.any() else None
