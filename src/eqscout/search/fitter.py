"""Fit canonical formulas to the rows, and price them."""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints, Record
from eqscout.formula.algebra import Sum
from eqscout.kernels.constants import fit_constants, new_workspace, sensitivity_bits
from eqscout.kernels.evaluate import new_values
from eqscout.kernels.poles import has_pole
from eqscout.kernels.program import CODES, MAX_LENGTH, Instruction, new_programs, read_program, write_program
from eqscout.kernels.rows import make_rows, padded
from eqscout.search.description import Structure, description_bits, is_convincing, structure_of
from eqscout.search.noise import NoiseShape
from eqscout.search.problem import Problem
from eqscout.search.thresholds import JUMPS, move_thresholds
from eqscout.search.translation import Freedom, Layout, sum_of
from eqscout.search.units.pricing import UnitPrices

BUILDING_WORK = 1.5e-4
"""To put one formula in canonical form, in units of about a second."""
_PROBES = 256
_REWEIGHTINGS = 60
_THRESHOLD_ROUNDS = 4
_THRESHOLD_STEPS = 120  # the work of one round, in steps of the compiled fitter
_STUNTED_WAVE_BITS = 8.0
_WAVES = CODES["sin"], CODES["cos"]


class Candidate(NamedTuple):
    formula: Sum
    structure: Structure
    error: float
    """Relative to the spread of the target, and never below rounding error."""
    bits: float
    exact: bool
    to_the_last_digit: bool
    allowed: bool
    """It may be shown to the user. One that may not can still lead to one that may."""
    unit_bits: float = 0.0
    """The part of `bits` that is for constants that need a unit."""


