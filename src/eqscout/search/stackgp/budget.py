"""How much a search does. Work is estimated from the settings and the rows, never read from the clock."""

from typing import NamedTuple

from eqscout.search.stackgp.settings import StackGP

MOST_ROWS = 2048
"""A longer table is searched on this many of its rows."""

# The unit of work is one candidate on one row. Breeding a candidate costs as much as this many rows do.
_BREEDING = 150
_WORK_OF_A_SEARCH = 7.5e8
_WORK_OF_A_STEP = 1.5e7
_FEWEST_GENERATIONS = 1500


class Budget(NamedTuple):
    generations: int
    """Of each run."""
    step: int
    """Generations between two looks at the runs."""


def budget_for(settings: StackGP, rows: int) -> Budget:
    """The default number of generations depends on the rows alone: more runs or more models do more work."""
    paper, cost = StackGP(), _BREEDING + rows
    default = max(round(_WORK_OF_A_SEARCH / (paper.runs * paper.population_size * cost)), _FEWEST_GENERATIONS)
    step = max(round(_WORK_OF_A_STEP / (settings.population_size * cost)), 1)
    return Budget(settings.generations or default, step)
