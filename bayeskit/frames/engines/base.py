"""What the reducer needs of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias, TypeVar

from bayeskit.frames.table import Table
from bayeskit.lazy import tqdm

Part = TypeVar("Part")
Work: TypeAlias = Callable[[Table], Part]
Merge: TypeAlias = Callable[[Part, Part], Part]
FAN_IN = 4
QUIET_SECONDS = 2


class Source(ABC):
    """Rows that come in batches."""

    names: list[Hashable]
    can_be_reread = True

    @abstractmethod
    def reduce(self, columns: list[Hashable], work: Work[Part], merge: Merge[Part]) -> Part | None:
        """Do the work on each batch of these columns, and merge the results in order. None if there is no batch."""

    @abstractmethod
    def collect(self, columns: list[Hashable], n_rows: int) -> Any:
        """All the rows, as a frame in memory, or None if there are so many or more."""


def progress(total: int | None, unit: str) -> Any:
    """A bar that shows once work has gone on for a while, and only in a terminal or a notebook."""
    return tqdm.tqdm(
        total=total, unit=f" {unit}", unit_scale=unit == "rows", delay=QUIET_SECONDS, disable=None, leave=False
    )
