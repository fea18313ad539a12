"""Merges along the axis of groups, in a few array steps. Nothing is subtracted, so an outlier spoils no other entry."""

from typing import TypeVar

import numpy as np

from bayeskit.arrays import Array, Ints, Mask
from bayeskit.statistics.base import Statistic

Stat = TypeVar("Stat", bound=Statistic)


def joined(*parts: Stat) -> Stat:
    """The groups of each, one after another."""
    return parts[0].map(lambda *fields: np.concatenate(fields), *parts[1:])


def merged_by(statistic: Stat, blocks: Ints) -> Stat:
    """For each block, numbered from 0 with no gaps, the merge of its entries."""
    order = np.argsort(blocks, kind="stable")
    entries, last = statistic[order], np.cumsum(np.bincount(blocks)) - 1
    return before(entries, blocks[order])[last].merge(entries[last])


def where(condition: Mask, chosen: Stat, other: Stat) -> Stat:
    """The entries of one statistic where the condition holds, and elsewhere those of another."""
    return chosen.map(lambda own, others: np.where(condition, own.T, others.T).T, other)


def before(statistic: Stat, runs: Ints) -> Stat:
    """For each entry, the merge of the earlier ones in its run. Entries of a run lie together."""
    if len(runs) < 2:
        return emptied(statistic, runs != runs)
    pairs = len(runs) // 2
    firsts, seconds, same = statistic[: 2 * pairs : 2], statistic[1::2], runs[: 2 * pairs : 2] == runs[1::2]
    # A pair counts for the run of its second entry.
    sums = emptied(firsts, same).merge(seconds)
    through = before(sums, runs[1::2]).merge(sums) if pairs > 1 else sums
    rest = len(runs[2::2])
    even = joined(emptied(statistic[:1], np.zeros(1, bool)), emptied(through[:rest], runs[1::2][:rest] == runs[2::2]))
    return even.map(_interleaved, emptied(even[:pairs].merge(firsts), same))


def others(statistic: Stat, runs: Ints) -> Stat:
    """For each entry, the merge of the other ones in its run."""
    return before(statistic, runs).merge(before(statistic[::-1], runs[::-1])[::-1])


def emptied(statistic: Stat, kept: Mask) -> Stat:
    """The statistic with no rows in the entries that are not kept."""
    return statistic if kept.all() else statistic.map(lambda field: (field.T * kept).T)


def _interleaved(even: Array, odd: Array) -> Array:
    result = np.empty((len(even) + len(odd), *even.shape[1:]), even.dtype)
    result[::2], result[1::2] = even, odd
    return result
