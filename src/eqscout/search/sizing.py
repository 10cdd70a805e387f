"""How much of a long table fits into a time limit.

The rates are those of one core of a server of today, with room for a slower one.
"""

import math

from eqscout.search.problem import FITTED_ROWS, Problem

_FEWEST_ROWS = 1024
_USUAL_SECONDS = 15.0
_SAMPLED_CELLS_A_SECOND = 40_000
_CELLS_OF_A_ROW = 6  # the work on a row of the sample that is the same for any number of columns
_SWEEPING_SHARE = 0.5
# Seconds for each row, or each cell, of the whole table:
_REVIEWING_A_ROW, _RACING_A_ROW, _JUDGING_A_ROW = 4e-7, 6e-7, 3e-7
_READING_A_CELL, _JUDGING_A_CELL = 1e-8, 1e-8


def sample_size(columns: int, seconds: float | None) -> int:
    """For `Problem.fitted_rows`."""
    cells = _SAMPLED_CELLS_A_SECOND * (seconds or _USUAL_SECONDS)
    return max(int(min(cells / (columns + _CELLS_OF_A_ROW), FITTED_ROWS)), _FEWEST_ROWS)


def affordable_rows(columns: int, seconds: float) -> int:
    """As many as can be swept in half of the time, which leaves the other half to the search."""
    row = _REVIEWING_A_ROW + _RACING_A_ROW + _JUDGING_A_ROW + columns * (_READING_A_CELL + _JUDGING_A_CELL)
    return max(math.floor(min(_SWEEPING_SHARE * seconds / row, 1e18)), FITTED_ROWS)


def racing_seconds(problem: Problem, seconds: float) -> float:
    """What to keep back, of `seconds`, for the race and the fit on all rows."""
    return min(_RACING_A_ROW * problem.rows * problem.is_long, seconds / 3)


def judging_seconds(problem: Problem) -> float:
    """For the intervals and the status, once the search is over."""
    columns = len(problem.names)
    sample = min(problem.rows, problem.fitted_rows) * (columns + _CELLS_OF_A_ROW) / 1e6
    return sample + problem.rows * problem.is_long * (_JUDGING_A_ROW + columns * _JUDGING_A_CELL)
