"""One-sided tests of whether a first sample is better than a second, on whole arrays at once.

Each gives p-values. Where two samples are constant and equal there is no evidence, and p is 1/2.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr

from exactdp.model.arrays import Indices

Floats: TypeAlias = NDArray[np.float64]


@dataclass
class Samples:
    """For each sample: its size, the sum of its results, and the sum of their squares."""

    size: Floats
    total: Floats
    squares: Floats

    def __getitem__(self, chosen: Indices) -> "Samples":
        return Samples(self.size[chosen], self.total[chosen], self.squares[chosen])

    @property
    def mean(self) -> Floats:
        return self.total / self.size

    @property
    def variance_of_mean(self) -> Floats:
        spread = np.maximum(self.squares - self.total * self.mean, 0)  # Rounding can go below 0.
        return spread / (self.size - 1) / self.size


def higher_rate(first: Samples, second: Samples) -> Floats:
    """The two-proportion test with continuity correction, for results that are 0 or 1."""
    pooled = (first.total + second.total) / (first.size + second.size)
    scale = 1 / first.size + 1 / second.size
    gap = first.mean - second.mean
    corrected = np.sign(gap) * np.maximum(abs(gap) - scale / 2, 0)
    p: Floats = ndtr(-_in_units(corrected, pooled * (1 - pooled) * scale))
    return p


def lower_mean(first: Samples, second: Samples) -> Floats:
    """Welch's t-test, for samples of at least two results."""
    a, b = first.variance_of_mean, second.variance_of_mean
    shares = a**2 / (first.size - 1) + b**2 / (second.size - 1)
    freedom = np.divide((a + b) ** 2, shares, out=np.ones_like(a), where=shares > 0)
    p: Floats = stdtr(freedom, _in_units(first.mean - second.mean, a + b))
    return p


def _in_units(gap: Floats, variance: Floats) -> Floats:
    """The gap in standard errors: 0 for no gap, and infinite for a gap without any noise."""
    with np.errstate(divide="ignore"):
        return np.divide(gap, np.sqrt(variance), out=np.zeros_like(gap), where=gap != 0)
