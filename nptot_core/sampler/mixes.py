"""The few proportions in which a document may mix two topics, as the lanes of one vector."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nptot_core.sampler.vector_draw import Emitter

MIXES = np.array([0.001, 0.08, 0.23, 0.41, 0.59, 0.77, 0.92, 0.999])  # the second topic's part

_LANES = len(MIXES)
_VECTOR = ir.VectorType(ir.DoubleType(), _LANES)


def _splat(emit: Emitter, value: Any) -> Any:
    first = emit.builder.insert_element(_VECTOR(0.0), value, ir.IntType(32)(0))
    return emit.pick(first, first, [0] * _LANES)


@intrinsic  # type: ignore[untyped-decorator]
def weigh_mixes(_: Any, before: Any, scale: Any, odds: Any, count: Any, after: Any) -> Any:
    """`after = scale * before`, times the mixture of each of the first `count` (>= 1) pairs of `odds`.

    Returns the sum of `after`. All arrays are float64.
    """

    def generate(*call: Any) -> Any:
        emit = Emitter(*call)
        builder, (before, scale, odds, count, after) = emit.builder, emit.arguments
        before, after = (builder.bitcast(array, _VECTOR.as_pointer()) for array in (before, after))
        product = cgutils.alloca_once_value(builder, _splat(emit, scale))
        with emit.loop(count) as i:
            first, second = (_splat(emit, emit.read(emit.at(odds, i, 2), side)) for side in (0, 1))
            mixed = builder.fadd(
                builder.fmul(first, _VECTOR(list(1 - MIXES))), builder.fmul(second, _VECTOR(list(MIXES)))
            )
            builder.store(builder.fmul(builder.load(product), mixed), product)
        lanes = builder.fmul(builder.load(product), builder.load(before, align=8))
        builder.store(lanes, after, align=8)
        for half in (4, 2, 1):
            low, high = (emit.pick(lanes, lanes, list(range(start, start + half))) for start in (0, half))
            lanes = builder.fadd(low, high)
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return types.float64(before, types.float64, odds, types.int64, after), generate
