"""The shapes of a space's settable part: a box, a list of rows, or a box cut by constraints."""

from eqscout.arrays import Floats
from eqscout.design.constraints import Constraint
from eqscout.design.regions.box import Box
from eqscout.design.regions.cut import CutBox
from eqscout.design.regions.region import Region
from eqscout.design.regions.rows import Rows
from eqscout.design.regions.rules import Rules
from eqscout.design.variables import Settable

__all__ = ["Region", "Rules", "region_of"]


def region_of(
    variables: tuple[Settable, ...], constraints: tuple[Constraint, ...], pool: Floats | None
) -> Region:
    rules = Rules(variables, constraints)
    if pool is None and not constraints:
        return Box(rules)
    rows = rules.grid() if pool is None else pool
    return CutBox(rules) if rows is None else Rows(rules, rows[rules.allow(rows)])
