"""Fit constants that have no starting values: many short fits from aimed starts, then the best to the end."""

import math
from collections.abc import Callable
from itertools import combinations, product

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.definitions import names_in
from eqscout.formula.nodes import Call, Node, Real, Variable, substituted, walk
from eqscout.kernels.constants import fit_constants
from eqscout.kernels.program import FREE, MAX_LENGTH, VARIABLE, read_program, write_program
from eqscout.search.aiming import Aim
from eqscout.search.fitter import Fitter
from eqscout.search.marks import linear_factors_first
from eqscout.search.translation import instructions_of

_TRIALS = 96
_AIMED_ROWS = 64
_SHORT_FIT = 6
_FINALISTS = 4
_BATCH_STEPS = 300  # the work of aiming a batch, in steps of the compiled fitter


@np.errstate(all="ignore")
def fitted_from_cold(
    tree: Node, fitter: Fitter, generator: np.random.Generator, batches: int, hurry: Callable[[], bool] = bool
) -> Node | None:
    """The tree with a fitted constant for each name that is not a variable. None if no trial had a value."""
    search = _ColdStart(tree, fitter, generator)
    if not search.names:
        return tree
    for batch in range(batches if len(search.instructions) <= MAX_LENGTH else 0):
        # Keeping some constants lets one part, such as one peak of three, try its luck alone.
        search.try_batch(keep=search.best is not None and batch % 3 > 0)
        if search.best is not None and (hurry() or (batch > 1 and fitter.noise.is_rounding(search.error))):
            break
    if search.best is None:
        return None
    search.prefer_positive()
    values = zip(search.names, search.best.tolist(), strict=True)
    return substituted(tree, {Variable(name): Real(value) for name, value in values})


class _ColdStart:
    def __init__(self, tree: Node, fitter: Fitter, generator: np.random.Generator) -> None:
        self._tree, self._fitter, self._generator = tree, fitter, generator
        variables = fitter.problem.names
        self.names = [name for name in names_in(tree) if name not in variables]
        places = {name: place for place, name in enumerate([*variables, *self.names])}
        self.instructions = instructions_of(linear_factors_first(tree, self.names), places)
        self._slots = [self.instructions.index((VARIABLE, places[name], 0, 0.0)) for name in self.names]
        for slot in self._slots:
            self.instructions[slot] = (FREE, 0, 0, 0.0)
        self._phases = [place for place, name in enumerate(self.names) if _is_phase(Variable(name), tree)]
        self._sample = fitter.problem.sample(_AIMED_ROWS)
        self.best: Floats | None = None
        self.error = math.inf

    def try_batch(self, keep: bool) -> None:
        fitter, program, generator = self._fitter, self._fitter.program, self._generator
        known = self._sample.table
        if keep and self.best is not None:
            # Constants that are written side by side tend to belong to one part.
            first, count = generator.integers(len(self.names)), generator.integers(1, 4)
            known |= {n: self.best[[k]] for k, n in enumerate(self.names) if not first <= k < first + count}
        aim = Aim(known, _TRIALS, generator)
        aim.at(self._tree, generator.choice(self._sample.target, (_TRIALS, 1)))
        starts = np.column_stack([np.broadcast_to(aim.values[name], (_TRIALS, 1)) for name in self.names])
        fitter.work.plans["steps"] += _BATCH_STEPS
        write_program(program, self.instructions)
        errors, values = np.empty(_TRIALS), program["value"]
        for trial, start in enumerate(starts):
            values[self._slots] = start
            errors[trial] = fit_constants(program, fitter.rows, fitter.work, _SHORT_FIT, 1e-3, math.inf)
            starts[trial] = values[self._slots]
        for trial in np.argsort(errors, kind="stable")[:_FINALISTS]:
            self._finish(starts[trial], patience=150)

    def prefer_positive(self) -> None:
        """A width that is squared, or a frequency with its phase, fits as well with either sign."""
        for count in 1, 2, 3:
            for flipped in combinations(range(len(self.names)), count):
                assert self.best is not None
                if np.sign(self.best[list(flipped)]).sum() < 0 and (count == 1 or len(self.names) < 9):
                    start = self.best.copy()
                    start[list(flipped)] *= -1
                    self._finish(start, patience=0)
                    self._turn_phases(start)
        assert self.best is not None
        self._turn_phases(self.best)

    def _turn_phases(self, values: Floats) -> None:
        for place, sign, turn in product(self._phases, (1, -1), (0, math.pi)):
            start = values.copy()
            start[place] = (sign * start[place] + turn) % math.tau
            self._finish(start, patience=0)

    def _finish(self, start: Floats, patience: int) -> None:
        fitter = self._fitter
        write_program(fitter.program, self.instructions)
        fitter.program["value"][self._slots] = start
        error = fitter.fit_fully(read_program(fitter.program), patience, 1e-9)
        values = fitter.program["value"][self._slots]
        if not (error < math.inf and np.isfinite(values).all()):
            return
        is_tie = abs(error - self.error) < 1e-6 * error + 4 * fitter.noise.rounding
        if self.best is None or (_oddness(values) < _oddness(self.best) if is_tie else error < self.error):
            self.best, self.error = values, error


def _is_phase(constant: Node, tree: Node) -> bool:
    for node in walk(tree):
        match node:
            case Call("sin" | "cos", (Call("add" | "sub", terms),)) if constant in terms:
                return True
    return False


def _oddness(values: Floats) -> tuple[int, float]:
    """Of equal fits, the plainest has the fewest negative constants, and no needless turns in a phase."""
    return int((values < 0).sum()), round(float(np.log(np.abs(values) + 1e-300).sum()), 3)
