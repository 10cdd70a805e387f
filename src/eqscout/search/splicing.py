"""Compiled edits: put a template in the place of one instruction of a fitted program, and fit the result."""

import math
from collections.abc import Callable

import numpy as np

from eqscout.arrays import Floats, Ints, Record, Records
from eqscout.kernels.constants import Workspace, fit_constants
from eqscout.kernels.evaluate import EVERY, evaluate
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.loops import dot, summed
from eqscout.kernels.operands import Operand, new_operands, operand
from eqscout.kernels.program import FIXED, FREE, MAX_LENGTH, VARIABLE, append
from eqscout.kernels.rows import Rows

PLACEHOLDERS = "ughpqrskK"
"""The variables of a template.

u is the instruction replaced, g another instruction or a feature, and h another instruction. p and q are new
constants, which start at the edit's two numbers; r and s are those numbers, fixed. k and K start at whatever
keeps the level of u; k then stays fixed, and K is fitted.
"""
_U, _G, _H, _P, _Q, _R, _S, _FIXED_LEVEL, _FREE_LEVEL = range(len(PLACEHOLDERS))

EDIT = np.dtype(
    [
        ("template", np.int64),
        ("node", np.int64),
        ("other", np.int64),  # an instruction of the program, or ~index of a feature
        ("first", np.float64),
        ("second", np.float64),
        ("third", np.int64),
        ("bar", np.float64),  # the error below which the result is of interest
    ]
)

_weighted_dot: Callable[..., float] = summed(lambda weight, a, b: (weight * a) * (weight * b))


@kernel
def try_edits(
    parent: Record,
    fitted: Workspace,
    edits: Records,
    templates: Records,
    features: Records,
    rows: Rows,
    work: Workspace,
    places: Ints,
    children: Records,
    errors: Floats,
) -> None:
    """Fit each edited program into `children`. `fitted` holds the parent's values and adjoints.

    The last of `children`, and `places` (2, MAX_LENGTH), are room to work in.
    """
    draft, operands = children[len(children) - 1], new_operands()
    for index in range(len(edits)):
        edit, child = edits[index], children[index]
        template = templates[edit.template]
        errors[index] = math.inf
        feature_length = features[~edit.other].length if edit.other < 0 else 0
        if 2 * parent.length - edit.node + template.length + feature_length > MAX_LENGTH:
            continue
        draft.length = 0
        _copy(parent, draft)
        other = _copy(features[~edit.other], draft) if edit.other < 0 else edit.other
        new, level = instantiate(
            template, edit.node, other, edit.third, edit.first, edit.second, draft, places[0]
        )
        result = _repeat_dependents(parent, edit.node, new, draft, places[0])
        _keep_used(draft, result, child, places[1])
        if level >= 0:
            evaluate(child, rows.columns, 0, work.values, operands, EVERY)
            ratio = level_ratio(
                fitted.adjoints[edit.node], fitted.values[edit.node], operand(operands, places[1, new])
            )
            child.value[places[1, level]] = ratio
        errors[index] = math.sqrt(fit_constants(child, rows, work, 14, 0.01, edit.bar**2))


@kernel
def summarise(program: Record, fitted: Workspace, summary: Floats) -> None:
    """For each instruction: its mean over the rows that it affects most, its least and its greatest value."""
    for i in range(program.length):
        values, weight = fitted.values[i], fitted.adjoints[i]
        least = greatest = values[0]
        for value in values:
            least, greatest = min(least, value), max(greatest, value)
        mean = _weighted_dot(weight, values, 1.0) / dot(weight, weight)
        summary[i, 0] = mean if least <= mean <= greatest else 0.5 * (least + greatest)
        summary[i, 1], summary[i, 2] = least, greatest


@subroutine
def level_ratio(adjoint: Floats, old: Floats, new: Operand) -> float:
    """The multiple of `new` that changes the result least, in the place of `old`."""
    return _weighted_dot(adjoint, old, new) / _weighted_dot(adjoint, new, new)


@subroutine
def _copy(source: Record, draft: Record) -> int:
    offset = draft.length
    for i in range(source.length):
        shift = offset if source.code[i] < VARIABLE else 0
        append(draft, source.code[i], source.left[i] + shift, source.right[i] + shift, source.value[i])
    last: int = draft.length - 1
    return last


@subroutine
def instantiate(
    template: Record, u: int, g: int, h: int, first: float, second: float, draft: Record, place: Ints
) -> tuple[int, int]:
    """Append the template. Returns where its result is, and its level constant (-1 for none)."""
    level = -1
    for i in range(template.length):
        code, left = template.code[i], template.left[i]
        if code < VARIABLE:
            place[i] = append(draft, code, place[left], place[template.right[i]], template.value[i])
        elif code > VARIABLE:
            place[i] = append(draft, code, 0, 0, template.value[i])
        elif left <= _H:
            place[i] = u if left == _U else g if left == _G else h
        elif left <= _S:
            number = first if left in (_P, _R) else second
            place[i] = append(draft, FREE if left <= _Q else FIXED, 0, 0, number)
        else:
            level = place[i] = append(draft, FIXED if left == _FIXED_LEVEL else FREE, 0, 0, 1.0)
    return place[template.length - 1], level


@subroutine
def _repeat_dependents(parent: Record, node: int, new: int, draft: Record, place: Ints) -> int:
    """Append again whatever used `node`, now using `new`. Returns where the result is."""
    for i in range(parent.length):
        code, left, right = parent.code[i], parent.left[i], parent.right[i]
        place[i] = new if i == node else i
        if i > node and code < VARIABLE and (place[left] != left or place[right] != right):
            place[i] = append(draft, code, place[left], place[right], parent.value[i])
    result: int = place[parent.length - 1]
    return result


@subroutine
def _keep_used(draft: Record, result: int, child: Record, place: Ints) -> None:
    for i in range(result + 1):
        place[i] = i == result
    for i in range(result, -1, -1):
        if place[i] and draft.code[i] < VARIABLE:
            place[draft.left[i]] = place[draft.right[i]] = 1
    child.length = 0
    for i in range(result + 1):
        if place[i]:
            code, left, right = draft.code[i], int(draft.left[i]), int(draft.right[i])
            if code < VARIABLE:
                left, right = place[left], place[right]
            place[i] = append(child, code, left, right, draft.value[i])
