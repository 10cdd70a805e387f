"""Polynomials, solved directly: one of many terms is out of reach of edits that add a term at a time."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement, count

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.algebra import Base, Sum

_MOST_MONOMIALS = 130
_MOST_TERMS = 14


def polynomials(inputs: Floats, target: Floats, bases: list[Base], unique: bool = False) -> Iterator[Sum]:
    """The polynomial of least degree that matches every row with rows to spare, if it has few terms.

    If it must be `unique`, there is none when one column follows from others, as a diameter from a radius.
    """
    columns = inputs[:, [base[1] for base in bases]]
    sizes, unit = np.abs(columns).max(axis=0), np.abs(target).max()
    monomials: list[tuple[int, ...]] = []
    for degree in count():
        monomials += combinations_with_replacement(range(len(bases)), degree)
        if len(monomials) > min(len(target) - 2, _MOST_MONOMIALS) or degree > _MOST_TERMS:
            return
        design = np.column_stack(
            [(columns / sizes)[:, list(monomial)].prod(axis=1) for monomial in monomials]
        )
        solved, _, rank, _ = np.linalg.lstsq(design, target / unit)
        if unique and rank < len(monomials):
            return
        if np.abs(design @ solved - target / unit).max() < 1e-13:
            break
    with np.errstate(all="ignore"):
        terms = [
            (
                tuple(sorted((bases[index], float(times)) for index, times in Counter(monomial).items())),
                float(share * unit / sizes[list(monomial)].prod()),
            )
            for monomial, share in zip(monomials, solved, strict=True)
            if abs(share) > 1e-9
        ]
    if len(terms) <= _MOST_TERMS and all(math.isfinite(coefficient) for _, coefficient in terms):
        yield tuple(sorted(terms))
