"""The processor's peak rate of float64 arithmetic, and the arithmetic that a formula needs."""

from functools import cache, partial
from typing import Any

from llvmlite import ir

from eqscout.arrays import Floats
from eqscout.benchmarks.timing import seconds_a_call
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.jit import kernel
from eqscout.kernels.lanes import VECTOR
from eqscout.kernels.loops import switched
from eqscout.kernels.program import Instruction
from eqscout.kernels.rows import BLOCK, aligned_zeros
from eqscout.kernels.vector_maths import NumPyLanes

_CHAINS = (6, 12)  # as many as fit in the registers, with AVX2 and with AVX-512
_LINKS = 40
_PASSES = 100


def _multiply_adds(chains: int, start: Any) -> Any:
    values = [start + chain / 100 for chain in range(chains)]
    for _ in range(_LINKS):
        values = [value * value + start for value in values]
    return sum(values, start)


_run_chains = switched([partial(_multiply_adds, chains) for chains in _CHAINS])


@kernel
def _spin(case: int, rows: Floats) -> None:
    for _ in range(_PASSES):
        _run_chains(case, rows[0], rows[1])


def peak_flops() -> float:
    """Of one core, in a loop of fused multiply-adds, each of which counts as two."""
    rows = aligned_zeros(2, BLOCK)
    rows[1] = 0.1
    seconds = seconds_a_call(*(partial(_spin, case, rows) for case in range(len(_CHAINS))))
    chains_a_second = max(chains / each for chains, each in zip(_CHAINS, seconds, strict=True))
    return 2 * _LINKS * _PASSES * BLOCK * chains_a_second


def flops_a_row(formula: list[Instruction]) -> int:
    counts = _flops_of_operators()
    return sum(counts[code] for code, _, _, _ in formula if code < len(counts))


@cache
def _flops_of_operators() -> list[int]:
    """Counted in the instructions that each is traced into. Comparisons and steps on bits do not count."""
    counts = []
    for operator in OPERATORS.values():
        function = ir.Function(ir.Module(), ir.FunctionType(VECTOR, [VECTOR] * operator.arity), operator.name)
        builder = ir.IRBuilder(function.append_basic_block())
        operator.value(*(NumPyLanes(builder, argument) for argument in function.args))
        *_, result = steps = builder.block.instructions
        used = {id(result)}
        for step in reversed(steps):  # a product that was fused with a sum is left over
            used |= set(map(id, step.operands if id(step) in used else ()))
        counts.append(sum(_flops(step) for step in steps if id(step) in used))
    return counts


def _flops(step: Any) -> int:
    if step.opname == "call":  # a square root, or a multiply-add
        return 1 if len(step.args) == 1 else 2
    return int(step.opname in ("fadd", "fsub", "fmul", "fdiv"))
