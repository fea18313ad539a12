"""What every statistic is made from, and what it can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from bayeskit.arrays import Array, Floats, Ints, read_only
from bayeskit.lazy import LazyModule

__all__ = ["ArrayRows", "Chunk", "Chunks", "Dispersion", "Mapped", "Rows", "Statistic", "kernels"]

if TYPE_CHECKING:
    from bayeskit.statistics import kernels
else:
    kernels = LazyModule("bayeskit.statistics.kernels")


class Chunk(NamedTuple):
    """Some valid rows, at least one, as contiguous arrays."""

    y: Array  # float64 values or label positions; a vector response has its components on the first axis
    weights: Array | None  # positive; None counts each row once
    groups: Array | None  # the position of each row's group; None without groups
    extras: Mapping[str, Array]

    def add_to(self, sums: Array, values: Array) -> None:
        """Add a value for each row, weighted, to the sums of the groups."""
        if self.weights is not None:
            values = values * self.weights.astype(sums.dtype, copy=False)
        if self.groups is None:
            np.add(sums, values.sum(), out=sums)
        else:
            np.add.at(sums, self.groups, values)


class Rows(Protocol):
    """Chunks that can be read more than once."""

    @property
    def shape(self) -> tuple[int, ...]:
        """``(number of groups,)``, or ``()`` without groups."""

    @property
    def width(self) -> int:
        """The number of components or categories of the response."""

    @property
    def is_vector(self) -> bool:
        """Whether the response is a list of columns."""

    @property
    def extras(self) -> Collection[str]:
        """The extra columns that the chunks have."""

    def __iter__(self) -> Iterator[Chunk]: ...


class ArrayRows:
    """An array of values, or of components x rows, as rows without groups or weights."""

    shape: tuple[int, ...] = ()
    extras: Collection[str] = ()

    def __init__(self, y: Array) -> None:
        self.y, self.is_vector = read_only(np.ascontiguousarray(y, float)), y.ndim == 2
        self.width = len(y) if self.is_vector else 1

    def __iter__(self) -> Iterator[Chunk]:
        yield Chunk(self.y, None, None, {})


@dataclass(frozen=True)
class Chunks:
    """Some chunks that are at hand, as rows."""

    shape: tuple[int, ...]
    width: int
    is_vector: bool
    extras: Collection[str]
    chunks: list[Chunk]

    def __iter__(self) -> Iterator[Chunk]:
        return iter(self.chunks)


class Mapped:
    """The same rows, with each chunk changed."""

    def __init__(self, rows: Rows, change: Callable[[Chunk], Chunk]) -> None:
        self.rows, self.change = rows, change
        self.shape, self.width, self.is_vector, self.extras = rows.shape, rows.width, rows.is_vector, rows.extras

    def __iter__(self) -> Iterator[Chunk]:
        for chunk in map(self.change, self.rows):
            yield chunk._replace(y=read_only(chunk.y))


class Dispersion(NamedTuple):
    """The rows' variance over the model's, and the chance of so much under the model.

    It is also how many times larger the variance of an estimated rate is than its posterior says.
    """

    ratio: float
    p_value: float
    outlier: float  # the highest ratio of any group that refutes the model by itself, or else 0


@dataclass(frozen=True, eq=False)
class Statistic(ABC):
    """A summary of the rows of each group. Every field has the groups on its first axis, and zeros mean no rows."""

    n: Floats  # the rows, or the sum of their weights

    @classmethod
    @abstractmethod
    def of(cls, rows: Rows) -> Self:
        """Summarise the rows."""

    @abstractmethod
    def merge(self, other: Self) -> Self:
        """The statistic of the rows of both, group by group."""

    def pooled(self) -> Self:
        """The statistic of all the groups' rows together. There must be some groups."""
        rest = self
        while (half := len(rest.n) // 2) > 0:
            rest = rest[:half].merge(rest[half : 2 * half]).map(lambda *x: np.concatenate(x), rest[2 * half :])
        return rest[0]

    def dispersion(self) -> Dispersion | None:
        """For counts, how much more the rows vary than their likelihood allows, if they can show that."""
        return None

    def is_finite(self) -> bool:
        """False if a sum overflowed, or if an unchecked row was missing or invalid."""
        return True

    def __getitem__(self, groups: Any) -> Self:
        if type(groups) is np.ndarray and groups.ndim:  # take is several times quicker than square brackets
            positions = np.flatnonzero(groups) if groups.dtype == bool else groups
            return self.map(lambda field: field.take(positions, axis=0))
        return type(self)(*(field[groups] for field in vars(self).values()))

    def as_groups(self) -> Self:
        """The statistic with an axis of groups, of length 1 if it had none."""
        return self if np.ndim(self.n) else self[None]

    def spread(self, positions: Ints, n_groups: int) -> Self:
        """Place these groups among ``n_groups``, the rest of them empty."""

        def placed(field: Array) -> Array:
            result = np.zeros((n_groups, *field.shape[1:]), field.dtype)
            result[positions] = field
            return result

        return self.map(placed)

    def map(self, change: Callable[..., Floats], *others: Self) -> Self:
        """Apply a function to each array, beside the same array of each of the others."""
        fields = zip(*(vars(statistic).values() for statistic in (self, *others)), strict=True)
        return type(self)(
            *(own.map(change, *rest) if isinstance(own, Statistic) else change(own, *rest) for own, *rest in fields)
        )

    def n_values(self) -> int:
        """How many numbers the statistic holds."""
        return sum(field.n_values() if isinstance(field, Statistic) else field.size for field in vars(self).values())