class Fitter:
    """Bound to one table and one shape of noise. Not for two threads at once."""

    def __init__(self, problem: Problem, noise: NoiseShape) -> None:
        self.problem, self.columns, self.noise = problem, problem.columns, noise
        self.inputs = self.columns.values(problem.inputs)
        self.rows = make_rows(self.inputs, problem.target, noise.weights)
        self.work = new_workspace(self.rows)
        self.program = new_programs(1)[0]
        self._unit_prices = problem.units and UnitPrices(problem.units, problem.rules.written)

    @cached_property
    def distinct_rows(self) -> int:
        """A repeated row is no new evidence."""
        inputs, target = self.problem.inputs, self.problem.target
        if len(np.unique(target)) == len(target):  # many times quicker than comparing whole rows
            return len(target)
        return len(np.unique(np.column_stack([inputs, target]), axis=0))

    @cached_property
    def _probes(self) -> tuple[Floats, Floats]:
        """The rows and points between them, at which to look for poles, and room for the values there."""
        ends, share = _probe_places(self.problem.rows)
        between = share * self.inputs[ends[0]] + (1 - share) * self.inputs[ends[1]]
        probes = np.vstack([self.inputs, between])
        return padded(probes.T), new_values(len(probes))

    @property
    def work_done(self) -> float:
        """By the compiled fitter, in units of about a second."""
        return int(self.work.plans["steps"][0]) * (1e-6 + 4e-8 * len(self.rows.target))

    def fit(self, instructions: list[Instruction], patience: int = 60, gain: float = 1e-7) -> float:
        """Fit a copy of a program, which is left in `self.program`, and return its weighted RMS error."""
        if len(instructions) > MAX_LENGTH:
            return math.inf
        write_program(self.program, instructions)
        return math.sqrt(fit_constants(self.program, self.rows, self.work, patience, gain, math.inf))

    def fit_fully(self, instructions: list[Instruction], patience: int = 60, gain: float = 1e-7) -> float:
        """The same, but the thresholds of steps move too, and an absolute loss is obeyed."""
        error = self.fit(instructions, patience, gain)
        if error < math.inf and any(code in JUMPS for code, _, _, _ in instructions):
            error = self._with_best_thresholds(error, patience, gain)
        return self._least_absolute() if self.noise.is_absolute and error < math.inf else error

    def _least_absolute(self) -> float:
        """Iteratively reweighted least squares. Each round lowers the sum of the sizes of the gaps."""
        noise, weights = self.noise, self.rows.weights[: self.rows.measured]
        error = noise.error(self.predictions)
        try:
            for _ in range(_REWEIGHTINGS if error > noise.rounding else 0):
                sizes = np.maximum(np.abs(noise.gaps(self.predictions)), 1e-9 * error)
                weights[:] = noise.weights * np.sqrt(noise.emphasis * error / sizes)
                fit_constants(self.program, self.rows, self.work, 3, 1e-12, math.inf)
                before, error = error, noise.error(self.predictions)
                if not 0 < error < before * (1 - 1e-7):
                    break
        finally:
            weights[:] = noise.weights
        return error

    def _with_best_thresholds(self, error: float, patience: int, gain: float) -> float:
        for _ in range(_THRESHOLD_ROUNDS):
            before = read_program(self.program)
            self.work.plans["steps"] += _THRESHOLD_STEPS
            moved = move_thresholds(self.program, self.inputs, self.problem.target, self.noise.weights)
            after = self.fit(read_program(self.program), patience, gain)
            if after > 1.000001 * error + self.noise.rounding:  # The constant does more than place the step.
                return self.fit(before, patience, gain)
            error = after
            if not moved:
                break
        return error

    def canonical(self, program: Record) -> Sum | None:
        return sum_of(read_program(program), self.columns.bases, self.columns.definitions)

    def settle(self, formula: Sum | None, freedom: Freedom = Freedom.NONE) -> Candidate | None:
        """Fit a formula to convergence and price it. None if it is not finite on every row."""
        if formula is None:
            return None
        if self.fit_fully(Layout.of(formula, freedom).instructions) == math.inf:
            return None
        fitted = self.canonical(self.program)
        return (
            None if fitted is None else self.price_last_fit(fitted, structure_of(fitted, self.columns.bits))
        )

    @property
    def predictions(self) -> Floats:
        """Of the last fit. The next one overwrites them."""
        return self.work.values[self.program["length"] - 1, : self.rows.measured]

    def price_last_fit(self, formula: Sum, structure: Structure) -> Candidate:
        with np.errstate(all="ignore"):
            residual = self.noise.error(self.predictions)
        error = min(max(residual, self.noise.rounding), 1e300)
        matches = self.noise.is_rounding(error)
        credited = self.noise.credited(error)
        bits = description_bits(structure, credited, self.distinct_rows, noisy=False)
        exact = matches and self.distinct_rows > 1 and is_convincing(bits)
        if not exact:
            bits = self.noisy_bits(structure, credited)
            bits += sensitivity_bits(self.program, self.rows, self.work)  # which fills in every value
            bits += self._unseen_wave_bits()
        if has_pole(self.program, *self._probes):
            bits += 6.0 if matches else self._wild_bits
        unit_bits = self._unit_prices.bits(formula, structure.key) if self._unit_prices else 0.0
        to_the_last_digit = residual < 0.1 * self.noise.rounding
        allowed = self.problem.rules.allows(formula)
        return Candidate(
            formula, structure, error, bits + unit_bits, exact, to_the_last_digit, allowed, unit_bits
        )

    def noisy_bits(self, structure: Structure, error: float) -> float:
        misfit = self.problem.focus.misfit
        return description_bits(structure, error, self.distinct_rows, noisy=True, misfit=misfit)

    def _unseen_wave_bits(self) -> float:
        """For each sine or cosine, if the rows cannot show that it is a wave."""
        program, bits = self.program, 0.0
        for place, code in enumerate(program["code"][: program["length"]].tolist()):
            if code in _WAVES:
                phases = np.unique(self.work.values[program["left"][place], : self.rows.measured])
                half_turns = (phases[-1] - phases[0]) / math.pi
                if half_turns < 1 and self.work.plans["moving"][0, place]:
                    bits += _STUNTED_WAVE_BITS
                elif len(phases) < min(2 * half_turns, self.distinct_rows / 4):
                    # On a column of few levels, a quick wave can give each level any value.
                    bits += self._wild_bits
        return bits

    @property
    def _wild_bits(self) -> float:
        """For an inexact formula that goes wild between the rows."""
        return 6.0 + 0.3 * self.distinct_rows


@lru_cache(maxsize=16)
def _probe_places(rows: int) -> tuple[Ints, Floats]:
    generator = np.random.default_rng(0)
    return generator.integers(rows, size=(2, _PROBES)), generator.random((_PROBES, 1))


def likeliest_noise(fitters: list[Fitter], leaders: list[Candidate | None]) -> int:
    """Which fitter's shape of noise gives the shortest description, given the best formula under each."""
    lengths = [
        leader.bits + fitter.noise.handicap(leader.error, fitter.distinct_rows) if leader else math.inf
        for fitter, leader in zip(fitters, leaders, strict=True)
    ]
    return lengths.index(min(lengths))
