"""The loops over rows, compiled by numba on first use.

``weights`` and ``groups`` may be None, which numba resolves when it compiles. Every position is checked before it is
used as an index.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from bayeskit.arrays import Array
from bayeskit.statistics.compiling import compiled

LOW_HALF = np.uint64(2**32 - 1)
GOLDEN = np.uint64(0x9E3779B1)
AT_ONCE = 64  # rows


@register_jitable
def _scramble(value: Any) -> Any:
    """Hash a float to an odd number. Saved digests depend on it, so it must never change."""
    bits = np.float64(value + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0
    mixed = ((bits ^ (bits >> np.uint64(32))) & LOW_HALF) * GOLDEN + bits
    return ((mixed ^ (mixed >> np.uint64(29))) & LOW_HALF) * (mixed >> np.uint64(32)) | np.uint64(1)


@compiled
def hash_rows(y: Array, hashes: Array) -> None:
    """Multiply the hash of each component (first axis) into its row's hash."""
    for j in range(y.shape[0]):
        for i in range(y.shape[1]):
            hashes[i] *= _scramble(y[j, i])


@compiled
def shifted_sums(y: Array, weights: Array | None, origin: float) -> tuple[float, float, float, Any]:
    """The weight, the sums of ``y - origin`` and of its square, and the digest."""
    n, first, second, digest = 0.0, 0.0, 0.0, np.uint64(0)
    for i in range(len(y)):
        weight = 1.0 if weights is None else weights[i]
        shifted = y[i] - origin
        if weights is not None:
            n += weight
        first += weight * shifted
        second += weight * shifted * shifted
        digest += _scramble(y[i]) * np.uint64(weight)
    return float(len(y)) if weights is None else n, first, second, digest


@compiled
def grouped_shifted_sums(y: Array, weights: Array | None, groups: Array, table: Array, bits: Array, seek: bool) -> None:
    """Add to each group's row of ``table``: origin, weight, the two shifted sums and, seen as ``bits``, the digest.

    With ``seek``, a group's first value becomes its origin.
    """
    for i in range(len(y)):
        group = np.uint64(groups[i])
        if group >= np.uint64(len(table)):
            raise IndexError
        weight = 1.0 if weights is None else weights[i]
        value, n = y[i], table[group, 1]
        if n == 0 and seek:
            table[group, 0] = value
        shifted = value - table[group, 0]
        table[group, 1] = n + weight
        table[group, 2] += weight * shifted
        table[group, 3] += weight * shifted * shifted
        bits[group, 4] += _scramble(value) * np.uint64(weight)


@compiled
def sums(hashed: Array, values: Array, weights: Array | None, floor: float) -> tuple[float, float, Any]:
    """The weight, the sum of the values, which is NaN if one lies below ``floor``, and the digest."""
    n, total, digest = 0.0, 0.0, np.uint64(0)
    for i in range(len(values)):
        weight = 1.0 if weights is None else weights[i]
        if weights is not None:
            n += weight
        total += weight * (values[i] if values[i] >= floor else np.nan)
        digest += _scramble(hashed[i]) * np.uint64(weight)
    return float(len(values)) if weights is None else n, total, digest


@compiled
def grouped_sums(terms: tuple[Array, ...], weights: Array | None, groups: Array, floor: float, table: Array) -> None:
    """Add the same to each group's row of ``table``: the weight, the first term's digest, and the other terms."""
    # Picking an array from the tuple counts a reference to it, which is too slow to do for every row.
    bits, hashed, first = table.view(np.uint64), terms[0], terms[min(1, len(terms) - 1)]
    for i in range(len(groups)):
        group = np.uint64(groups[i])
        if group >= np.uint64(len(table)):
            raise IndexError
        weight = 1.0 if weights is None else weights[i]
        table[group, 0] += weight
        bits[group, 1] += _scramble(hashed[i]) * np.uint64(weight)
        if len(terms) > 1:
            table[group, 2] += weight * (first[i] if first[i] >= floor else np.nan)
    for j in range(2, len(terms)):
        term = terms[j]
        for i in range(len(groups)):
            table[groups[i], j + 1] += term[i] if weights is None else weights[i] * term[i]


