"""Sines and cosines of uniform angles, exact to rounding and several times quicker than NumPy's."""

import math
from functools import cache

import numpy as np

from bayeskit.arrays import Array, Floats

SECTORS = 2**14
SECTOR_DIRECTIONS = np.exp(2j * math.pi / SECTORS * np.arange(SECTORS))


@cache
def _sine_series() -> Array:
    """The coefficients of sin(pi x) / x in powers of x**2, highest first. For |x| <= 1/2 it is exact to rounding."""
    series = np.polynomial.Chebyshev.interpolate(lambda square: np.pi * np.sinc(np.sqrt(square)), 7, domain=[0, 0.25])
    return series.convert(kind=np.polynomial.Polynomial).coef[::-1]


def random_sines(generator: np.random.Generator, n: int, scale: Floats) -> Array:
    """``scale * sin(angle)`` for uniform angles."""
    return _sines(_half_turns(generator, n), scale)


def random_tangents(generator: np.random.Generator, n: int, scale: Floats) -> Array:
    """``scale * tan(angle)`` for uniform angles."""
    turns = _half_turns(generator, n)
    tangents = _sines(turns, scale)
    tangents /= _sines(0.5 - abs(turns), 1.0)
    return tangents


def _half_turns(generator: np.random.Generator, n: int) -> Array:
    """Uniform strictly between -1/2 and 1/2."""
    turns = generator.random(n)
    turns -= 0.5 - 2**-54
    return turns


def _sines(turns: Array, scale: Floats) -> Array:
    """``scale * sin(pi turns)``. A polynomial takes a third of the time of NumPy's float64 sine."""
    square = turns * turns
    highest, *middle, lowest = _sine_series() * (1 if np.ndim(scale) else scale)
    sines: Array = square * highest
    for coefficient in middle:
        sines += coefficient
        sines *= square
    sines += lowest
    sines *= turns
    return sines * scale if np.ndim(scale) else sines


def turn(generator: np.random.Generator, radius: Array, scale: float, out: Array) -> None:
    """Write ``scale * radius * exp(i angle)`` for uniform angles.

    NumPy's float64 sine and cosine are slow. So the angle is split into a sector, whose direction is looked up, and a
    remainder so small that two terms of each Taylor series are exact to rounding.
    """
    bits = generator.integers(-(2**63), 2**63, len(radius))
    rest = bits * (math.pi / SECTORS / 2**63)  # the high bits
    bits &= SECTORS - 1  # the low bits
    square = rest * rest

    cosine = square * (-scale / 2)
    cosine += scale
    np.multiply(cosine, radius, out=out.real)

    sine = np.multiply(square, -scale / 6, out=square)
    sine += scale
    sine *= rest
    np.multiply(sine, radius, out=out.imag)

    out *= SECTOR_DIRECTIONS.take(bits, mode="clip")
