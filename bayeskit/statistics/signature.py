"""What fits remember of their responses, so that only fits of the same data are compared."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from bayeskit.arrays import Array
from bayeskit.statistics.base import kernels


def hash_rows(y: Array) -> Array:
    """Hash each row of a response (components x rows), whatever the order of its components.

    A digest is the sum of these, weighted, modulo 2**64. So it merges by addition and ignores the order of the rows.
    """
    hashes = np.ones(y.shape[1], np.uint64)
    kernels.hash_rows(y, hashes)
    return hashes


@dataclass(frozen=True)
class Signature:
    """The responses of a fit, described in every way that another model might have read them, most telling first.

    The same column can be read as numbers, as labels or as one-hot rows. Two fits are judged by the first
    description that both have.
    """

    descriptions: Mapping[str, Hashable]

    @classmethod
    def of_values(cls, digest: Array) -> "Signature":
        """The signature of numbers, from their groups' digests."""
        return cls({"values": int(np.sum(digest))})

    def is_of_zeros_and_ones(self, n: int) -> bool:
        """Whether the digest is that of n values that are each 0 or 1."""
        if not isinstance(digest := self.descriptions.get("values"), int):
            return False
        zero, one = hash_rows(np.array([[0.0, 1.0]])).tolist()
        # Solve digest = n * zero + ones * (one - zero), modulo 2**64. Other values give far more ones than rows.
        rest, common = digest - n * zero, math.gcd(one - zero, 2**64)
        modulus = 2**64 // common
        return rest % common == 0 and bool(rest // common * pow((one - zero) // common, -1, modulus) % modulus <= n)

    def matches(self, other: "Signature") -> bool:
        """Whether both describe the same responses."""
        shared = [kind for kind in self.descriptions if kind in other.descriptions]
        return bool(shared) and self.descriptions[shared[0]] == other.descriptions[shared[0]]
