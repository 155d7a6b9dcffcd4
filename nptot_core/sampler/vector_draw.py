"""The categorical draw, on vectors and without a branch that depends on the data.

`accumulate` adds up a row of terms in 16 lanes. `locate` picks a lane from the running sum across lanes,
and then a block by bisection within that lane. Both serve four draws at once, because one draw alone is a
long chain of waits. They are generic LLVM IR, lowered for whatever CPU is at hand.

Arrays are C-contiguous, and nothing is checked. The four draws' weights lie `weight_stride` values apart,
and their sums `stride` apart; a stride of zero shares them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
AT_ONCE = 4

# A draw's sums are a block that ends in a zero, the running sum across lanes, and then, for each block of
# the row, every lane's sum up to that block.
SUMS_HEADER = 2 * LANES
SUMS_TOTAL = SUMS_HEADER - 1

_I16, _I32, _I64, _FLOAT = ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
_ZEROS = ir.Constant(ir.VectorType(_FLOAT, LANES), [0.0] * LANES)


class _LoopHints(ir.MDValue):  # type: ignore[misc]
    """LLVM knows a loop's hints by a node that lists itself, which llvmlite cannot hash by value."""

    __hash__, __eq__ = object.__hash__, object.__eq__


class _Emitter:
    """The few kinds of instruction that the draw needs."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def at(self, address: Any, index: Any, step: Any = 1) -> Any:
        index, step = (_I64(value) if isinstance(value, int) else value for value in (index, step))
        return self.builder.gep(address, [self.builder.mul(index, step)])

    def read(self, address: Any, index: Any) -> Any:
        return self.builder.load(self.at(address, index))

    def read_block(self, address: Any, block: Any) -> Any:
        """As floats, from floats or counts."""
        element = address.type.pointee
        values = self.builder.load(self._block(address, block), align=2)
        if element == _I16:
            values = self.builder.zext(values, ir.VectorType(_I32, LANES))
        return values if element == _FLOAT else self.builder.sitofp(values, _ZEROS.type)

    def write_block(self, values: Any, address: Any, block: Any) -> None:
        self.builder.store(values, self._block(address, block), align=4)

    def prefetch(self, address: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(self.builder.module, kind, "llvm.prefetch.p0")
        self.builder.call(
            function, [self.builder.bitcast(address, cgutils.voidptr_t), _I32(0), _I32(3), _I32(1)]
        )

    def shuffle(self, values: Any, sources: list[int]) -> Any:
        """A source of LANES gives zero."""
        return self.builder.shuffle_vector(values, _ZEROS, ir.Constant(ir.VectorType(_I32, LANES), sources))

    def splat(self, scalar: Any) -> Any:
        return self.shuffle(self.builder.insert_element(_ZEROS, scalar, _I32(0)), [0] * LANES)

    @contextmanager
    def loop(self, count: Any) -> Iterator[Any]:
        """At least one turn. It stays rolled, as its few turns do not repay an unrolled loop's set-up."""
        builder, module = self.builder, self.builder.module
        before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        index = builder.phi(_I64)
        index.add_incoming(_I64(0), before)
        yield index
        following = builder.add(index, _I64(1))
        index.add_incoming(following, builder.block)
        hints = _LoopHints(module, [], str(len(module.metadata)))
        hints.operands = (hints, module.add_metadata(["llvm.loop.unroll.disable"]))
        builder.cbranch(builder.icmp_signed("<", following, count), body, after).set_metadata(
            "llvm.loop", hints
        )
        builder.position_at_end(after)

    def _block(self, address: Any, block: Any) -> Any:
        blocks = self.builder.bitcast(address, ir.VectorType(address.type.pointee, LANES).as_pointer())
        return self.at(blocks, block)


# Sums within groups of four lanes come first, because shuffles across such groups cost more.
_RUNNING_SUM_STEPS = [
    *([lane - shift if lane % 4 >= shift else LANES for lane in range(LANES)] for shift in (1, 2)),
    *([lane - lane % half - 1 if lane & half else LANES for lane in range(LANES)] for half in (4, 8)),
]


