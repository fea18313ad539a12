"""The sorted keys of some groups, and the coding of rows by them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayeskit.arrays import Array, Ints
from bayeskit.errors import UnknownKeyError
from bayeskit.frames.codes import Codes, encode
from bayeskit.frames.levels import as_levels, find, is_ordered, sort_order, union
from bayeskit.frames.table import Column
from bayeskit.messages import suggestion


@dataclass(frozen=True, eq=False)
class Groups:
    """Distinct keys in sorted order, with missing values last.

    Missing values are kept out of the levels, because pandas matches None, NaN, NA and NaT differently by dtype.
    """

    names: tuple[Hashable, ...]
    levels: tuple[pd.Index, ...]  # for each key column, its sorted values
    codes: Ints  # key columns x groups: positions in the levels, where one past the end means missing

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    def __getitem__(self, kept: Array | slice) -> "Groups":
        return Groups(self.names, self.levels, self.codes[:, kept])

    @cached_property
    def labels(self) -> list[pd.Index]:
        """For each key column, the values that `codes` point to."""
        return [
            _with_missing(levels) if (codes == len(levels)).any() else levels
            for levels, codes in zip(self.levels, self.codes, strict=True)
        ]

    @cached_property
    def index(self) -> pd.Index:
        """The keys as a pandas Index, or a MultiIndex for several columns."""
        if len(self.names) == 1:
            return self.labels[0].take(self.codes[0]).rename(self.names[0])
        return multi_index(self.labels, self.codes, self.names)

    def locate(self, other: "Groups") -> Ints:
        """The position of each of the other's groups among these, or -1."""
        codes = other._recode(self.levels)
        if len(self.names) == 1:
            return self._by_code[codes[0, :]]
        return self._by_codes.get_indexer(pd.MultiIndex.from_arrays(list(codes)))

    def position(self, key: Any) -> int:
        """The position of the group with this key."""
        parts = key if isinstance(key, tuple) and len(self.names) > 1 else (key,)
        if len(parts) != len(self.names) or not pd.api.types.is_hashable(parts):
            raise UnknownKeyError(f"A key has one value for each of {list(self.names)}, but got {key!r:.80}.")
        levels = tuple(as_levels([] if is_missing(part) else [part]) for part in parts)
        (position,) = self.locate(Groups(self.names, levels, np.zeros((len(parts), 1), np.intp)))
        if position < 0:
            raise UnknownKeyError(f"There is no group {key!r}.{suggestion(key, self.index[:1000].tolist())}")
        return int(position)

    def union(self, other: "Groups") -> tuple["Groups", Ints, Ints]:
        """All the groups of both, and where those of each lie among them."""
        pairs = zip(self.levels, other.levels, strict=True)
        brings_order = any(is_ordered(others) and others.dtype != own.dtype for own, others in pairs)
        if not brings_order and ((found := self.locate(other)) >= 0).all():
            return self, np.arange(len(self)), found
        levels = tuple(map(union, self.levels, other.levels, self.names))
        codes = np.concatenate([self._recode(levels), other._recode(levels)], axis=1)
        order = np.lexsort(codes[::-1])
        is_new = np.append(True, np.diff(codes[:, order]).any(axis=0))
        positions = np.empty_like(order)
        positions[order] = np.cumsum(is_new) - 1
        return Groups(self.names, levels, codes[:, order[is_new]]), positions[: len(self)], positions[len(self) :]

    def _recode(self, levels: Sequence[pd.Index]) -> Ints:
        pairs = zip(levels, self.levels, self.codes, strict=True)
        return np.stack([np.append(find(new, own), len(new)).take(codes) for new, own, codes in pairs])

    @cached_property
    def _by_code(self) -> Ints:
        positions = np.full(len(self.levels[0]) + 2, -1)  # the spare last entry is what code -1 finds
        positions[self.codes[0]] = np.arange(len(self))
        return positions

    @cached_property
    def _by_codes(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays(list(self.codes))


class Keys(NamedTuple):
    """The key columns of some rows, coded together."""

    names: tuple[Hashable, ...]
    codes: Codes
    levels: tuple[pd.Index, ...]
    members: Ints  # key columns x slots: each column's own slot, as `encode` numbers them

    @classmethod
    def read(cls, columns: Sequence[Column], n_rows: int, spare_slots: int) -> "Keys":
        """Code the columns. Beyond ``spare_slots``, the unused slots are removed, at the price of a pass."""
        coded = [encode(column) for column in columns]
        codes, members = None, np.zeros((0, 1), np.intp)
        for own, _ in coded:
            codes = own if codes is None else codes.paired_with(own)
            if codes.n_slots > spare_slots and not codes.is_full:
                codes, slots = codes.compact(n_rows, spare=0.2)
            else:
                slots = np.arange(codes.n_slots)
            members = (
                np.vstack([members[:, slots // own.n_slots], slots % own.n_slots]) if len(members) else slots[None]
            )
        assert codes is not None
        return cls(tuple(column.name for column in columns), codes, tuple(levels for _, levels in coded), members)

    def groups(self, slots: Ints) -> tuple[Groups, Ints]:
        """The groups in these slots, and the slot of each group."""
        all_levels, all_codes = [], []
        for name, levels, members in zip(self.names, self.levels, self.members[:, slots], strict=True):
            used = np.flatnonzero(np.bincount(members)[: len(levels)])
            if isinstance(levels, pd.RangeIndex) and levels.step == 1:  # sorted already
                order, kept = used, pd.Index(used + levels.start, copy=False)
            else:
                kept = levels if len(used) == len(levels) else levels.take(used)
                order, kept = used[rank := sort_order(kept, name)], kept.take(rank)
                kept = pd.Index(kept.to_numpy()) if isinstance(kept, pd.RangeIndex) else kept
            ranks = np.full(len(levels) + 1, len(used))
            ranks[order] = np.arange(len(used))
            all_levels.append(kept)
            all_codes.append(ranks.take(members))
        codes = np.array(all_codes)
        order = np.lexsort(codes[::-1]) if len(codes) > 1 else codes[0].argsort()
        return Groups(self.names, tuple(all_levels), codes.take(order, axis=1)), slots[order]


def multi_index(levels: Any, codes: Any, names: Sequence[Hashable]) -> pd.MultiIndex:
    """A MultiIndex whose levels may end in a missing value, as those of ``groupby(dropna=False)`` do."""
    return pd.MultiIndex(levels, list(codes), names=list(names), verify_integrity=False)


def is_missing(value: Any) -> bool:
    """Whether a key is None, NaN, NA or NaT."""
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _with_missing(levels: pd.Index) -> pd.Index:
    if levels.dtype.kind in "biu":  # as floats, large ids would collide
        levels = pd.Index(pd.array(levels.to_numpy()))
    if levels.dtype == object:  # pandas 2 would infer floats
        return pd.Index([*levels, np.nan], dtype=object, tupleize_cols=False)
    return levels.insert(len(levels), np.nan)
