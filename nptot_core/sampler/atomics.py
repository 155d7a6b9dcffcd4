"""Counters that threads share, for kernels."""

import ctypes
import sys
from typing import Any

from llvmlite import binding
from numba import types
from numba.extending import intrinsic

if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
# Called by name, because a kernel that holds an address cannot be cached.
binding.add_symbol("nptot_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)
yield_core = types.ExternalFunction("nptot_yield", types.int32())


@intrinsic  # type: ignore[untyped-decorator]
def atomic_add(_: Any, counter: Any, amount: Any) -> Any:
    """Add to an int64 array's first value, and return the former value. It publishes earlier writes."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", address, arguments[1], "acq_rel")

    return types.int64(counter, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def atomic_read(_: Any, counter: Any) -> Any:
    """Read a value that other threads add to."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load_atomic(
            context.make_array(counter)(context, builder, arguments[0]).data, "acquire", 8
        )

    return types.int64(counter), generate
