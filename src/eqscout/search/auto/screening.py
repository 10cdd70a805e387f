"""Screen thousands of replacements for the parts of a formula, without fitting any.

A replacement is evaluated alone, on the values of the part that it replaces. The adjoint carries the change
to the result, and what the formula's own constants could make up for is projected out.
"""

import math

import numpy as np

from eqscout.arrays import Floats, Ints, Record, Records
from eqscout.kernels.constants import Workspace
from eqscout.kernels.evaluate import EVERY, evaluate
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.loops import dot, rowwise
from eqscout.kernels.operands import new_operands, operand
from eqscout.kernels.program import VARIABLE, append
from eqscout.search.splicing import instantiate, level_ratio

VARIANT = np.dtype(
    [
        ("shape", np.int64),  # variants of one shape stand together, and only the best of them is reported
        ("template", np.int64),
        ("first", np.float64),  # times the probe's scale
        ("second", np.float64),
        (
            "stretch",
            np.float64,
        ),  # how much fitting its constants may lengthen or shorten the change; 0: at will
    ]
)
PROBE = np.dtype(
    [("start", np.int64), ("stop", np.int64), ("node", np.int64), ("row", np.int64), ("scale", np.float64)]
)
SCREENED = np.dtype([("left", np.float64), ("probe", np.int64), ("variant", np.int64)])

_change = rowwise(lambda adjoint, new, level, old: adjoint * (level * new - old))


@kernel
def screen(
    fitted: Workspace,
    constants: int,
    probes: Records,
    variants: Records,
    templates: Records,
    draft: Record,
    place: Ints,
    values: Floats,
    results: Records,
) -> int:
    """Try `variants[start:stop]` on each probe's node, with `fitted.values[row]` as the template's g.

    Writes the share of the squared error that each shape would leave, and returns how many it wrote.
    """
    count, squares, change = 0, dot(fitted.residual, fitted.residual), values[len(values) - 1]
    operands = new_operands()
    for index in range(len(probes)):
        probe, shape = probes[index], -1
        adjoint, old = fitted.adjoints[probe.node], fitted.values[probe.node]
        for number in range(probe.start, probe.stop):
            variant = variants[number]
            draft.length = 0
            append(draft, VARIABLE, probe.node, 0, 0.0)
            append(draft, VARIABLE, probe.row, 0, 0.0)
            new, level = instantiate(
                templates[variant.template],
                0,
                1,
                1,
                variant.first * probe.scale,
                variant.second,
                draft,
                place,
            )
            evaluate(draft, fitted.values, 0, values, operands, EVERY)
            value = operand(operands, new)
            _change(change, adjoint, value, level_ratio(adjoint, old, value) if level >= 0 else 1.0, old)
            left = _share_left(change, fitted.basis, constants, fitted.residual, squares, variant.stretch)
            if not left < math.inf or (variant.shape != shape and count == len(results)):
                continue
            if variant.shape != shape:
                shape, count = variant.shape, count + 1
            elif left >= results[count - 1].left:
                continue
            result = results[count - 1]
            result.left, result.probe, result.variant = left, index, number
    return count


@subroutine
def _share_left(
    change: Floats, basis: Floats, constants: int, residual: Floats, squares: float, stretch: float
) -> float:
    whole = rest = dot(change, change)
    if not whole < math.inf:
        return math.inf
    for k in range(constants):
        rest -= dot(basis[k], change) ** 2
    if not rest > 1e-13 * whole + 1e-8 * squares * stretch:  # it changes nothing that the constants could not
        return math.inf
    pull = dot(change, residual)
    step = min(max(pull / rest, 1.0 / stretch), stretch) if stretch else pull / rest
    return max(1.0 - step * (2.0 * pull - step * rest) / squares, 1e-6)
