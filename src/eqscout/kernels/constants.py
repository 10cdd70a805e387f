"""The constant fitter: Levenberg-Marquardt, with the linear constants projected out.

At every trial point the constants that enter linearly are solved for exactly, and the others step along
Kaufman's approximation to the Jacobian of what is left.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from eqscout.arrays import Floats, Record, Records
from eqscout.kernels.derivatives import differentiate
from eqscout.kernels.evaluate import evaluate
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.least_squares import DEPENDENT, back_substitute, damped_step, orthonormalise, project_out
from eqscout.kernels.loops import multiply, stored_and_summed, summed
from eqscout.kernels.operands import new_operands, operand, write_out
from eqscout.kernels.program import ADD, CODES, DIV, FREE, MARK, MAX_LENGTH, MUL, NEG, SCALE, SUB, VARIABLE
from eqscout.kernels.rows import Rows, aligned_zeros

MAX_CONSTANTS = 24
SETTLED = 1e-31
"""A mean square that no step can lower, where the weights make the target about 1."""

_STEP, _SIGN = CODES["step"], CODES["sign"]

_PLAN = np.dtype(
    [
        ("linear", np.int64),  # how many constants enter linearly; they come first
        ("count", np.int64),
        ("steps", np.int64),  # evaluations so far, over all fits: the measure of work
        ("slots", np.int64, MAX_CONSTANTS),
        ("best", np.float64, MAX_CONSTANTS),
        ("shares", np.float64, MAX_CONSTANTS),
        ("step", np.float64, MAX_CONSTANTS),
        ("triangle", np.float64, (MAX_CONSTANTS, MAX_CONSTANTS)),
        ("damped", np.float64, (MAX_CONSTANTS + 1, MAX_CONSTANTS)),
        ("uses", np.uint8, MAX_LENGTH),
        ("every", np.uint8, MAX_LENGTH),
        ("moving", np.uint8, MAX_LENGTH),  # depends on a fitted constant
        ("spine", np.uint8, MAX_LENGTH),  # the result is linear in it
    ],
    align=True,
)


def _square(stored: Any, *_: Any) -> Any:
    return stored * stored


_weighted_residual = stored_and_summed(lambda target, value, weight: (target - value) * weight, _square)
# An infinite slope times a zero, as for x**c at x = 0, is no reason to lose the whole column.
_finite_part = stored_and_summed(lambda slope: (abs(slope) < math.inf).choose(slope, 0.0), _square)

_total_size = summed(abs)


class Workspace(NamedTuple):
    values: Floats  # (instructions, padded rows)
    adjoints: Floats  # (instructions, padded rows)
    basis: Floats  # (constants, padded rows): the Jacobian, made orthonormal
    residual: Floats  # (padded rows,)
    plans: Records  # (1,)


def new_workspace(rows: Rows) -> Workspace:
    width = len(rows.target)
    plans = np.zeros(1, _PLAN)
    plans["every"] = True
    return Workspace(
        aligned_zeros(MAX_LENGTH, width),
        aligned_zeros(MAX_LENGTH, width),
        aligned_zeros(MAX_CONSTANTS, width),
        aligned_zeros(width),
        plans,
    )


@kernel
def fit_constants(
    program: Record, rows: Rows, work: Workspace, patience: int, gain: float, bar: float
) -> float:
    """Fit in place, and return the mean square of the weighted residuals (infinity if there is none).

    The fit ends when a full step promises less than the share `gain` of the error, or promises nothing below
    `bar`. It takes `patience` steps at most, not counting those that halve the error. Of `work.values`, only
    the result's is left complete.
    """
    plan, values, adjoints = work.plans[0], new_operands(), new_operands()
    if not _make_plan(program, plan):
        return math.inf
    best, damping, failures, promised, steps = math.inf, 1e-4, 0, 0.0, 0
    while True:
        error = _solve_linear_constants(program, rows, work, values, adjoints, steps == 0)
        steps += 1
        if error < best:
            patience += error < 0.5 * best and steps < 200
            best, damping, failures = error, max(0.1 * damping, 1e-24), 0
            for k in range(plan.count):
                plan.best[k] = program.value[plan.slots[k]]
            if plan.count == plan.linear or best < SETTLED or steps > patience:
                break
            promised = _linearise(program, rows, work, values, adjoints, plan.moving)
            if promised < gain * best or (steps > 2 and best - 2.0 * promised > bar):
                break
        else:
            failures += 1
            damping = max(damping, 1e-12) * 4.0**failures
            if best == math.inf or best < 1e4 * SETTLED or failures > 6 or steps > patience:
                break
        _take_step(program, plan, damping)
    plan.steps += steps
    if best == math.inf:
        return math.inf
    for k in range(plan.count):
        program.value[plan.slots[k]] = plan.best[k]
    # The projected residual can flatter a formula whose terms cancel, so the answer is the plain one.
    evaluate(program, rows.columns, 0, work.values, values, plan.moving)
    write_out(values, program.length - 1, program.length, work.values)
    error = _weighted_residual(work.residual, rows.target, work.values[program.length - 1], rows.weights)
    error /= rows.measured
    return error if error < math.inf else math.inf


@kernel
def linearise(program: Record, rows: Rows, work: Workspace) -> int:
    """Describe a fitted program's neighbourhood, and return the number of its constants (-1 if too many).

    Fills in each value and adjoint, a basis of what its constants can change, and the rest of the residual.
    """
    plan, values, adjoints = work.plans[0], new_operands(), new_operands()
    if not _make_plan(program, plan):
        return -1
    _solve_linear_constants(program, rows, work, values, adjoints, True)
    _linearise(program, rows, work, values, adjoints, plan.every)
    write_out(values, 0, program.length, work.values)
    write_out(adjoints, 0, program.length, work.adjoints)
    count: int = plan.count
    return count


@kernel
def sensitivity_bits(program: Record, rows: Rows, work: Workspace) -> float:
    """The digits, in bits, that the constants just fitted need beyond the precision of the result itself.

    A frequency or the place of a narrow peak needs many. Constants that make up for each other need fewer.
    One that has no effect has run off to make a step, and is dear. But each real step may have one as its
    threshold, which n rows place to 1/n where they would place another constant to 1/sqrt(n).
    """
    plan, bits, thresholds = work.plans[0], 0.0, 0
    for i in range(program.length):
        thresholds += program.code[i] in (_STEP, _SIGN)
    for k in range(linearise(program, rows, work)):
        effect = abs(program.value[plan.slots[k]]) * plan.triangle[k, k] / math.sqrt(rows.measured)
        if effect > 1e-14:
            bits += math.log2(max(effect, 0.25))
        else:
            bits += 0.5 * math.log2(rows.measured) if thresholds > 0 else 12.0
            thresholds -= 1
    return bits


@subroutine
def _make_plan(program: Record, plan: Record) -> bool:
    last = program.length - 1
    for i in range(last + 1):
        code, left, right = program.code[i], program.left[i], program.right[i]
        plan.uses[i], plan.spine[i] = 0, False
        plan.moving[i] = code >= FREE or (code < VARIABLE and (plan.moving[left] or plan.moving[right]))
        if code < VARIABLE:
            plan.uses[left] += 1
            plan.uses[right] += code not in (NEG, MARK)
    plan.spine[last], plan.count = True, 0
    for i in range(last, -1, -1):
        code, left, right = program.code[i], program.left[i], program.right[i]
        # Only left factors count, which keeps the result linear in all of the spine's constants together.
        if plan.spine[i] and code in (ADD, SUB, MUL, DIV, NEG, MARK):
            plan.spine[left] = plan.uses[left] == 1 and plan.moving[left]
            if code in (ADD, SUB):
                plan.spine[right] = plan.uses[right] == 1 and plan.moving[right]
    for linear in (True, False):
        plan.linear = plan.count
        for i in range(last + 1):
            if program.code[i] >= FREE and plan.spine[i] == linear:
                if plan.count == MAX_CONSTANTS:
                    return False
                plan.slots[plan.count] = i
                plan.count += 1
    return True


@subroutine
def _solve_linear_constants(
    program: Record, rows: Rows, work: Workspace, values: Record, adjoints: Record, first_time: bool
) -> float:
    """Evaluate with the linear constants at zero, solve for them, and return the mean square left."""
    plan = work.plans[0]
    for k in range(plan.linear):
        program.value[plan.slots[k]] = 0.0
    evaluate(program, rows.columns, 0, work.values, values, plan.every if first_time else plan.moving)
    squares = _weighted_residual(
        work.residual, rows.target, operand(values, program.length - 1), rows.weights
    )
    if plan.linear:
        differentiate(program, values, rows.weights, work.adjoints, adjoints, plan.spine)
        squares = _extend_basis(work, adjoints, 0, plan.linear)
        back_substitute(plan.triangle, 0, plan.linear, plan.shares)
        for k in range(plan.linear):
            program.value[plan.slots[k]] = plan.shares[k]
    return squares / rows.measured


@subroutine
def _linearise(
    program: Record, rows: Rows, work: Workspace, values: Record, adjoints: Record, wanted: Record
) -> float:
    """Add the other constants to the basis, and return the fall in mean square that a full step promises."""
    plan = work.plans[0]
    evaluate(program, rows.columns, 0, work.values, values, plan.spine)
    differentiate(program, values, rows.weights, work.adjoints, adjoints, wanted)
    _extend_basis(work, adjoints, plan.linear, plan.count)
    promised = 0.0
    for k in range(plan.linear, plan.count):
        promised += plan.shares[k] ** 2
    return promised / rows.measured


@subroutine
def _extend_basis(work: Workspace, adjoints: Record, first: int, stop: int) -> float:
    """Returns the square of the residual that is then left."""
    plan = work.plans[0]
    for k in range(first, stop):
        column, size = work.basis[k], 1.0
        squares = _finite_part(column, operand(adjoints, plan.slots[k]))
        if not 1e-200 < squares < 1e200:  # its squares are near the ends of float64's range
            size = _total_size(column)
            multiply(column, column, 1.0 / size)
        if orthonormalise(work.basis, k, plan.triangle, DEPENDENT):
            for earlier in range(k + 1):
                plan.triangle[k, earlier] *= size
    return project_out(work.basis, first, stop, work.residual, plan.shares)


@subroutine
def _take_step(program: Record, plan: Record, damping: float) -> None:
    damped_step(plan.triangle, plan.shares, plan.linear, plan.count, damping, plan.damped, plan.step)
    for k in range(plan.linear, plan.count):
        slot, value, step = plan.slots[k], plan.best[k], plan.step[k]
        by_ratio = program.code[slot] == SCALE and abs(step) < 40.0 * abs(value)
        program.value[slot] = value * math.exp(step / value) if by_ratio else value + step