@compiled
def count_sums(y: Array, weights: Array | None, groups: Array | None, scores: Array, table: Array) -> bool:
    """As `grouped_sums`, for counts, their scores and their squares. False if one is beyond the scores."""
    bits, last = table.view(np.uint64), np.uint64(len(scores) - 1)
    n, digest, total, score, square, seen = 0.0, np.uint64(0), 0.0, 0.0, 0.0, np.uint64(0)
    for i in range(len(y)):
        count, weight = np.uint64(np.int64(y[i])), 1.0 if weights is None else weights[i]
        seen |= count
        place = count & last  # there are a power of 2 scores
        value = np.float64(np.int32(place))
        if groups is None:
            n, total, score = n + weight, total + weight * value, score + weight * scores[place]
            square += weight * value * value
            digest += _scramble(value) * np.uint64(weight)
        else:
            group = np.uint64(groups[i])
            if group >= np.uint64(len(table)):
                raise IndexError
            table[group, 0] += weight
            bits[group, 1] += _scramble(value) * np.uint64(weight)
            table[group, 2] += weight * value
            table[group, 3] += weight * scores[place]
            table[group, 4] += weight * value * value
    table[0, 0] += n
    bits[0, 1] += digest
    table[0, 2] += total
    table[0, 3] += score
    table[0, 4] += square
    return bool(seen <= last)


@compiled
def grouped_maxima(y: Array, groups: Array, maxima: Array) -> None:
    """Raise each group's maximum to its values."""
    for i in range(len(y)):
        group = np.uint64(groups[i])
        if group >= np.uint64(len(maxima)):
            raise IndexError
        if y[i] > maxima[group]:
            maxima[group] = y[i]


@compiled
def tally(labels: Array, weights: Array | None, groups: Array | None, counts: Array) -> bool:
    """Add each row's weight to the count of its group and label. False if some label is not a position."""
    for i in range(len(labels)):
        group = np.uint64(0) if groups is None else np.uint64(groups[i])
        if group >= np.uint64(len(counts)):
            raise IndexError
        label = labels[i]
        if not ((label >= 0) & (label < counts.shape[1])) or np.int64(label) != label:
            return False
        counts[group, np.uint64(label)] += 1.0 if weights is None else weights[i]
    return True


@compiled
def rotate_rows(y: Array, weights: Array | None, groups: Array, tables: Array, seek: bool) -> None:
    """Fold each row ``(1, y - origin)`` into its group's QR factor, by Gentleman's Givens rotations without roots.

    A table holds the squared diagonal of R on its diagonal, and the rest of R, divided by the diagonal, above it.
    So its first row is the weight, followed by the mean less the origin. The rest of its first column is the origin,
    which with ``seek`` is one of the group's first rows. Some rows take each step together, so that their divisions
    and cache misses overlap.
    """
    size = tables.shape[1]
    rows, left = np.empty((AT_ONCE, size)), np.empty(AT_ONCE)
    for start in range(0, y.shape[1], AT_ONCE):
        count = min(AT_ONCE, y.shape[1] - start)
        for i in range(start, start + count):
            group = np.uint64(groups[i])
            if group >= np.uint64(len(tables)):
                raise IndexError
            if seek and tables[group, 0, 0] == 0:
                for j in range(size - 1):
                    tables[group, j + 1, 0] = y[j, i]
        for i in range(count):
            rows[i, 0], left[i] = 1.0, 1.0 if weights is None else weights[start + i]
            for j in range(size - 1):
                rows[i, j + 1] = y[j, start + i] - tables[np.uint64(groups[start + i]), j + 1, 0]
        for j in range(size):
            for i in range(count):
                group = np.uint64(groups[start + i])
                pivot, before = rows[i, j], tables[group, j, j]
                growth = left[i] * pivot * pivot
                if growth != 0:
                    tables[group, j, j] = before + growth
                    keep, gain = before / (before + growth), left[i] * pivot / (before + growth)
                    left[i] *= keep
                    for k in range(np.uint64(j + 1), np.uint64(size)):
                        old = tables[group, j, k]
                        tables[group, j, k] = keep * old + gain * rows[i, k]
                        rows[i, k] -= pivot * old


