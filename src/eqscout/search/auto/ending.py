"""When an exact formula is the end of a search."""

from eqscout.search.auto.frontier import NEARLY_EXACT
from eqscout.search.fitter import Candidate, Fitter

_SPARE_ROWS = 8


def second_thoughts(exact: Candidate) -> float:
    """The work to spend on looking for something shorter than an exact formula: none, if it is short."""
    length = exact.structure.length
    # Long approximations get down to 1e-12 or so, and only the law itself gets to the last digit.
    return (max(length - 65, 0) / 60) ** 2 if exact.to_the_last_digit else (max(length - 50, 0) / 15) ** 2


def has_rows_to_spare(fitter: Fitter) -> bool:
    """With fewer, the choice of the next experiment needs the rivals that all the islands find."""
    return fitter.distinct_rows >= len(fitter.columns.varying) + _SPARE_ROWS


def is_final(found: Candidate) -> bool:
    return found.exact and found.error < NEARLY_EXACT and found.allowed and not second_thoughts(found)
