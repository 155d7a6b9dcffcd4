"""How every kernel is compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _folder_digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    compiled = (source for source in sources if b"nptot_core.jit" in source or b"@intrinsic" in source)
    return hashlib.sha256(b"".join(compiled)).hexdigest()


class _FolderCache(FunctionCache):  # type: ignore[misc]
    """Numba watches only a kernel's own file, and so serves stale code when a callee's file changes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        folder = Path(str(sys.modules[function.__module__].__file__)).parent
        digest = _folder_digest(folder)
        self._cache_file = IndexDataCacheFile(self._cache_path, self._impl.filename_base, digest)
        # Numba compares this before it unpickles an index, whose types a later source may no longer have.
        self._cache_file._version += digest


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # With no writable cache folder Numba raises; compiling in each process is then the only way.
    with suppress(RuntimeError):
        dispatcher._cache = _FolderCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL. A kernel may call kernels of its own folder only."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets the compiler vectorise them."""
    return _compile(function, fastmath={"reassoc", "contract"})


def inner_kernel(function: Function) -> Function:
    """A kernel that only other kernels call: it allocates nothing and is inlined into them."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(nogil=True, error_model="numpy", **options)(function))


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, which spares its inner loops all reference counting."""
    return _compile(function, _nrt=False)
