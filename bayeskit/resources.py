"""How work is spread over the machine's threads and kept within its memory."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from bayeskit.errors import BayeskitError
from bayeskit.lazy import numba, psutil

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_THREADS = 8
ALWAYS_FITS = 2**28  # bytes
# Where a container sees its memory limit, in versions 2 and 1 of Linux's control groups. psutil reports the host's.
MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))

# glibc hands freed memory back at once, until it has seen a larger block freed. Without this untouched block, work
# in blocks would fault in its temporaries anew each time, which triples the time of a draw.
np.empty(2**24, np.uint8)


def thread_count() -> int:
    """The number of threads to use: ``BAYESKIT_THREADS``, or else one for each core that the process may run on."""
    setting = os.environ.get("BAYESKIT_THREADS")
    if not setting:
        return min(int(numba.config.NUMBA_DEFAULT_NUM_THREADS), MOST_THREADS)  # type: ignore[attr-defined]
    if not setting.isdecimal() or int(setting) < 1:
        raise BayeskitError(f"BAYESKIT_THREADS must be a whole number, 1 or more, not {setting!r}.")
    return int(setting)


def in_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Do the tasks on threads. Results, and the first error, come in the order of the tasks."""
    if len(tasks) < 2 or (threads := min(thread_count(), len(tasks))) == 1:
        return [work(task) for task in tasks]
    first, *rest = (tasks[lane] for lane in slices(len(tasks), -(-len(tasks) // threads)))
    # A pool for each call leaves no thread behind for a fork or a nested call to wait on.
    with ThreadPoolExecutor(len(rest)) as pool:
        others = pool.map(lambda lane: [work(task) for task in lane], rest)
        return [*map(work, first), *chain.from_iterable(others)]


def slices(stop: int, step: int, start: int = 0) -> list[slice]:
    """Cut ``range(start, stop)`` into slices of at most ``step``."""
    return [slice(first, min(first + step, stop)) for first in range(start, stop, step)]


def require_memory(n_bytes: int, what: str, cure: str, error: type[BayeskitError] = BayeskitError) -> None:
    """Refuse work that needs more memory than the machine, or the container, has."""
    if n_bytes > ALWAYS_FITS and n_bytes > (installed := _total_memory()):
        raise error(f"{what} would need {_size(n_bytes)} of memory, and this machine has {_size(installed)}. {cure}")


def _total_memory() -> int:
    sizes = [psutil.virtual_memory().total]
    for path in MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # without a limit, the file is absent or says "max"
            sizes.append(int(path.read_text()))
    return min(sizes)


def _size(n_bytes: int) -> str:
    units = ["bytes", "kB", "MB", "GB", "TB", "PB", "EB"]
    power = min((len(str(n_bytes)) - 1) // 3, len(units) - 1)
    return f"{n_bytes / 1000**power:,.1f} {units[power]}"
