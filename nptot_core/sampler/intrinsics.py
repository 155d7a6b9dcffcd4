"""Machine operations that Numba's Python subset cannot spell: vectors, atomics and prefetch.

They are written in generic LLVM IR, which is lowered for whatever CPU is at hand. Arrays are C-contiguous
and offsets count elements from their start.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
SUMS_HEADER = 2 * LANES
SUMS_TOTAL = SUMS_HEADER - 1

_I32, _I64, _FLOAT = ir.IntType(32), ir.IntType(64), ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)
_ZEROS = ir.Constant(_VECTOR, [0.0] * LANES)

if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
binding.add_symbol("nptot_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)
yield_core = types.ExternalFunction("nptot_yield", types.int32())


def _address(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    """Where the array at `position` of the arguments, and the offset after it, point."""
    array = context.make_array(signature.args[position])(context, builder, arguments[position])
    offset = context.cast(builder, arguments[position + 1], signature.args[position + 1], types.int64)
    return builder.gep(array.data, [offset])


def _block(builder: Any, address: Any, index: Any, element: Any = _FLOAT) -> Any:
    return builder.gep(builder.bitcast(address, ir.VectorType(element, LANES).as_pointer()), [index])


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_I32, LANES), lanes))


def _splat(builder: Any, scalar: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_ZEROS, scalar, _I32(0)), _ZEROS, [0] * LANES)


def _running_sum(builder: Any, vector: Any) -> Any:
    """Sums within groups of four lanes come first, because shuffles across such groups cost more."""
    for shift in (1, 2):
        sources = [lane - shift if lane % 4 >= shift else LANES for lane in range(LANES)]
        vector = builder.fadd(vector, _shuffle(builder, vector, _ZEROS, sources))
    for half in (4, 8):
        sources = [lane - lane % half - 1 if lane & half else LANES for lane in range(LANES)]
        vector = builder.fadd(vector, _shuffle(builder, vector, _ZEROS, sources))
    return vector


class _LoopHints(ir.MDValue):  # type: ignore[misc]
    __hash__, __eq__ = object.__hash__, object.__eq__


@contextmanager
def _loop(builder: Any, count: Any) -> Iterator[Any]:
    """A loop of at least one turn, kept rolled: its few turns do not repay an unrolled loop's set-up."""
    before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    index = builder.phi(_I64)
    index.add_incoming(_I64(0), before)
    yield index
    following = builder.add(index, _I64(1))
    index.add_incoming(following, builder.block)
    branch = builder.cbranch(builder.icmp_signed("<", following, count), body, after)
    # LLVM knows a loop's hints by a node that names itself first.
    hints = _LoopHints(builder.module, [], str(len(builder.module.metadata)))
    hints.operands = (hints, builder.module.add_metadata(["llvm.loop.unroll.disable"]))
    branch.set_metadata("llvm.loop", hints)
    builder.position_at_end(after)


@intrinsic  # type: ignore[untyped-decorator]
def accumulate(
    _: Any,
    weights: Any,
    weights_at: Any,
    row: Any,
    row_at: Any,
    shift: Any,
    n_blocks: Any,
    sums: Any,
    sums_at: Any,
) -> Any:
    """Add up `weights * (row + shift)` lane by lane, for `locate`.

    `sums` takes SUMS_HEADER values, a zero and then the running sum across lanes, and after them
    one block for each of the row's: each lane's sum up to that block.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, row, sums = (_address(context, builder, signature, arguments, i) for i in (0, 2, 6))
        shift, blocks = _splat(builder, arguments[4]), builder.gep(sums, [_I64(SUMS_HEADER)])
        element = context.get_value_type(signature.args[2].dtype)
        total = cgutils.alloca_once_value(builder, _ZEROS)
        with _loop(builder, arguments[5]) as index:
            values = builder.load(_block(builder, row, index, element), align=4)
            values = values if element == _FLOAT else builder.sitofp(values, _VECTOR)
            factors = builder.load(_block(builder, weights, index), align=4)
            terms = builder.fmul(builder.fadd(values, shift), factors, flags=["contract"])
            running = builder.fadd(builder.load(total), terms, flags=["contract"])
            builder.store(running, total)
            builder.store(running, _block(builder, blocks, index), align=4)
        builder.store(_running_sum(builder, builder.load(total)), _block(builder, sums, _I64(1)), align=4)

    return types.void(weights, weights_at, row, row_at, types.float32, types.int64, sums, sums_at), generate


@intrinsic  # type: ignore[untyped-decorator]
def locate(_: Any, sums: Any, sums_at: Any, n_blocks: Any, point: Any) -> Any:
    """The term of `accumulate` that holds `point`, with the terms laid end to end, lane after lane.

    No branch depends on the data. Rounding can, very rarely, give a term of the padding; callers check.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, point = _address(context, builder, signature, arguments, 0), arguments[3]
        across = builder.load(_block(builder, sums, _I64(1)), align=4)
        passed = builder.bitcast(
            builder.fcmp_ordered("<=", across, _splat(builder, point)), ir.IntType(LANES)
        )
        lane = builder.ctpop(builder.and_(builder.zext(passed, _I64), _I64((1 << LANES - 1) - 1)))
        point = builder.fsub(point, builder.load(builder.gep(sums, [builder.add(lane, _I64(LANES - 1))])))

        earlier_block = builder.gep(sums, [_I64(SUMS_HEADER - LANES)])
        found = cgutils.alloca_once_value(builder, lane)
        remaining = cgutils.alloca_once_value(builder, arguments[2])
        halvings = builder.sub(_I64(64), builder.ctlz(builder.sub(arguments[2], _I64(1)), cgutils.false_bit))
        with _loop(builder, halvings):
            half = builder.lshr(builder.load(remaining), _I64(1))
            builder.store(builder.sub(builder.load(remaining), half), remaining)
            further = builder.add(builder.load(found), builder.mul(half, _I64(LANES)))
            is_past = builder.fcmp_ordered("<=", builder.load(builder.gep(earlier_block, [further])), point)
            choice = builder.select(is_past, further, builder.load(found))
            choice.set_metadata("unpredictable", builder.module.add_metadata([]))
            builder.store(choice, found)
        return builder.load(found)

    return types.uint64(sums, sums_at, types.int64, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start bringing one cache line in."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments, 0), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, at), generate


@intrinsic  # type: ignore[untyped-decorator]
def atomic_increment(_: Any, counters: Any, at: Any) -> Any:
    """Add one to an int64 and return its former value. Earlier writes become visible with it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw(
            "add", _address(context, builder, signature, arguments, 0), _I64(1), "acq_rel"
        )

    return types.int64(counters, at), generate


@intrinsic  # type: ignore[untyped-decorator]
def atomic_read(_: Any, counters: Any, at: Any) -> Any:
    """Read an int64 that other threads increment."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments, 0), "acquire", 8)

    return types.int64(counters, at), generate
