"""Turn a function of numbers into a vector loop over rows, for compiled code to call.

An argument is a float, or a contiguous float64 row whose length is a multiple of `WIDTH`. All rows of one
call have the length of the first.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from eqscout.kernels.lanes import VECTOR, WIDTH, Lanes
from eqscout.kernels.vector_maths import NumPyLanes


def rowwise(function: Callable[..., Any]) -> Callable[..., None]:
    """`loop(out, *arguments)` stores `function(*arguments)` in `out`, which may be one of the arguments."""

    def loop(_: Any, *kinds: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, packed: Any) -> None:
            _store(function, _Loop(context, builder, kinds, cgutils.unpack_tuple(builder, packed[0])))

        return types.void(types.StarArgTuple.from_types(kinds)), write

    return cast(Callable[..., None], intrinsic(loop))


def switched(functions: Sequence[Callable[..., Any]]) -> Callable[..., None]:
    """`loop(case, out, *arguments)` is the `rowwise` loop of `functions[case]`."""

    def loop(_: Any, case: Any, *kinds: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, packed: Any) -> None:
            rows = _Loop(context, builder, kinds, cgutils.unpack_tuple(builder, packed[1]))
            end = builder.append_basic_block()
            switch = builder.switch(packed[0], end)
            for index, function in enumerate(functions):
                block = builder.append_basic_block()
                switch.add_case(packed[0].type(index), block)
                builder.position_at_end(block)
                _store(function, rows)
                builder.branch(end)
            builder.position_at_end(end)

        return types.void(types.intp, types.StarArgTuple.from_types(kinds)), write

    return cast(Callable[..., None], intrinsic(loop))


def summed(function: Callable[..., Any]) -> Callable[..., float]:
    """`loop(*arguments)` returns the sum of `function(*arguments)`."""

    def loop(_: Any, *kinds: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            rows = _Loop(context, builder, kinds, cgutils.unpack_tuple(builder, packed[0]))
            running = cgutils.alloca_once_value(builder, ir.Constant(VECTOR, [0.0] * WIDTH))
            with rows.each_step() as step:
                builder.store(
                    (Lanes(builder, builder.load(running)) + function(*rows.load(step))).value, running
                )
            return Lanes(builder, builder.load(running)).total()

        return types.float64(types.StarArgTuple.from_types(kinds)), write

    return cast(Callable[..., float], intrinsic(loop))


class _Loop:
    def __init__(self, context: Any, builder: Any, kinds: Sequence[Any], values: Sequence[Any]) -> None:
        self.builder = builder
        self._length = context.make_array(kinds[0])(context, builder, values[0]).nitems
        self._sources = [
            self._source(context, kind, value) for kind, value in zip(kinds, values, strict=True)
        ]

    @contextmanager
    def each_step(self) -> Iterator[Any]:
        with cgutils.for_range(
            self.builder, self.builder.udiv(self._length, self._length.type(WIDTH))
        ) as loop:
            yield loop.index

    def load(self, step: Any) -> list[Lanes]:
        return [
            source
            if isinstance(source, Lanes)
            else NumPyLanes(self.builder, self.builder.load(self.builder.gep(source, [step]), align=8))
            for source in self._sources
        ]

    def store(self, step: Any, result: Lanes) -> None:
        self.builder.store(result.value, self.builder.gep(self._sources[0], [step]), align=8)

    def _source(self, context: Any, kind: Any, value: Any) -> Any:
        builder = self.builder
        if isinstance(kind, types.Array):
            if (kind.dtype, kind.ndim, kind.layout) != (types.float64, 1, "C"):
                raise TypeError(f"a vector loop needs contiguous rows of float64, not {kind}")
            return builder.bitcast(
                context.make_array(kind)(context, builder, value).data, VECTOR.as_pointer()
            )
        number = context.cast(builder, value, kind, types.float64)
        first = builder.insert_element(ir.Constant(VECTOR, ir.Undefined), number, ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), [0] * WIDTH)
        return NumPyLanes(builder, builder.shuffle_vector(first, first, everywhere))


def _store(function: Callable[..., Any], rows: _Loop) -> None:
    with rows.each_step() as step:
        out, *arguments = rows.load(step)
        rows.store(step, out.like(function(*arguments)))


assign = rowwise(lambda a: a)
multiply = rowwise(lambda a, b: a * b)
multiply_add = rowwise(lambda a, b, c: a * b + c)
dot = summed(lambda a, b: a * b)
