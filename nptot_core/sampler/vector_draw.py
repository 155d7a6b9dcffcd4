"""The categorical draw, on vectors and without a branch that depends on the data.

`accumulate` adds up a row of terms in 16 lanes, for four draws at once, because one sum alone is a long
chain of waits. `locate` picks a lane from the running sum across lanes, and then a block by bisection
within that lane. They are generic LLVM IR, lowered for whatever CPU is at hand.

Arrays are C-contiguous, and nothing is checked. The four draws' weights lie `weight_stride` values apart,
and their sums `stride` apart; a stride of zero shares them. A draw's sums are as long as its row: for each
block, every lane's sum up to that block.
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

_I16, _I32, _I64, _FLOAT = ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
_ZEROS = ir.Constant(ir.VectorType(_FLOAT, LANES), [0.0] * LANES)


class _LoopHints(ir.MDValue):  # type: ignore[misc]
    """LLVM knows a loop's hints by a node that lists itself, which llvmlite cannot hash by value."""

    __hash__, __eq__ = object.__hash__, object.__eq__


class Emitter:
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
        return self.pick(values, _ZEROS, sources)

    def pick(self, first: Any, second: Any, sources: list[int]) -> Any:
        """The lanes at these places of the two vectors, laid end to end."""
        places = ir.Constant(ir.VectorType(_I32, len(sources)), sources)
        return self.builder.shuffle_vector(first, second, places)

    def add_up(self, blocks: list[Any]) -> Any:
        """One vector of four blocks' totals. Pairs of blocks share their later additions."""
        add, pick = self.builder.fadd, self.pick
        low, high = list(range(8)), list(range(8, 16))
        a, b, c, d = (add(pick(block, block, low), pick(block, block, high)) for block in blocks)

        def by_pairs(first: Any, second: Any) -> Any:
            evens = [0, 2, 8, 10, 4, 6, 12, 14]
            return add(pick(first, second, evens), pick(first, second, [lane + 1 for lane in evens]))

        halves = by_pairs(by_pairs(a, b), by_pairs(c, d))
        return add(pick(halves, halves, low[:4]), pick(halves, halves, low[4:]))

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
    totals: Any,
) -> Any:
    """`totals[g]` becomes the sum of `weights * (table[rows[g]] + shift)`. Prefetches `next_rows`."""

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        builder = emit.builder
        weights, weight_stride, table, shift, rows, next_rows, n_blocks, sums, stride, totals = emit.arguments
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
                emit.write_block(total, emit.at(sums, g, stride), block)
                emit.prefetch(emit.at(emit.at(table, next_row[g], width), block, LANES))
        four = emit.add_up([builder.load(lanes) for lanes in running])
        builder.store(four, builder.bitcast(totals, four.type.as_pointer()), align=4)

    size = types.int64
    return types.void(
        weights, size, table, types.float32, rows, next_rows, size, sums, size, totals
    ), generate


@intrinsic  # type: ignore[untyped-decorator]
def locate(_: Any, sums: Any, n_blocks: Any, point: Any) -> Any:
    """The term at a `point` between zero and the total, taking lane after lane, each from its last block.

    Rounding can, very rarely, give a term of zero, such as one of the padding; callers allow for that.
    """

    def generate(*call: Any) -> Any:
        emit = Emitter(*call)
        builder = emit.builder
        sums, n_blocks, point = emit.arguments
        last_block = builder.sub(n_blocks, _I64(1))
        across = emit.read_block(sums, last_block)
        for sources in _RUNNING_SUM_STEPS:
            across = builder.fadd(across, emit.shuffle(across, sources))
        passed = builder.bitcast(builder.fcmp_ordered("<=", across, emit.splat(point)), _I16)
        lane = builder.ctpop(builder.and_(builder.zext(passed, _I64), _I64(2 ** (LANES - 1) - 1)))
        # Sums are not negative, so their bits compare as they do, and integers compare sooner.
        rest = builder.bitcast(builder.fsub(builder.extract_element(across, lane), point), _I32)
        block_before = builder.bitcast(emit.at(sums, -LANES), _I32.as_pointer())

        found, remaining = (cgutils.alloca_once_value(builder, start) for start in (lane, n_blocks))
        n_turns = builder.sub(_I64(64), builder.ctlz(last_block, cgutils.false_bit))
        with builder.if_then(builder.icmp_signed(">", n_turns, _I64(0)), likely=True), emit.loop(n_turns):
            half = builder.lshr(builder.load(remaining), _I64(1))
            builder.store(builder.sub(builder.load(remaining), half), remaining)
            further = builder.add(builder.load(found), builder.mul(half, _I64(LANES)))
            is_past = builder.icmp_signed("<", emit.read(block_before, further), rest)
            choice = builder.select(is_past, further, builder.load(found))
            choice.set_metadata("unpredictable", builder.module.add_metadata([]))
            builder.store(choice, found)
        return builder.load(found)

    return types.uint64(sums, types.int64, types.float32), generate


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
        emit = Emitter(*call)
        emit.prefetch(emit.at(*emit.arguments))

    return types.void(array, types.int64), generate