@intrinsic  # type: ignore[untyped-decorator]
def accumulate(
    _: Any,
    weights: Any,
    weight_stride: Any,
    table: Any,
    shift: Any,
    rows: Any,
    next_rows: Any,
    n_blocks: Any,
    sums: Any,
    stride: Any,
) -> Any:
    """For draw g, with r = rows[g], add up `weights * (table[r] + shift)`. Prefetch `next_rows`."""

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        builder = emit.builder
        weights, weight_stride, table, shift, rows, next_rows, n_blocks, sums, stride = emit.arguments
        width, draws = builder.mul(n_blocks, _I64(LANES)), range(AT_ONCE)
        row, next_row = (
            [builder.zext(emit.read(array, g), _I64) for g in draws] for array in (rows, next_rows)
        )
        shift = emit.splat(shift)
        running = [cgutils.alloca_once_value(builder, _ZEROS) for _ in draws]
        with emit.loop(n_blocks) as block:
            for g in draws:
                values = builder.fadd(emit.read_block(emit.at(table, row[g], width), block), shift)
                factors = emit.read_block(emit.at(weights, g, weight_stride), block)
                terms = builder.fmul(values, factors, flags=["contract"])
                total = builder.fadd(builder.load(running[g]), terms, flags=["contract"])
                builder.store(total, running[g])
                emit.write_block(total, emit.at(emit.at(sums, g, stride), SUMS_HEADER), block)
                emit.prefetch(emit.at(emit.at(table, next_row[g], width), block, LANES))
        across = [builder.load(running[g]) for g in draws]
        for sources in _RUNNING_SUM_STEPS:
            across = [builder.fadd(lanes, emit.shuffle(lanes, sources)) for lanes in across]
        for g in draws:
            emit.write_block(across[g], emit.at(sums, g, stride), 1)

    size = types.int64
    return types.void(weights, size, table, types.float32, rows, next_rows, size, sums, size), generate


@intrinsic  # type: ignore[untyped-decorator]
def locate(_: Any, sums: Any, stride: Any, n_blocks: Any, fractions: Any, drawn: Any) -> Any:
    """`drawn[g]` (uint64) becomes the term at `fractions[g]` of the total, taking lane after lane.

    Rounding can, very rarely, give a term of zero, such as one of the padding; callers allow for that.
    """

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        builder = emit.builder
        all_sums, stride, n_blocks, fractions, drawn = emit.arguments
        searches = []
        for g in range(AT_ONCE):
            sums = emit.at(all_sums, g, stride)
            point = builder.fmul(emit.read(fractions, g), emit.read(sums, SUMS_TOTAL))
            passed = builder.bitcast(
                builder.fcmp_ordered("<=", emit.read_block(sums, 1), emit.splat(point)), _I16
            )
            lane = builder.ctpop(builder.and_(builder.zext(passed, _I64), _I64(2 ** (LANES - 1) - 1)))
            point = builder.fsub(point, emit.read(emit.at(sums, LANES - 1), lane))
            # Sums are not negative, so their bits compare as they do, and integers compare sooner.
            block_before = builder.bitcast(emit.at(sums, SUMS_HEADER - LANES), _I32.as_pointer())
            searches.append(
                (block_before, builder.bitcast(point, _I32), cgutils.alloca_once_value(builder, lane))
            )

        remaining = cgutils.alloca_once_value(builder, n_blocks)
        with emit.loop(
            builder.sub(_I64(64), builder.ctlz(builder.sub(n_blocks, _I64(1)), cgutils.false_bit))
        ):
            half = builder.lshr(builder.load(remaining), _I64(1))
            builder.store(builder.sub(builder.load(remaining), half), remaining)
            for block_before, point, found in searches:
                further = builder.add(builder.load(found), builder.mul(half, _I64(LANES)))
                is_past = builder.icmp_signed("<=", emit.read(block_before, further), point)
                choice = builder.select(is_past, further, builder.load(found))
                choice.set_metadata("unpredictable", builder.module.add_metadata([]))
                builder.store(choice, found)
        for g, (_, _, found) in enumerate(searches):
            builder.store(builder.load(found), emit.at(drawn, g))

    return types.void(sums, types.int64, types.int64, fractions, drawn), generate


@intrinsic  # type: ignore[untyped-decorator]
def onwards(_: Any, array: Any, start: Any) -> Any:
    """`array[start:]` for the two functions above, without the cost of clamping a slice."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.data = builder.gep(view.data, [arguments[1]])
        if context.enable_nrt:
            context.nrt.incref(builder, array, view._getvalue())
        return view._getvalue()

    return array(array, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start bringing `array.flat[at]` into the cache."""

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        emit.prefetch(emit.at(*emit.arguments))

    return types.void(array, types.int64), generate
