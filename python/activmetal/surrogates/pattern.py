"""What past datasets have in common: score = level + scale × (effect + residual)."""

import numpy as np

from activmetal.arrays import Floats
from activmetal.surrogates.gaussian import squares
from activmetal.surrogates.panel import Panel
from activmetal.surrogates.tables import Compact, blocks, complete
from activmetal.surrogates.task import Task

SWEEPS = 4
FARTHEST = 5.0
"""In scales. One score further from its row's level would decide its column's effect."""
SCALE_NOISE = 0.8
"""The variance of a log scale that is measured on two scores."""
SPREAD_PRIOR = 6.0
"""How many scores a column needs for its own spread to count as much as that of its like."""
NORMAL = 1.25
"""A normal distribution's deviation, over its mean absolute deviation."""
STANDING_PRIORS = (0.05, 3.0)
"""The fewest and the most scores that a column's prior effect is worth."""


class Pattern:
    """A level and a scale for each dataset, and an effect and a spread for each algorithm.

    Only known scores count, and each estimate leans on its like as far as its own are few. The
    panel must have a row.

    Attributes:
        level, scale: Of each row, in the history's units.
        trust: How far each row's scale rests on its own scores, from 0 to 1.
        variety: The variance of the rows' true log scales.
        effect: Each column's mean, in scales above the level.
        spread: The deviation around that, as measured on scores that played no part in it.
        unsure: The variance of each effect.
        evidence: Each column's scores. A row of n counts (n - 1)/n, as it also fixes a level.
        residuals: Rows × columns, in scales, with a low-rank estimate in the holes.
        lengths: The norm that each column's residuals would have if it had no holes.
    """

    def __init__(self, task: Task) -> None:
        self.panel = panel = task.shared(Panel)
        known = panel.known.astype(np.float32)
        values = np.where(panel.known, panel.values, np.float32(0))
        sizes = known.sum(axis=1, dtype=float)
        self._weight = (1 - 1 / sizes).astype(np.float32)
        self.evidence: Floats = (self._weight @ known).astype(float)
        level, scale = self._fit_rows(values, known, sizes)
        self.level: Floats = panel.top + panel.unit * level
        self.scale: Floats = panel.unit * scale
        values -= level[:, None].astype(np.float32)
        values /= scale[:, None].astype(np.float32)
        np.clip(values, -FARTHEST, FARTHEST, out=values)
        values *= known
        self._fit_columns(values, known)
        del known
        self.lengths: Floats = np.sqrt(squares(values) * len(values) / panel.known.sum(0).clip(1))
        self.residuals: Compact = complete(values, ~panel.known)

    def _fit_rows(self, values: Compact, known: Compact, sizes: Floats) -> tuple[Floats, Floats]:
        """In the panel's units. A row that holds only favourites has a lower level than mean."""
        mean = values.sum(axis=1, dtype=float) / sizes
        deviation = np.concatenate(
            [
                np.einsum("ij,ij->i", np.abs(values[b] - mean[b, None].astype("f4")), known[b])
                for b in blocks(values)
            ]
        ) * (NORMAL / np.sqrt(sizes * (sizes - 1)))
        scatter = np.einsum("ij,ij->i", values, values) - sizes * mean**2
        log_unit, noise = np.log(self.panel.unit), SCALE_NOISE / (sizes - 1)
        effect = np.zeros(values.shape[1], np.float32)
        for _ in range(SWEEPS):
            held = known @ effect / sizes
            unexplained = max(0.2, 1 - np.average(effect**2, weights=self.evidence))
            expected = unexplained + np.maximum(known @ effect**2 / sizes - held**2, 0)
            # The log of a deviation from few scores is biased low.
            logs = log_unit + np.log(deviation / np.sqrt(expected)) + 0.6 * noise
            centre = np.average(logs, weights=1 / (noise + 0.3))
            between = max(0.03, np.average((logs - centre) ** 2 - noise, weights=1 / (noise + 0.3)))
            self.trust: Floats = between / (between + noise)
            self.variety = float(between)
            scale = np.exp(logs - log_unit + np.clip((1 - self.trust) * (centre - logs), -3, 3))
            level = mean - scale * held
            share = (self._weight / scale).astype(np.float32)
            sums = share @ values - (share * level).astype(np.float32) @ known
            total = self._weight @ ((scatter + sizes * (mean - level) ** 2) / scale**2)
            effect = self._effects(sums.astype(float), total)[0].astype(np.float32)
        return level, scale

    def _fit_columns(self, values: Compact, known: Compact) -> None:
        weight, evidence = self._weight, self.evidence
        sums = (weight @ values).astype(float)
        total = float(weight @ np.einsum("ij,ij->i", values, values))
        self.effect, prior, noise = self._effects(sums, total)
        values -= self.effect.astype(np.float32)
        values *= known

        # Each score's distance from the effect that the other scores would have given.
        errors = sum(np.sqrt(weight[b]) @ np.abs(values[b]) for b in blocks(values))
        own = weight @ known / known.sum(axis=0).clip(1)
        errors = errors * (evidence + prior) / (evidence - own + prior)
        typical = errors.sum() / evidence.sum() + 1e-3
        # Poor algorithms usually vary more than good ones.
        centred = self.effect - np.average(self.effect, weights=evidence)
        slope = ((errors / typical - evidence) @ centred - 3) / (evidence @ centred**2 + 10)
        like = typical * np.exp(np.clip(slope * centred, -1, 1))
        self.spread: Floats = NORMAL * (errors + SPREAD_PRIOR * like) / (evidence + SPREAD_PRIOR)
        self.unsure: Floats = self.spread**2 / (evidence + noise + 0.5)

    def _effects(self, sums: Floats, total: float) -> tuple[Floats, float, float]:
        """Column means that lean on a line in the log of the count, as favourites are run more.

        Args:
            sums: Each column's weighted sum of standardised scores.
            total: The weighted sum of all their squares.

        Returns:
            The effects, how many scores the line was worth, and the variance within columns
            over that between them.
        """
        evidence = self.evidence
        weight, means = evidence / (evidence + 1), sums / np.maximum(evidence, 1e-9)
        variance, freedom = total / evidence.sum(), np.maximum(evidence - 1, 0).sum()
        within = (max(total - sums @ means, 0) + variance) / (freedom + 1)
        noise = within / max(variance - within, 1e-9)
        prior = float(np.clip(2 * noise, *STANDING_PRIORS))
        fame = np.log1p(evidence)
        fame -= np.average(fame, weights=weight)
        slope = max(0, (weight * fame) @ means / (weight @ fame**2 + 1))
        line = np.average(means, weights=weight) + slope * fame
        return (sums + prior * line) / (evidence + prior), prior, noise
