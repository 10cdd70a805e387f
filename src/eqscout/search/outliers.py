"""Which rows look like mistakes: those that it is shorter to write down apart than to explain.

A row is cleared if a repeat of it agrees, or if a neighbour departs from the formula in the same way, since
that is how a peak or a change of regime looks. So is one of a crowd that lies together in some columns.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Bools, Floats, Ints, Record
from eqscout.formula.algebra import Sum, rebuild, sums_within
from eqscout.formula.numbers import exact
from eqscout.formula.rewrites import attempt
from eqscout.kernels.constants import linearise
from eqscout.kernels.evaluate import predict
from eqscout.kernels.program import VARIABLE, new_programs, read_program
from eqscout.kernels.rows import BLOCK
from eqscout.search.crowding import crowded
from eqscout.search.description import Structure, description_bits, is_convincing, structure_of
from eqscout.search.fitter import Fitter
from eqscout.search.noise import NoiseShape, noise_shapes, root_mean_square
from eqscout.search.patterns import nearest_others, ranks
from eqscout.search.problem import Problem
from eqscout.search.translation import Layout

_ROWS = 512
_CELLS = 2**17
_FEWEST_ROWS = 5
_MOST_SUSPECT = 0.1
_SLIP_BITS = 6.0  # to say that the decimal point slipped, and by how many places
_BLUNDER_BITS = 12.0  # to say that a value is wrong in some other way; its digits are paid for apart
_WORTH_A_TRY = 4.0
_TRIES = 5
_APART = 3.0
_ALL_ITS_OWN = 0.9
_OWN_ROWS = 3


class _Trimmed(NamedTuple):
    bits: float
    dropped: Ints
    error: float
    own_rows: Ints
    """Those whose prediction comes almost wholly from the row itself."""
    program: Record
    noise: NoiseShape


def find_suspects(formulas: Sequence[Sum], problem: Problem) -> tuple[int, ...]:
    """The rows that the best of the formulas, fitted without them, leaves out."""
    if problem.rows < _FEWEST_ROWS or problem.knowledge.loss in ("squared", "relative"):
        return ()
    sampled = problem.sampled_rows(_ROWS)
    sample, trials = problem.take(sampled), []
    with np.errstate(all="ignore"):
        for shape in noise_shapes(sample):
            fitter = Fitter(sample, shape)
            trials += [found for formula in formulas if (found := _trim(formula, fitter))]
            # A part of a formula that serves a single row is an outlier in disguise.
            leader = min(trials, key=lambda trial: trial.bits, default=None)
            if leader and leader.noise is shape and len(leader.own_rows):
                shorter = _with_a_term_dropped(fitter.canonical(leader.program) or ())
                for formula, row in product(shorter, leader.own_rows[:_OWN_ROWS]):
                    trials += filter(None, [_trim(formula, fitter, row)])
        best = min(trials, key=lambda trial: trial.bits, default=None)
        if best is None or not (len(best.dropped) or len(sampled) < problem.rows):
            return ()
        return _suspects(best, sampled, problem)


def _with_a_term_dropped(formula: Sum) -> Iterator[Sum]:
    def without(unwanted: float) -> Sum:
        return rebuild(formula, coefficient=lambda value: 0.0 if value == unwanted else value)

    for coefficient in sorted(
        {value for terms in sums_within(formula) for _, value in terms if not exact(value)}
    ):
        if shorter := attempt(partial(without, coefficient)):
            yield shorter


def _trim(formula: Sum, fitter: Fitter, *first: int) -> _Trimmed | None:
    """Drop the `first` rows, then the worst, and fit again for as long as that shortens the description."""
    noise, rows = fitter.noise, fitter.rows.measured
    structure = structure_of(formula, fitter.columns.bits)
    most = min(max(1, int(_MOST_SUSPECT * rows)), fitter.distinct_rows - structure.constants - 3)
    program, dropped, best = Layout.of(formula).instructions, np.array(first[: max(most, 0)], np.int64), None
    for _ in range(_TRIES):
        kept = np.ones(rows, dtype=bool)
        kept[dropped] = False
        fitter.rows.weights[:rows] = noise.weights * kept
        if fitter.fit(program, patience=30, gain=1e-4) == math.inf:
            break
        program, gaps = read_program(fitter.program), noise.gaps(fitter.predictions)
        error = max(root_mean_square(gaps[kept]), noise.rounding)
        slips = int(_slips(fitter.predictions, noise, error)[dropped].sum()) if len(dropped) else 0
        bits = _bits(structure, error, fitter, len(dropped), slips)
        fitted = fitter.program.copy()
        constants = max(linearise(fitter.program, fitter.rows, fitter.work), 0)
        leverage = np.square(fitter.work.basis[:constants, :rows]).sum(axis=0)
        if best is None or bits < best.bits:
            best = _Trimmed(bits, dropped, error, np.flatnonzero(leverage > _ALL_ITS_OWN), fitted, noise)
        if most < 1 or error == math.inf:
            break
        worst = _worth_dropping(gaps, leverage, kept, most, noise.rounding)
        if np.array_equal(worst, dropped):
            break
        dropped = worst
    return best


def _worth_dropping(gaps: Floats, leverage: Floats, kept: Bools, most: int, rounding: float) -> Ints:
    """By what each row adds to the sum of squares, which allows for its pull on the constants."""
    rows, squares = len(gaps), gaps**2 / np.maximum(1 - leverage, 1e-6)
    order = np.argsort(-squares)[:most]
    total = np.sum(gaps[kept] ** 2) + squares[~kept].sum()
    left = np.maximum(total - np.cumsum([0.0, *squares[order]]), rows * rounding * rounding + 1e-15 * total)
    # The same sum without the subtraction, which is exact once those rows are out of the fit.
    if not kept.all() and not kept[order[: (count := int((~kept).sum()))]].any():
        rest = np.sum(gaps[kept] ** 2) - np.cumsum([0.0, *squares[order[count:]]])
        left[count:] = np.maximum(rest, rows * rounding * rounding + 1e-15 * rest[0])
    bits = rows / 2 * np.log2(left) + np.arange(len(left)) * (_WORTH_A_TRY + _SLIP_BITS + math.log2(rows))
    return np.sort(order[: int(np.argmin(bits))])


def _bits(structure: Structure, error: float, fitter: Fitter, dropped: int, slips: int) -> float:
    noise, blunders = fitter.noise, dropped - slips
    explained, credited = fitter.distinct_rows - blunders, min(noise.credited(error), 1e300)
    bits = description_bits(structure, credited, explained, noisy=False)
    if not (noise.is_rounding(error) and is_convincing(bits)):
        bits = description_bits(structure, credited, explained, noisy=True)
    naming = dropped * math.log2(fitter.rows.measured) + slips * _SLIP_BITS + blunders * _BLUNDER_BITS
    return bits + naming + noise.handicap(error, explained)


def _slips(predicted: Floats, noise: NoiseShape, error: float) -> Bools:
    """The rows that would fit if their decimal point were moved."""
    places = np.round(np.log10(noise.target / predicted))
    deviation = max(error, 1e-9) / noise.weights_at(predicted)
    fits = np.abs(noise.target / 10**places - predicted) <= 3.5 * deviation
    return np.asarray(fits & (places != 0) & (np.abs(places) <= 6) & (deviation < 0.15 * np.abs(predicted)))


def _suspects(best: _Trimmed, sampled: Ints, problem: Problem) -> tuple[int, ...]:
    noise, predicted = best.noise.for_rows(problem), _predicted(best.program, problem)
    gaps = noise.gaps(predicted)
    gaps[~np.isfinite(gaps)] = 0.0
    error = max(root_mean_square(np.delete(gaps[sampled], best.dropped)), best.error, 1e-10)
    sizes = np.abs(gaps)
    for_a_slip, for_a_blunder = (
        error * math.sqrt(2 * math.log(problem.rows * 2**bits)) for bits in (_SLIP_BITS, _BLUNDER_BITS + 8)
    )
    if sizes.max() <= for_a_slip and not len(best.dropped):
        return ()
    slips = _slips(predicted, noise, error)
    flagged = sizes > np.where(slips, for_a_slip, for_a_blunder)
    flagged[np.delete(sampled, best.dropped)] = False
    flagged[sampled[best.dropped]] = np.abs(gaps[sampled[best.dropped]]) > _APART * error
    rows = np.flatnonzero(flagged)
    if not 0 < len(rows) <= max(1, _MOST_SUSPECT * problem.rows):
        return ()
    near, is_repeat = _neighbours(rows, problem)
    own, theirs = gaps[rows, None], gaps[near]
    echoed = (own * theirs > 0) & (np.abs(theirs) > np.maximum(0.1 * np.abs(own), _APART * error))
    echoed &= is_repeat | (not problem.is_long)
    repeated = (is_repeat & (np.abs(own - theirs) < 0.3 * np.abs(own))).any(axis=1)
    refuted = (is_repeat & ~flagged[near]).any(axis=1)
    # A rough formula has a tail of ever larger misses, and a mistake stands clear of it.
    rest = sizes[~flagged]
    has_tail = rest.max() > 8 * np.median(rest) and not noise.is_rounding(best.error)
    in_tail = has_tail & (sizes[rows] < _APART * rest.max())
    lone = ~(echoed & ~slips[near]).any(axis=1) & ~in_tail
    if problem.rows > BLOCK and lone.any():
        used = dict.fromkeys(left for code, left, _, _ in read_program(best.program) if code == VARIABLE)
        order = dict.fromkeys([*(at for at in used if at < len(problem.names)), *range(len(problem.names))])
        in_crowd = crowded(rows, [problem.inputs[:, at] for at in order])
        lone, slips[rows] = lone & ~in_crowd, slips[rows] & ~(in_crowd & problem.is_long)
    return tuple(rows[~repeated & (slips[rows] | refuted | lone)].tolist())


def _predicted(program: Record, problem: Problem) -> Floats:
    programs = new_programs(1)
    programs[0] = program
    step = max(_CELLS // len(problem.names), 1)
    blocks = (problem.inputs[start : start + step] for start in range(0, problem.rows, step))
    return np.concatenate([predict(programs, problem.columns.values(block))[0] for block in blocks])


def _neighbours(rows: Ints, problem: Problem) -> tuple[Ints, Bools]:
    """Those of each of `rows`, and which of them repeat its settings.

    Of a long table only the repeats among `rows` are sought. Any mixture of the columns sorts them together.
    """
    if not problem.is_long:
        places = ranks(problem.inputs)
        near = nearest_others(places, rows, min(2 * problem.inputs.shape[1], problem.rows - 1))
        return near, (places[near] == places[rows, None]).all(axis=2)
    mixed = ranks(problem.inputs[rows]) @ np.random.default_rng(0).random(len(problem.names))
    order, near = np.argsort(mixed), np.empty((len(rows), 2), np.int64)
    near[order] = np.column_stack([np.roll(order, 1), np.roll(order, -1)])
    return rows[near], (np.abs(mixed[near] - mixed[:, None]) < 1e-13) & (rows[near] != rows[:, None])