@compiled
def count_bins(x: Array, edges: Array, counts: Array) -> None:
    """Add each value to the count below the edges, of its bin, or above them. All bins but the last are alike."""
    n_bins, low, high = len(edges) - 1, edges[0], edges[-1]
    if len(counts) != n_bins + 2 or n_bins < 1:
        raise IndexError
    width = edges[1] - low
    for value in x:
        if low <= value <= high:
            guess = (value - low) / width
            place = np.int64(guess) if 0 <= guess < n_bins else n_bins - 1
            while value < edges[place]:  # the guess may be out by rounding
                place -= 1
            while place < n_bins - 1 and value >= edges[place + 1]:
                place += 1
            counts[place + 1] += 1
        elif value == value:
            counts[0 if value < low else -1] += 1


@compiled
def add_gram(y: Array, weights: Array | None, origin: Array, block: Array, gram: Array) -> None:
    """Add the Gram matrix of the rows ``(y - origin, 1)`` to the upper triangle of ``gram``, in tiles of 3 x 3.

    BLAS would start threads of its own beside ours, and is slow on so few columns. ``block`` is room for some rows.
    """
    size, step = len(origin), block.shape[1]
    for start in range(0, y.shape[1], step):
        count = min(step, y.shape[1] - start)
        roots = block[size]
        for i in range(count):
            roots[i] = 1.0 if weights is None else np.sqrt(weights[start + i])
        for j in range(size):
            source, target, centre = y[j, start : start + count], block[j], origin[j]
            for i in range(count):
                target[i] = (source[i] - centre) * roots[i]
        for j in range(0, len(block), 3):
            for k in range(j, len(block), 3):
                a, b, c, u, v, w = block[j], block[j + 1], block[j + 2], block[k], block[k + 1], block[k + 2]
                au = av = aw = bu = bv = bw = cu = cv = cw = 0.0
                for i in range(count):
                    au, av, aw = au + a[i] * u[i], av + a[i] * v[i], aw + a[i] * w[i]
                    bu, bv, bw = bu + b[i] * u[i], bv + b[i] * v[i], bw + b[i] * w[i]
                    cu, cv, cw = cu + c[i] * u[i], cv + c[i] * v[i], cw + c[i] * w[i]
                for cell, value in enumerate((au, av, aw, bu, bv, bw, cu, cv, cw)):
                    gram[j + cell // 3, k + cell % 3] += value


@compiled
def add_chebyshev_products(x: Array, cells: Array, columns: Array, sums: Array) -> None:
    """Add the products of each row's columns, times each Chebyshev polynomial of its x, to the sums of its cell.

    The sums are cells x columns x columns x polynomials, and only their upper triangle is filled.
    """
    size, n_terms = len(columns), np.uint64(sums.shape[3])
    if not len(x) == len(cells) == columns.shape[1] or sums.shape[1:3] != (size, size):
        raise IndexError
    polynomials = np.ones(n_terms)
    for i in range(len(x)):
        cell, previous, current = cells[i], x[i], 1.0
        if not 0 <= cell < len(sums):
            raise IndexError
        for degree in range(n_terms):
            polynomials[degree] = current
            previous, current = current, 2 * x[i] * current - previous
        for j in range(size):
            for k in range(j, size):
                product = columns[j, i] * columns[k, i]
                for degree in range(n_terms):
                    sums[cell, j, k, degree] += product * polynomials[degree]
