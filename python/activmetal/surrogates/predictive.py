"""The distribution of a score on the new dataset: centre + scale × (shift + deviation × error)."""

from dataclasses import dataclass

import numpy as np

from activmetal.arrays import Floats, Indices

DRAWS = 256
EVENLY = (np.arange(DRAWS) + 0.5) / DRAWS
SKEW = 1.2
"""Errors are stretched by this factor below the centre, and shrunk by it above."""


def student(shares: Floats) -> Floats:
    """Quantiles of Student's distribution with four degrees of freedom."""
    root = np.sqrt(4 * shares * (1 - shares))
    return np.asarray(2 * np.sign(shares - 0.5) * np.sqrt(np.cos(np.arccos(root) / 3) / root - 1))


def shuffled(step: float) -> Floats:
    """`EVENLY` in an order that, for an irrational step, pairs up evenly with its own."""
    return EVENLY[np.argsort(np.argsort((np.arange(DRAWS) * step + 0.3) % 1))]


_ERRORS = student(shuffled((1 + np.sqrt(5)) / 2))
_ERRORS *= np.where(_ERRORS < 0, SKEW, 1 / SKEW)


@dataclass(frozen=True)
class Predictive:
    """Scores by column, as a mixture over equally likely draws of the dataset's scale and level.

    Attributes:
        centre: The regression on the scores seen, in the history's units.
        shift: What the effects add to that, in scales.
        deviation: The size of the error, in scales.
        scales: A scale for each draw.
        levels: For each draw, what is added to every score; 0 once a score has been seen.
    """

    centre: Floats
    shift: Floats
    deviation: Floats
    scales: Floats
    levels: Floats

    def quantiles(self, shares: Floats, columns: Indices) -> Floats:
        """Shares × columns."""
        unit = np.median(self.scales)
        parts = np.array([self.shift[columns], self.deviation[columns], np.ones(len(columns))])
        draws = np.array([self.scales, self.scales * _ERRORS, self.levels]) / unit
        values = parts.T.astype(np.float32) @ draws.clip(-1e30, 1e30).astype(np.float32)
        values.sort(axis=1)
        below, beyond = np.divmod(np.clip(shares * DRAWS - 0.5, 0, DRAWS - 1 - 1e-9), 1)
        low, high = values.T[below.astype(int)], values.T[below.astype(int) + 1]
        return np.asarray(self.centre[columns] + unit * (low + beyond[:, None] * (high - low)))

    def chance_above(self, score: float, columns: Indices) -> Floats:
        """Each column's chance of a higher score than this, once a score has been seen."""
        scales = self.scales[DRAWS // 32 :: DRAWS // 16, None]
        needed = (score - self.centre[columns]) / scales - self.shift[columns]
        errors = needed / self.deviation[columns]
        errors = np.clip(errors * np.where(errors < 0, 1 / SKEW, SKEW), -1e6, 1e6)
        sine = errors / np.sqrt(4 + errors**2)
        return np.asarray(np.maximum(0.5 - sine * (3 - sine**2) / 4, 0).mean(axis=0))
