"""Turn a function of numbers into a vector loop over rows, for compiled code to call.

An argument is a float, an `Operand`, or a contiguous float64 row whose length is a multiple of `WIDTH`. The
first is a row, and sets the length of all.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from eqscout.kernels.lanes import VECTOR, WIDTH, Lanes
from eqscout.kernels.vector_maths import NumPyLanes

_RUNNING_SUMS = 4  # an addition takes about as many cycles, so one sum would keep the processor waiting


class InTwoPasses(NamedTuple):
    """For a function so long that the processor cannot overlap its steps. `out` may not be an argument."""

    first: Callable[..., Any]
    second: Callable[..., Any]
    """Takes the result of the first, and then the arguments."""


def rowwise(function: Callable[..., Any]) -> Callable[..., None]:
    """`loop(out, *arguments)` stores `function(*arguments)` in `out`, which may be one of the arguments."""

    def loop(_: Any, *kinds: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, packed: Any) -> None:
            _store(function, _Loop(context, builder, kinds, cgutils.unpack_tuple(builder, packed[0])))

        return types.void(types.StarArgTuple.from_types(kinds)), write

    return cast(Callable[..., None], intrinsic(loop))


def switched(functions: Sequence[Callable[..., Any] | InTwoPasses]) -> Callable[..., None]:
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


def summed(*functions: Callable[..., Any]) -> Callable[..., Any]:
    """`loop(*arguments)` returns the sum of `function(*arguments)`, or a tuple with that of each function."""
    result = types.float64 if len(functions) == 1 else types.UniTuple(types.float64, len(functions))

    def loop(_: Any, *kinds: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            rows = _Loop(context, builder, kinds, cgutils.unpack_tuple(builder, packed[0]))
            sums = [_Sum(builder, max(_RUNNING_SUMS // len(functions), 1)) for _ in functions]
            with rows.each_step() as step:
                arguments = rows.load(step)
                for running, function in zip(sums, functions, strict=True):
                    running.add(function(*arguments))
            totals = [running.total() for running in sums]
            return totals[0] if len(totals) == 1 else context.make_tuple(builder, result, totals)

        return result(types.StarArgTuple.from_types(kinds)), write

    return cast(Callable[..., Any], intrinsic(loop))


def stored_and_summed(stored: Callable[..., Any], term: Callable[..., Any]) -> Callable[..., float]:
    """`loop(out, *arguments)` is `rowwise(stored)`, and returns the sum of `term(out, *arguments)`."""

    def loop(_: Any, *kinds: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            rows, running = (
                _Loop(context, builder, kinds, cgutils.unpack_tuple(builder, packed[0])),
                _Sum(builder, _RUNNING_SUMS),
            )
            with rows.each_step() as step:
                _, *arguments = rows.load(step)
                rows.store(step, value := stored(*arguments))
                running.add(term(value, *arguments))
            return running.total()

        return types.float64(types.StarArgTuple.from_types(kinds)), write

    return cast(Callable[..., float], intrinsic(loop))


class _Sum:
    """Several running sums that take turns."""

    def __init__(self, builder: Any, count: int) -> None:
        self._builder, zero = builder, ir.Constant(VECTOR, [0.0] * WIDTH)
        self._places = [cgutils.alloca_once_value(builder, zero) for _ in range(count)]

    def add(self, term: Lanes) -> None:
        oldest, *others = self._parts()
        for part, place in zip([*others, oldest + term], self._places, strict=True):
            self._builder.store(part.value, place)

    def total(self) -> Any:
        oldest, *others = self._parts()
        return sum(others, oldest).total()

    def _parts(self) -> list[Lanes]:
        return [Lanes(self._builder, self._builder.load(place)) for place in self._places]


class _Loop:
    def __init__(self, context: Any, builder: Any, kinds: Sequence[Any], values: Sequence[Any]) -> None:
        self._builder, self._context = builder, context
        self._first = context.make_array(kinds[0])(context, builder, values[0])
        self._readers = [self._reader(kind, value) for kind, value in zip(kinds, values, strict=True)]

    @contextmanager
    def each_step(self) -> Iterator[Any]:
        builder, length = self._builder, self._first.nitems
        with cgutils.for_range(builder, builder.udiv(length, length.type(WIDTH))) as loop:
            yield loop.index
            last = builder.block
        _keep_rolled(last.terminator)

    def load(self, step: Any) -> list[Lanes]:
        return [NumPyLanes(self._builder, read(step)) for read in self._readers]

    def store(self, step: Any, result: Lanes) -> None:
        self._builder.store(result.value, self.place(step), align=8)

    def place(self, step: Any) -> Any:
        """The address of one vector of the first row."""
        return self._vector(self._first.data, step)

    def _reader(self, kind: Any, value: Any) -> Callable[[Any], Any]:
        builder = self._builder
        if isinstance(kind, types.Array):
            if (kind.dtype, kind.ndim, kind.layout) != (types.float64, 1, "C"):
                raise TypeError(f"a vector loop needs contiguous rows of float64, not {kind}")
            row = self._context.make_array(kind)(self._context, builder, value).data
            return lambda step: builder.load(self._vector(row, step), align=8)
        if isinstance(kind, types.BaseTuple):
            address, stride, factor = cgutils.unpack_tuple(builder, value)
            row, factors = builder.inttoptr(address, cgutils.voidptr_t), self._everywhere(factor)

            def read(step: Any) -> Any:
                place = builder.bitcast(builder.gep(row, [builder.mul(step, stride)]), VECTOR.as_pointer())
                # Not a product of `Lanes`, which would fuse with a sum and keep c*x - c*x from being 0.
                return builder.fmul(builder.load(place, align=8), factors)

            return read
        numbers = self._everywhere(self._context.cast(builder, value, kind, types.float64))
        return lambda step: numbers

    def _vector(self, row: Any, step: Any) -> Any:
        return self._builder.gep(self._builder.bitcast(row, VECTOR.as_pointer()), [step])

    def _everywhere(self, number: Any) -> Any:
        first = self._builder.insert_element(ir.Constant(VECTOR, ir.Undefined), number, ir.IntType(32)(0))
        return self._builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)([0] * WIDTH))


def _keep_rolled(branch: Any) -> None:
    """LLVM would unroll the loop that this branch closes, which makes a short one slower."""
    module = branch.module
    # The hints must be a node of their own, whose first member is itself.
    hints = module.add_metadata([str(len(module.metadata))])
    hints.operands = (hints, module.add_metadata(["llvm.loop.unroll.disable"]))
    branch.set_metadata("llvm.loop", hints)


def _store(function: Callable[..., Any] | InTwoPasses, rows: _Loop) -> None:
    for number, one_pass in enumerate(function if isinstance(function, InTwoPasses) else [function]):
        with rows.each_step() as step:
            out, *arguments = rows.load(step)
            rows.store(step, out.like(one_pass(out, *arguments) if number else one_pass(*arguments)))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, row: Any) -> Any:
    """Have a row brought from memory into the cache, while other work goes on."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, rows = ir.IntType(32), _Loop(context, builder, [row], arguments)
        kind = ir.FunctionType(ir.VoidType(), [VECTOR.as_pointer(), word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with rows.each_step() as step:
            builder.call(function, [rows.place(step), word(0), word(2), word(1)])  # to read, into L2, as data

    return types.void(row), write


assign = rowwise(lambda a: a)
multiply = rowwise(lambda a, b: a * b)
multiply_add = rowwise(lambda a, b, c: a * b + c)
dot: Callable[..., float] = summed(lambda a, b: a * b)
