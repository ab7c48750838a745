"""The new dataset's scores, given the history's pattern and the scores seen so far."""

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.gaussian import Gaussian, squares
from activmetal.surrogates.panel import ceiling
from activmetal.surrogates.pattern import Pattern
from activmetal.surrogates.predictive import DRAWS, EVENLY, Predictive, shuffled, student
from activmetal.surrogates.tables import Compact
from activmetal.surrogates.task import Task

CORRELATION_PRIOR, STANDING_PRIOR = 3.0, 5.0
"""How many scores it takes to half believe a correlation, and what like datasets add to a mean."""
MOST_ROWS = 200
LEVEL_VARIANCE = 1e3
"""Large enough that the scores seen alone decide the level."""
SCALE_DOUBTS = np.array([0.4, 0.3, 0.75, 0.3])
"""Deviations of the log scale: in any case, and for few rows, short rows and a distant level."""
TEMPER = 0.7
"""The power of the scale's likelihood. A few picks from the top tell less than the model thinks."""
WIDTH, GROWTH = 0.58, 0.08
"""The error's least size, and the power of the number of scores by which it grows."""
WIDENINGS = (0.35, 0.9, 0.27)
"""In an unruly history, the log of how much wider it is: always, for short rows, if unsupported."""
FILLED = 1.2
"""The log of how much larger real scales are than those of rows that are wholly filled in."""
UNRULY = 0.15
"""The variance of the rows' log scales at which a history is half unruly."""
GRID = np.linspace(-8, 8, 97)
"""Log scales, in deviations of their prior."""


