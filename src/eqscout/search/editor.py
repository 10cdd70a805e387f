"""Open a fitted formula, and try many small edits of it in one compiled call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Record, Records
from eqscout.formula.algebra import Sum
from eqscout.formula.nodes import Call, walk
from eqscout.formula.parser import parse
from eqscout.formula.syntax import INFIX_OPERATORS
from eqscout.kernels.constants import linearise, new_workspace
from eqscout.kernels.program import MAX_LENGTH, new_programs, read_program, write_program
from eqscout.search.fitter import Fitter
from eqscout.search.splicing import EDIT, PLACEHOLDERS, summarise, try_edits
from eqscout.search.translation import Layout, instructions_of

TEMPLATES = new_programs(384)
_INDICES: dict[str, int] = {}
_BATCH = 160
_NO_FEATURES = new_programs(1)


class Template(NamedTuple):
    slot: int
    text: str
    functions: frozenset[str]
    constants: int
    """How many fitted constants it adds to a formula; negative if it takes some away."""
    bits: float
    """Roughly what it adds to the formula's structure."""


def template(text: str, constants: int, bits: float) -> Template:
    """Declare an edit, written in the placeholders of `splicing.PLACEHOLDERS`."""
    root = parse(text, None)
    slot = _INDICES.setdefault(text, len(_INDICES))
    write_program(TEMPLATES[slot], instructions_of(root, {name: i for i, name in enumerate(PLACEHOLDERS)}))
    used = {node.operator for node in walk(root) if isinstance(node, Call)}
    arithmetic = {"neg", "inv", "square", *(operator.name for operator in INFIX_OPERATORS.values())}
    return Template(slot, text, frozenset(used - arithmetic), constants, bits)


class Edit(NamedTuple):
    template: Template
    node: int
    other: int = 0
    first: float = 0.0
    second: float = 0.0
    third: int = 0


@dataclass(frozen=True)
class Opened:
    """A fitted formula, with the range of every part of it."""

    formula: Sum
    layout: Layout
    error: float
    constants: int
    mean: list[float]
    least: list[float]
    greatest: list[float]

    def reach(self, node: int) -> float:
        """The largest magnitude of an instruction, or 1 if it is zero throughout."""
        return max(-self.least[node], self.greatest[node]) or 1.0


class Editor:
    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self.fitted = new_workspace(fitter.rows)
        """The values, adjoints, Jacobian and residual of the formula that is open."""
        self._parent = new_programs(1)[0]
        self._children = new_programs(_BATCH + 1)
        self._errors = np.empty(_BATCH)
        self._places = np.empty((2, MAX_LENGTH), np.int64)
        self._summary = np.empty((MAX_LENGTH, 3))

    def open(self, formula: Sum, layout: Layout, error: float) -> Opened:
        """Open the program that the fitter has just fitted from `layout`."""
        write_program(self._parent, read_program(self.fitter.program))
        constants = linearise(self._parent, self.fitter.rows, self.fitted)
        summarise(self._parent, self.fitted, self._summary)
        return Opened(
            formula, layout, error, constants, *self._summary[: len(layout.instructions)].T.tolist()
        )

    def improvements(
        self, edits: Sequence[Edit], bars: Sequence[float], features: Records = _NO_FEATURES
    ) -> Iterator[tuple[int, float, Record]]:
        """The index, error and program of each edit whose error is below its bar. Programs are reused."""
        rows, work = self.fitter.rows, self.fitter.work
        for start in range(0, len(edits), _BATCH):
            batch = zip(edits[start : start + _BATCH], bars[start:], strict=False)
            packed = np.array([(edit[0].slot, *edit[1:], bar) for edit, bar in batch], EDIT)
            children, errors = self._children, self._errors[: len(packed)]
            try_edits(
                self._parent,
                self.fitted,
                packed,
                TEMPLATES,
                features,
                rows,
                work,
                self._places,
                children,
                errors,
            )
            for index in np.flatnonzero(errors < packed["bar"]).tolist():
                yield start + index, float(errors[index]), children[index]
