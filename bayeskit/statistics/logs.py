"""The moments of the logs of one column."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from bayeskit.arrays import Array, Floats, Mask, anywhere, quietly, ratio, read_only
from bayeskit.statistics.base import Chunk, Mapped, Rows
from bayeskit.statistics.centred import ROUNDING, split_sum
from bayeskit.statistics.moments import Moments
from bayeskit.statistics.sums import sums_of

TIGHT = 1e-5  # a spread, as a share of the mean log, at which the rounding of the logs starts to show


@dataclass(frozen=True, eq=False)
class LogMoments(Moments):
    """The statistic of the log-normal. Its digest is of the values themselves, which are the data."""

    @classmethod
    @quietly
    def of(cls, rows: Rows) -> Self:
        _, digest = sums_of(rows, 0, lambda chunk: [chunk.y])
        logs = super().of(Mapped(rows, lambda chunk: chunk._replace(y=np.log(chunk.y))))
        is_tight = logs.scatter < logs.n * (TIGHT * logs.mean) ** 2
        if anywhere(is_tight):
            anchored = cls._about_anchors(Mapped(rows, partial(_only, is_tight)), logs.mean)
            logs = anchored.map(lambda again, first: np.asarray(np.where(is_tight, again, first))[()], logs)
        return replace(logs, digest=digest)

    @classmethod
    def _about_anchors(cls, rows: Rows, means: Floats) -> Self:
        """Take the logs relative to a short number near each group, which is the same for every batch of its rows."""
        fraction, exponent = np.frexp(np.exp(means))
        anchors = np.ldexp(np.float64(np.float32(fraction)), exponent)

        def relative_logs(chunk: Chunk) -> Chunk:
            anchor: Array = anchors if chunk.groups is None else anchors.take(chunk.groups)
            gap = (chunk.y - anchor) / anchor
            return chunk._replace(y=np.where(abs(gap) < 0.5, np.log1p(gap), np.log(chunk.y) - np.log(anchor)))

        found, origins = super().of(Mapped(rows, relative_logs)), np.log(anchors)
        mean, rest = split_sum(origins, found.mean)
        rest += found.mean_rest + np.float64(np.log(np.longdouble(anchors)) - origins)
        return replace(found, mean=mean, mean_rest=rest)

    def has_spread(self) -> Mask:
        return np.asarray(np.sqrt(ratio(self.scatter, self.n)) > ROUNDING * np.maximum(np.abs(self.mean), 1))


def _only(groups: Mask, chunk: Chunk) -> Chunk:
    """The rows of these groups."""
    if chunk.groups is None:
        return chunk
    kept = np.flatnonzero(groups.take(chunk.groups))
    weights = None if chunk.weights is None else read_only(chunk.weights[kept])
    return Chunk(chunk.y[kept], weights, read_only(chunk.groups[kept]), {})
