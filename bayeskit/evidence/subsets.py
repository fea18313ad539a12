"""Every subset of some predictors, level by level.

A node of the tree is the triangular root of the columns still undecided and the response, given those taken. Taking a
column drops the root's first row. Leaving it out rotates that row into the others, which keeps the accuracy of a QR
factorisation. All the nodes of a level go at once, on the last axis, and then averages flow back up the tree.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayeskit.arrays import Array, Floats, quietly
from bayeskit.evidence.zellner import Shrinkage
from bayeskit.resources import in_threads
from bayeskit.statistics.linalg import upper_root

ROOM = 2**17  # numbers in a level of a subtree, so that it stays in cache
FEW_NODES = 32  # up to which LAPACK, one matrix at a time, beats rotating them all at once


class Nodes(NamedTuple):
    """Partial models."""

    roots: Floats  # columns x columns x nodes
    ranks: Array
    sizes: Array  # the free predictors taken


class Step(NamedTuple):
    """How a column's slope follows from the later ones, in each node that takes it."""

    row: Floats  # of the root, beyond its pivot
    inverse: Floats  # of the pivot; 0 where the earlier columns imply this one


class Averages(NamedTuple):
    """Posterior averages over the models under each node. The slopes end with minus their shrinkage factor."""

    mass: Floats
    slopes: Floats
    scale: Floats | None = None  # of the slopes' joint law, as a Student-t
    noise: Floats | None = None  # the variance, as it is and times the shrinkage factor


class Tree(NamedTuple):
    """The problem, for columns of unit length with the response last."""

    root: Floats
    floors: Floats  # the length up to which what is left of each column is rounding
    n_fixed: int  # leading columns that every model has
    widths: Sequence[int]  # the columns of each free predictor
    score: Callable[[Array, Floats], Shrinkage]
    log_prior: Floats  # by size
    freedom: float

    @quietly
    def explore(self, with_spread: bool) -> tuple[Floats, Floats, Averages]:
        """Each model's log posterior; each predictor's probability; and the overall averages.

        In ``scores[i, j]``, the bits of i say which of the first predictors are in, and those of j which of the rest.
        """
        nodes, fixed = self._start()
        split = next(i for i in range(len(self.widths) + 1) if _largest_level(self.widths[i:]) <= ROOM)
        nodes, levels = self._grow(nodes, self.widths[:split])
        scores = np.empty((len(nodes.ranks), 2 ** (len(self.widths) - split)))

        @quietly
        def subtree(i: int) -> tuple[float, Floats, Averages]:
            leaves, steps = self._grow(Nodes(*(field[..., i : i + 1] for field in nodes)), self.widths[split:])
            unexplained = leaves.roots[0, 0] ** 2
            found = self.score(leaves.ranks, unexplained)
            top = np.add(found.log_bayes_factor, self.log_prior.take(leaves.sizes), out=scores[i]).max()
            return top, *self._fold(self._leaves(np.exp(scores[i] - top), found, unexplained, with_spread), steps)

        tops, masses, parts = zip(*in_threads(subtree, range(len(scores))), strict=True)
        shares = np.exp(np.array(tops) - max(tops))
        joined = Averages(
            *(None if fields[0] is None else np.concatenate(fields, -1) for fields in zip(*parts, strict=True))
        )
        first_masses, averages = self._fold(joined._replace(mass=joined.mass * shares), levels)
        scores -= max(tops) + np.log(averages.mass)
        return scores, np.append(first_masses, shares @ np.array(masses)) / averages.mass, _restore(averages, fixed)

    def smallest_model(self) -> float:
        """The log Bayes factor of the model with no free predictor."""
        nodes, _ = self._start()
        return float(self.score(nodes.ranks, (nodes.roots[:, -1] ** 2).sum(axis=0)).log_bayes_factor[0])

    @quietly
    def _start(self) -> tuple[Nodes, list[Step]]:
        return self._take(Nodes(self.root[..., None], np.zeros(1, np.int16), np.zeros(1, np.int8)), self.n_fixed)

    def _grow(self, nodes: Nodes, widths: Sequence[int]) -> tuple[Nodes, list[list[Step]]]:
        """Decide each of these predictors in turn. Nodes that take it follow those that leave it out."""
        levels = []
        for width in widths:
            taken, steps = self._take(nodes, width)
            roots = np.empty((*taken.roots.shape[:2], 2 * len(nodes.ranks)))
            roots[..., len(nodes.ranks) :] = taken.roots
            _leave_out(nodes.roots, roots[..., : len(nodes.ranks)])
            nodes = Nodes(
                roots, np.concatenate([nodes.ranks, taken.ranks]), np.concatenate([nodes.sizes, nodes.sizes + 1])
            )
            levels.append(steps)
        return nodes, levels

    def _take(self, nodes: Nodes, width: int) -> tuple[Nodes, list[Step]]:
        roots, ranks, steps = nodes.roots, nodes.ranks + width, []
        for _ in range(width):
            inverse, rest = 1 / roots[0, 0], roots[1:, 1:]
            if (implied := abs(roots[0, 0]) <= self.floors[-len(roots)]).any():  # so taking it is leaving it out
                inverse[implied], ranks = 0, ranks - implied
                rest = np.where(implied, _leave_out(roots, np.empty(rest.shape)), rest)
            steps.append(Step(roots[0, 1:], inverse))
            roots = rest
        return Nodes(roots, ranks, nodes.sizes), steps

    def _leaves(self, mass: Floats, found: Shrinkage, unexplained: Floats, with_spread: bool) -> Averages:
        slopes = np.broadcast_to(found.mean - 1, (1, len(mass)))
        if not with_spread:
            return Averages(mass, slopes)
        noise = found.mean + (1 - found.mean) * unexplained
        shrunk = found.mean - found.square + (1 - 2 * found.mean + found.square) * unexplained
        scale = np.broadcast_to((found.square - found.mean**2) * self._scale_per_variance, (1, 1, len(mass)))
        return Averages(mass, slopes, scale, np.stack([noise, shrunk]) / self.freedom)

    def _fold(self, averages: Averages, levels: list[list[Step]]) -> tuple[Floats, Averages]:
        """Average each pair of siblings, level by level. Also gives the mass of the models that take each predictor."""
        masses = []
        for steps in reversed(levels):
            half, width = len(averages.mass) // 2, len(steps)
            left, taken = (
                Averages(*(None if field is None else field[..., side] for field in averages))
                for side in (slice(half), slice(half, None))
            )
            taken, mass = _restore(taken, steps), left.mass + taken.mass
            divisor = mass + np.finfo(float).tiny
            share, other_share = taken.mass / divisor, left.mass / divisor
            averages = Averages(mass, share * taken.slopes)
            averages.slopes[width:] += other_share * left.slopes
            if taken.scale is not None:
                gap = taken.slopes - np.pad(left.slopes, [(width, 0), (0, 0)])
                scale = share * (taken.scale + other_share * self._scale_per_variance * gap * gap[:, None])
                scale[width:, width:] += other_share * left.scale
                averages = averages._replace(scale=scale, noise=share * taken.noise + other_share * left.noise)
            masses.append(taken.mass.sum())
        return np.array(masses[::-1]), averages

    @property
    def _scale_per_variance(self) -> float:
        return max(self.freedom - 2, 0) / self.freedom


