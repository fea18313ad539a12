"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    """Numba's cache on disk, whose failures cost only the time to compile. Numba's own lets them end the call."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):  # an empty index lets the next save replace the damage
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def compiled(function: Function) -> Function:
    """Compile with sums free to be reordered, so that they vectorise. NaN and infinity keep their meaning."""
    kernel: Any = numba.njit(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")(function)
    # This is what cache=True does, with Numba's own class.
    with suppress(RuntimeError, OSError):  # a read-only install with no writable home has nowhere to cache
        kernel._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    return cast("Function", kernel)
