"""Guesses at what a formula lacks in one small box of a table: a peak, or another regime.

Growth scales its features to the range of each column, and would seldom try one a thousandth as wide.
"""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.nodes import Node, Real, Variable, call, substituted
from eqscout.formula.parser import parse
from eqscout.search.patches import Box, inside

_PEAKS = ("exp(-((x - centre)/width)**2)", "1/(1 + ((x - centre)/width)**2)")
_JOINS = ("formula + height*shape", "formula*(1 + height*shape)")
_AT_AN_END = 0.25  # of the box's side


def local_guesses(formula: Formula, box: Box, table: Mapping[str, Floats], gaps: Floats) -> list[Formula]:
    """Their constants are yet to be fitted."""
    shapes = [*(_peaks(box, table, gaps) if len(box) == 1 else ()), *_regimes(box, table)]
    return [
        Formula(_filled(join, formula=formula.root, height=Real(0.1234), shape=shape))
        for shape in shapes
        for join in _JOINS
    ]


def _peaks(box: Box, table: Mapping[str, Floats], gaps: Floats) -> Iterator[Node]:
    (name,), rows = box, inside(box, table)
    values, weights = table[name][rows], np.square(gaps[rows] / np.abs(gaps[rows]).max())
    centre = float(np.average(values, weights=weights))
    if width := 2 * float(np.sqrt(np.average((values - centre) ** 2, weights=weights))):
        for peak in _PEAKS:
            yield _filled(peak, x=Variable(name), centre=Real(centre), width=Real(width))


def _regimes(box: Box, table: Mapping[str, Floats]) -> Iterator[Node]:
    """One that is 1 in the box, with a step for each side that is not an end of the table."""
    steps = []
    for name, (low, high) in box.items():
        if low - table[name].min() > _AT_AN_END * (high - low):
            steps.append(_filled("step(x - side)", x=Variable(name), side=Real(float(low))))
        if table[name].max() - high > _AT_AN_END * (high - low):
            steps.append(_filled("step(side - x)", x=Variable(name), side=Real(float(high))))
    if steps:
        yield reduce(lambda one, other: call("mul", one, other), steps)


def _filled(text: str, **parts: Node) -> Node:
    return substituted(parse(text), {Variable(name): node for name, node in parts.items()})