def _largest_level(widths: Sequence[int]) -> int:
    left, largest = sum(widths) + 1, 0
    for depth, width in enumerate(widths):
        largest, left = max(largest, left**2 << depth), left - width
    return largest


def _leave_out(roots: Floats, out: Floats) -> Floats:
    """Write the roots without as many of their first columns as ``out`` lacks."""
    size = len(out)
    if roots.shape[-1] <= FEW_NODES or len(roots) - size > 4:
        out[:] = upper_root(roots[:, -size:].transpose(2, 0, 1)).transpose(1, 2, 0)
        return out
    out[:] = roots[-size:, -size:]
    for row in roots[:-size, -size:]:
        for j in range(size - 1):
            own = out[j, j:]
            length = np.sqrt(own[0] ** 2 + row[0] ** 2)
            if length.all():
                cosine, sine = own[0] / length, row[0] / length
            else:
                cosine, sine = np.where(length, own[0] / length, 1), np.where(length, row[0] / length, 0)
            moved, row = sine * row, cosine * row[1:] - sine * own[1:]
            own *= cosine
            own += moved
        out[-1, -1] = np.sqrt(out[-1, -1] ** 2 + row[0] ** 2)
    return out


def _restore(averages: Averages, steps: list[Step]) -> Averages:
    """Back-substitution: put the slopes of the columns that were taken in front of the later ones."""
    slopes, scale = averages.slopes, averages.scale
    for row, inverse in reversed(steps):
        slopes = np.concatenate([[-inverse * np.einsum("in,in->n", row, slopes)], slopes])
        if scale is not None and averages.noise is not None:
            cross = -inverse * np.einsum("in,ijn->jn", row, scale)
            scale = np.pad(scale, [(1, 0), (1, 0), (0, 0)])
            scale[0, 1:] = scale[1:, 0] = cross
            scale[0, 0] = inverse * (inverse * averages.noise[1] - np.einsum("in,in->n", row, cross))
    return averages._replace(slopes=slopes, scale=scale)
