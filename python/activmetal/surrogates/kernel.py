"""How alike two configurations are: a Matérn kernel with a fitted scale for each parameter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from activmetal.arrays import Floats, Indices, Mask

MOST_LEVELS = 64
"""A choice's rarer values count as one."""
STEPS = 10
LEAST_NOISE = 1e-4


class Embedding:
    """Coordinates in which each parameter spans about 1, and an inactive one has a place too.

    A parameter that never varies among `points` gets no coordinate, as nothing is known of it.

    Args:
        points: Configurations × parameters, as `history/encoding.py` makes them.
        categorical: Which parameters are choices.
        by_rank: Whether to place a number halfway between its value and its rank among `points`,
            which mends a scale that suits it badly. Otherwise it stays as it is.

    Attributes:
        owner: The parameter of each coordinate.
    """

    def __init__(self, points: Floats, categorical: Mask, by_rank: bool) -> None:
        self._levels: dict[int, Floats] = {}
        self._knots: dict[int, Floats] = {}
        self._optional: list[int] = []
        for parameter, values in enumerate(points.T):
            distinct, counts = np.unique(np.nan_to_num(values, nan=np.inf), return_counts=True)
            numbers = distinct[np.isfinite(distinct)]
            if len(distinct) < 2:
                continue
            if categorical[parameter]:
                self._levels[parameter] = distinct[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
                continue
            if len(numbers) > 1:
                self._knots[parameter] = numbers if by_rank else np.array([0.0, 1.0])
            if len(numbers) < len(distinct):
                self._optional.append(parameter)
        choices = [parameter for parameter, levels in self._levels.items() for _ in levels]
        self.owner: Indices = np.array([*self._knots, *self._optional, *choices], np.intp)
        self.parameters = points.shape[1]

    def __call__(self, points: Floats) -> Floats:
        """Points × coordinates."""
        parts = [np.empty((len(points), 0))]
        for parameter, knots in self._knots.items():
            values = points[:, parameter]
            rank = np.interp(values, knots, np.arange(len(knots)) / (len(knots) - 1))
            place = (rank + (values - knots[0]) / (knots[-1] - knots[0])) / 2
            parts.append(np.where(np.isnan(values), 0.5, place.clip(-10, 10)))
        parts.append(0.5 * np.isnan(points[:, self._optional]))
        for parameter, levels in self._levels.items():
            codes = np.fmin(points[:, parameter], np.inf)
            parts.append(np.sqrt(0.5) * (codes[:, None] == levels))
        return np.column_stack(parts)


class Sample(NamedTuple):
    """Values at some coordinates, and any covariance that they have beside the kernel's."""

    coordinates: Floats
    values: Floats
    covariance: Floats | float = 1.0


@dataclass(frozen=True, eq=False)
class Kernel:
    """Matérn 3/2, plus independent noise.

    Attributes:
        owner: The parameter of each coordinate.
        relevance: For each parameter, one over its length scale.
        variance: Of the smooth part.
        noise: The variance of the rest.
    """

    owner: Indices
    relevance: Floats
    variance: float = 0.5
    noise: float = 0.1

    @classmethod
    def default(cls, embedding: Embedding) -> Kernel:
        """Before any data: points drawn at random are as alike in many dimensions as in few."""
        varying = max(len(set(embedding.owner.tolist())), 1)
        return cls(embedding.owner, np.full(embedding.parameters, min(2.5 / varying**0.5, 2)))

    def __call__(self, left: Floats, right: Floats) -> Floats:
        """The smooth part's covariance between two sets of coordinates."""
        distance = self.distance(left, right)
        covariance: Floats = np.subtract(np.log(self.variance), distance)
        np.exp(covariance, out=covariance)
        covariance *= np.add(distance, 1, out=distance)
        return covariance

    def noisy(self, coordinates: Floats) -> Floats:
        """The covariance of runs at these coordinates."""
        covariance = self(coordinates, coordinates)
        covariance.flat[:: len(covariance) + 1] += self.noise
        return covariance

    def distance(self, left: Floats, right: Floats) -> Floats:
        """In length scales, times √3."""
        scale = np.sqrt(3) * self.relevance[self.owner]
        left, right = left * scale, right * scale
        squares: Floats = left @ (-2 * right.T)
        squares += np.square(left).sum(axis=1)[:, None]
        squares += np.square(right).sum(axis=1)
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

    def fitted(self, samples: Sequence[Sample]) -> Kernel:
        """The most probable kernel, under standard log-normal priors around this one.

        The steps follow the gradient's signs alone (Rprop), so a few are enough at any scale.
        """
        start = np.log([*self.relevance, self.variance, self.noise])
        kernel, logs, step, before = self, start, np.full(len(start), 0.4), np.zeros(len(start))
        for _ in range(STEPS):
            slope = sum(map(kernel.gradient, samples)) - (logs - start)
            signs = np.sign(slope.round(9))
            step = np.minimum(step * np.where(signs * before < 0, 0.5, 1.2), 0.7)
            logs, before = logs + signs * step, signs
            *relevance, variance, noise = np.exp(logs)
            kernel = Kernel(self.owner, np.array(relevance), variance, max(noise, LEAST_NOISE))
        return kernel

    def gradient(self, sample: Sample) -> Floats:
        """Of the log marginal likelihood, by the logarithms of relevances, variance and noise."""
        distance = self.distance(sample.coordinates, sample.coordinates)
        decay = self.variance * np.exp(-distance)
        smooth = (1 + distance) * decay
        inverse = np.linalg.inv(smooth + self.noise * np.eye(len(smooth)) + sample.covariance)
        weights = inverse @ sample.values
        pull = (np.outer(weights, weights) - inverse) / 2
        decay *= pull
        scaled = sample.coordinates * self.relevance[self.owner]
        by_coordinate = 6 * (scaled * (decay @ scaled - scaled * decay.sum(axis=1)[:, None]))
        by_parameter = np.bincount(self.owner, by_coordinate.sum(axis=0), len(self.relevance))
        return np.append(by_parameter, [np.vdot(pull, smooth), self.noise * np.trace(pull)])


class Basis:
    """Features whose products approximate a kernel, from a few well-spread points (Nyström)."""

    def __init__(self, kernel: Kernel, coordinates: Floats, size: int) -> None:
        self.kernel = kernel
        offered = np.random.default_rng(0).permutation(len(coordinates))[: 3 * size]
        distance = kernel.distance(coordinates[offered], coordinates[offered])
        chosen, gap = [0], distance[0]
        while len(chosen) < size and gap.max() > 1e-3:
            chosen.append(int(gap.argmax()))
            gap = np.minimum(gap, distance[chosen[-1]])
        self._anchors = coordinates[offered[chosen]]
        among = kernel(self._anchors, self._anchors) + 1e-4 * kernel.variance * np.eye(len(chosen))
        self._whiten = np.linalg.inv(np.linalg.cholesky(among)).T
        self.size = len(chosen)

    def __call__(self, coordinates: Floats) -> Floats:
        """Points × features."""
        return self.kernel(coordinates, self._anchors) @ self._whiten

    def whitened(self, weights: Floats) -> Floats:
        """Weights on the features, in the form that `combined` takes."""
        return self._whiten @ weights

    def combined(self, coordinates: Floats, whitened: Floats) -> Floats:
        """The features times their weights, without forming the features."""
        return self.kernel(coordinates, self._anchors) @ whitened
