"""Eight float64 values at once.

numba has no vector maths, and its loops are not vectorised when they are as short as ours. Arithmetic on
`Lanes` writes vector instructions into the function being compiled, for whichever processor this is.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

WIDTH = 8
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_WORDS = ir.VectorType(ir.IntType(64), WIDTH)


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[["Lanes", "Lanes | float"], "Lanes"]:
    def method(self: "Lanes", other: "Lanes | float") -> "Lanes":
        left, right = (self, self.like(other))[:: -1 if reflected else 1]
        if instruction in ("fadd", "fsub") and (left.factors or right.factors):
            return self._new(_fused(self.builder, left, right, instruction == "fsub"))
        result = self._new(getattr(self.builder, instruction)(left.value, right.value))
        result.factors = (left.value, right.value) if instruction == "fmul" else ()
        return result

    return method


def _fused(builder: Any, left: "Lanes", right: "Lanes", subtracts: bool) -> Any:
    """A product and a sum in one instruction. Left to the compiler, the choice varies from copy to copy."""
    if right.factors:
        first, second = right.factors
        operands = [builder.fneg(first) if subtracts else first, second, left.value]
    else:
        operands = [*left.factors, builder.fneg(right.value) if subtracts else right.value]
    signature = ir.FunctionType(VECTOR, [VECTOR] * 3)
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.fmuladd.v{WIDTH}f64"), operands
    )


def _bitwise(instruction: str) -> Callable[["Lanes", "Lanes | int"], "Lanes"]:
    def method(self: "Lanes", other: "Lanes | int") -> "Lanes":
        words = other._words() if isinstance(other, Lanes) else ir.Constant(_WORDS, [other] * WIDTH)
        return self._new(
            self.builder.bitcast(getattr(self.builder, instruction)(self._words(), words), VECTOR)
        )

    return method


def _comparison(symbol: str) -> Callable[["Lanes", "Lanes | float"], "Lanes"]:
    def method(self: "Lanes", other: "Lanes | float") -> "Lanes":
        return self._new(self.builder.fcmp_ordered(symbol, self.value, self.like(other).value))

    return method


class Lanes:
    """A vector value in the function being compiled. Shifts and masks act on the bits of each lane."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder = builder
        self.value = value
        self.factors: tuple[Any, ...] = ()
        """If it is a product."""

    __add__ = __radd__ = _arithmetic("fadd")
    __mul__ = __rmul__ = _arithmetic("fmul")
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", reflected=True)
    __and__, __or__, __xor__ = _bitwise("and_"), _bitwise("or_"), _bitwise("xor")
    __lshift__, __rshift__ = _bitwise("shl"), _bitwise("lshr")
    __lt__, __gt__, equals = _comparison("<"), _comparison(">"), _comparison("==")

    def __neg__(self) -> "Lanes":
        return self ^ (1 << 63)

    def __abs__(self) -> "Lanes":
        return self & ((1 << 63) - 1)

    def sqrt(self) -> "Lanes":
        signature = ir.FunctionType(VECTOR, [VECTOR])
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.sqrt.v{WIDTH}f64")
        return self._new(self.builder.call(function, [self.value]))

    def choose(self, if_true: "Lanes | float", if_false: "Lanes | float") -> "Lanes":
        """Pick lane by lane. `self` is the result of a comparison, which is false for NaN."""
        return self._new(self.builder.select(self.value, self.like(if_true).value, self.like(if_false).value))

    def total(self) -> Any:
        """The sum of the lanes, added in the same order on every processor."""
        value, width = self.value, WIDTH
        while width > 1:
            width //= 2
            order = ir.Constant(
                ir.VectorType(ir.IntType(32), WIDTH), [(i + width) % WIDTH for i in range(WIDTH)]
            )
            value = self.builder.fadd(value, self.builder.shuffle_vector(value, value, order))
        return self.builder.extract_element(value, ir.IntType(32)(0))

    def like(self, other: "Lanes | float") -> "Lanes":
        return other if isinstance(other, Lanes) else self._new(ir.Constant(VECTOR, [float(other)] * WIDTH))

    def _new(self, value: Any) -> "Lanes":
        return type(self)(self.builder, value)

    def _words(self) -> Any:
        return self.builder.bitcast(self.value, _WORDS)
