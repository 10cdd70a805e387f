"""Open a fitted formula, and try many small edits of it in one compiled call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Record, Records
from eqscout.formula.algebra import Sum
from eqscout.formula.definitions import definition_of
from eqscout.formula.nodes import Call, walk
from eqscout.formula.operators import FUNCTIONS
from eqscout.formula.parser import parse
from eqscout.kernels.constants import linearise, new_workspace
from eqscout.kernels.program import MAX_LENGTH, new_programs, read_program, write_program
from eqscout.search.fitter import Fitter
from eqscout.search.splicing import EDIT, PLACEHOLDERS, summarise, try_edits
from eqscout.search.translation import Layout, instructions_of

_MOST_TEMPLATES = 416
_FOR_AN_OPERATOR = 24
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


class Templates:
    """The programs of edits, which compiled code finds by their slots."""

    def __init__(self, own_operators: tuple[str, ...] = ()) -> None:
        self.programs = new_programs(_MOST_TEMPLATES + _FOR_AN_OPERATOR * len(own_operators))
        self._slots: dict[str, int] = {}
        self._own = own_operators

    def declare(self, text: str, constants: int, bits: float) -> Template:
        """An edit, written in the placeholders of `splicing.PLACEHOLDERS`."""
        names = {definition_of(key).name: key for key in self._own}
        root = parse(text, None, lambda name, arguments: Call(names[name], arguments))
        slot = self._slots.setdefault(text, len(self._slots))
        write_program(
            self.programs[slot], instructions_of(root, {name: i for i, name in enumerate(PLACEHOLDERS)})
        )
        used = {node.operator for node in walk(root) if isinstance(node, Call)}
        return Template(slot, text, frozenset(used & {*FUNCTIONS}), constants, bits)

    def extended(self, own_operators: tuple[str, ...]) -> "Templates":
        """A copy with room for edits that call the user's operators."""
        copy = Templates(own_operators)
        copy.programs[: len(self.programs)], copy._slots = self.programs, dict(self._slots)
        return copy


BUILT_IN_TEMPLATES = Templates()
template = BUILT_IN_TEMPLATES.declare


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
        self.templates = BUILT_IN_TEMPLATES.programs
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
                self.templates,
                features,
                rows,
                work,
                self._places,
                children,
                errors,
            )
            for index in np.flatnonzero(errors < packed["bar"]).tolist():
                yield start + index, float(errors[index]), children[index]