class ScoreModel:
    """The pattern as a Gaussian process over algorithms, with an unknown level and scale.

    Attributes:
        evidence: The number of past scores behind each column, less what is only filled in.
    """

    def __init__(self, task: Task) -> None:
        self.pattern = pattern = task.shared(Pattern)
        residuals, self.evidence = pattern.residuals, pattern.evidence
        # Correlations settle long before a large history's rows run out.
        sample = residuals[:: max(1, len(residuals) // MOST_ROWS)]
        lengths = pattern.lengths * np.sqrt(len(sample) / len(residuals))
        lengths = np.maximum(lengths, np.sqrt(squares(sample))) + 1e-9
        shared = self.evidence / (self.evidence + CORRELATION_PRIOR)
        shared *= 1 - _noise_share(sample, lengths)
        factors = sample * (pattern.spread * np.sqrt(shared) / lengths).astype(np.float32)
        own = pattern.spread**2 + pattern.unsure - squares(factors)
        self._stretch = 1.0
        if task.doubt is not None:  # Filled scores are smoother than real ones.
            doubt = task.doubt[pattern.panel.rows].mean(axis=0)
            self._stretch = np.exp(FILLED * doubt.mean())
            own += doubt * (pattern.effect.var() + np.mean(pattern.spread**2))
            self.evidence = self.evidence * (1 - doubt)
        # Where datasets differ little in scale, scores have thin tails and few surprises.
        self._unruly = 1 - UNRULY / (UNRULY + pattern.variety) / (1 + 3 / len(residuals))
        self._process = Gaussian(factors, own, LEVEL_VARIANCE)

    def predict(self, weights: Floats, observed: Indices, scores: Floats) -> Predictive:
        """Given a weight for each past row, and the new scores in the columns observed."""
        pattern, rows = self.pattern, 1 / (weights @ weights)
        pull = rows / (rows + STANDING_PRIOR)
        effect = pattern.effect + pull * (weights.astype(np.float32) @ pattern.residuals)
        slopes, deviation = self._process.regression(observed)
        always, short, unsupported = WIDENINGS
        width = always + short * (1 - weights @ pattern.trust)
        width += unsupported * (1 - pattern.panel.support)
        width = WIDTH * np.exp(self._unruly * width)
        if not len(observed):
            return self._blind(weights, effect, width * np.sqrt(deviation**2 - LEVEL_VARIANCE))
        typical, unsure = self._prior_scale(weights, observed, scores)
        gaps = (scores.max() - scores) / typical
        # One wild score would make every forecast useless.
        gaps = np.minimum(gaps, 10 * max(1, _middle(gaps[gaps > 0]) if gaps.any() else 0))

        seen = np.array([gaps.mean() - gaps, effect[observed] - effect[observed].mean()])
        (new, both), (_, past) = seen @ self._process.precision(observed) @ seen.T
        logs, free = unsure * GRID, len(observed) - 1
        misfit = np.abs(new * np.exp(-2 * logs) - 2 * both * np.exp(-logs) + past)
        likelihood = -free * logs - (4 + free) / 2 * np.log1p(misfit / 4)
        density = -3 * np.log1p(GRID**2 / 5) + TEMPER * likelihood
        density = np.exp(density - density.max())
        ends = np.cumsum(density)
        scales = typical * np.exp(np.interp(EVENLY * ends[-1], ends - density / 2, logs))

        slopes = slopes + (1 - slopes.sum(axis=0)) / len(observed)
        centre = scores.max() - typical * gaps @ slopes
        shift = effect - effect[observed] @ slopes
        deviation = width * len(observed) ** GROWTH * deviation
        return Predictive(centre, shift, deviation, self._stretch * scales, np.zeros(DRAWS))

    def _prior_scale(self, weights: Floats, seen: Indices, scores: Floats) -> tuple[float, float]:
        """The median of the new dataset's scale, and the deviation of its logarithm.

        The scale may grow with the distance from the best possible score, as that of errors does.
        """
        pattern, logs = self.pattern, np.log(self.pattern.scale)
        rows, trust = 1 / (weights @ weights), weights @ pattern.trust
        past = pattern.effect[seen] + pattern.residuals[:, seen]
        table = np.vstack([pattern.level[:, None] + pattern.scale[:, None] * past, scores])
        top, floor = pattern.panel.extremes[1], np.sort(pattern.scale)[len(logs) // 5] / 2
        if ceiling(top) < np.inf:  # Then errors may be any number of times smaller.
            top, floor = ceiling(top), floor / 20
        distance = np.log(_middle(np.abs(top - table)) + floor)
        trusted = weights * pattern.trust / trust
        distance -= trusted @ distance[:-1]
        distance, beyond, mean = distance[:-1], distance[-1], trusted @ logs
        slope = (rows * (trusted * distance) @ logs + 1) / (rows * trusted @ distance**2 + 3)
        slope = np.clip(slope, -1, 1.5)
        variance = weights @ (logs - mean - slope * distance) ** 2
        doubts = [self._unruly, 1 / rows, self._unruly * (1 - trust), beyond**2]
        variance += SCALE_DOUBTS**2 @ doubts
        return float(np.exp(mean + slope * beyond)), min(float(np.sqrt(variance)), 5)

    def _blind(self, weights: Floats, effect: Floats, deviation: Floats) -> Predictive:
        """Before any score: the level and scale of a past row, blurred as far as rows are few."""
        order = np.argsort(self.pattern.level)
        rows = order[np.searchsorted(np.cumsum(weights[order]), EVENLY)]
        level, scales = self.pattern.level[rows], self._stretch * self.pattern.scale[rows]
        middle = np.median(level)
        blur = 2 * (np.abs(level - middle).mean() + scales) * (weights @ weights) ** 0.75
        levels = level - middle + np.minimum(blur, 30 * scales) * student(shuffled(np.sqrt(2)))
        return Predictive(np.full(len(effect), middle), effect, deviation, scales, levels)


def _middle(values: Floats) -> Floats:
    """The lower median along the last axis."""
    return np.sort(values)[..., (values.shape[-1] - 1) // 2]


def _noise_share(residuals: Compact, lengths: Floats) -> float:
    """The share of a residual that is its own: it follows what four factors leave unexplained."""
    columns = np.arange(0, len(lengths), len(lengths) // 48 + 1)
    variances = np.linalg.svd(residuals[:48, columns] / lengths[columns], compute_uv=False) ** 2
    return float(0.01 + 0.6 * variances[4:].sum() / (variances.sum() + 1e-9))
