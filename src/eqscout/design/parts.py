"""Which parts of a formula its predictions have put to the test.

A term can be fitted to a few points and vanish everywhere else. Checks elsewhere then say nothing about it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.agreement import agrees
from eqscout.design.distances import nearest_distance
from eqscout.design.evidence import Evidence
from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Integer, Node, Real, call, walk

_NUDGE = Real(1.0001)
_REPLICATE = 1e-3


def untested_parts(formula: Formula, fitted: int, evidence: Evidence) -> list[Formula]:
    """Copies of the formula with one part nudged, where only the points it was fitted on show the change."""
    earlier, later = evidence.measured[:fitted], evidence.measured[fitted:]
    later = later[
        nearest_distance(evidence.space.to_unit(later), evidence.space.to_unit(earlier)) > _REPLICATE
    ]
    return [
        nudged
        for nudged in map(Formula, chain(_nudged(formula.root), _with_shared_constant_nudged(formula.root)))
        if not shows(nudged, formula, later, evidence).any()
        and shows(nudged, formula, earlier, evidence).any()
    ]


def shows(nudged: Formula, formula: Formula, points: Floats, evidence: Evidence) -> Bools:
    """The points at which a measurement would tell the nudged copy from the formula."""
    predicted = evidence.predict(formula, points)
    return np.isfinite(predicted) & ~agrees(evidence.predict(nudged, points), predicted, evidence.values)


def _nudged(node: Node) -> Iterator[Node]:
    yield call("mul", _NUDGE, node)
    if isinstance(node, Call):
        for place, argument in enumerate(node.arguments):
            for changed in _nudged(argument):
                yield replace(
                    node, arguments=(*node.arguments[:place], changed, *node.arguments[place + 1 :])
                )


def _with_shared_constant_nudged(root: Node) -> Iterator[Node]:
    """A constant that occurs twice may cancel itself over much of the box, as in c - sqrt((x - c)**2)."""

    def rewritten(node: Node, magnitude: float) -> Node:
        if isinstance(node, Call):
            base, *rest = node.arguments
            if node.operator == "pow" and isinstance(rest[0], Integer):
                return call("pow", rewritten(base, magnitude), *rest)
            return call(node.operator, *(rewritten(argument, magnitude) for argument in node.arguments))
        is_shared = isinstance(node, Real | Integer) and abs(node.value) == magnitude
        return call("mul", _NUDGE, node) if is_shared else node

    uses = Counter(abs(node.value) for node in walk(root) if isinstance(node, Real | Integer))
    return (rewritten(root, magnitude) for magnitude, count in uses.items() if count > 1)
