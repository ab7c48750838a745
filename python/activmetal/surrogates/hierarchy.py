"""A Gaussian process over many studies: a trend that they share, and each one's own departure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import numpy.typing as npt

from activmetal.arrays import Floats
from activmetal.surrogates.kernel import Basis, Kernel, Sample

FEATURES = 128
KERNEL_RUNS, KERNEL_RUNS_EACH = 600, 64
"""The runs that a kernel is fitted to, in all and from one study."""
SHARED_RUNS = 10_000
"""The runs that the trend and the covariance are learned from."""
ROUNDS = 2
PRIOR_STUDIES = 10
"""The kernel counts as this many studies beside the covariance that is learned."""
LEVEL_VARIANCE = 0.3


class Trend:
    """What the studies have in common, by generalised least squares.

    A study's runs share its departure, so many runs of one study count for less than as many of
    different ones.
    """

    def __init__(self, studies: Sequence[Sample], prior: Kernel) -> None:
        self.kernel = _fitted(prior, studies)
        self._shared = _within(studies, SHARED_RUNS)
        half = replace(self.kernel, variance=self.kernel.variance / 2)
        self._basis = Basis(half, np.vstack([each.coordinates for each in self._shared]), FEATURES)
        precision, pull = np.eye(self._basis.size), np.zeros(self._basis.size)
        for coordinates, values, _ in self._shared:
            features = self._basis(coordinates)
            solved = np.linalg.solve(half.noisy(coordinates) + LEVEL_VARIANCE, features)
            precision += features.T @ solved
            pull += values @ solved
        self._weights = self._basis.whitened(np.asarray(np.linalg.solve(precision, pull), float))

    def __call__(self, coordinates: Floats) -> Floats:
        """Its value at each point."""
        return self._basis.combined(coordinates, self._weights)


class Departures:
    """Each study's function as weights on shared features.

    The weights' covariance starts as the kernel's, and a few rounds of expectation-maximisation
    move it towards the ways in which these studies differ. So a study borrows, where it has no
    runs, from those that resemble it elsewhere.
    """

    def __init__(self, studies: Sequence[Sample], prior: Kernel) -> None:
        self._studies = studies
        self.kernel = _fitted(prior, studies)
        shared = _within(studies, SHARED_RUNS)
        self._basis = Basis(self.kernel, np.vstack([each.coordinates for each in shared]), FEATURES)
        self._learned = np.zeros((self._basis.size, self._basis.size))
        """The weights' covariance, less the identity."""
        prepared = [self._prepared(study) for study in shared]
        for _ in range(ROUNDS):
            self._learn(shared, prepared)
        weights, levels = [], []
        for index, study in enumerate(studies):
            features, plain = prepared[index] if index < len(shared) else self._prepared(study)
            solved = np.linalg.solve(self._covariance(features, plain), study.values)
            weights.append(solved @ features)
            levels.append(LEVEL_VARIANCE * solved.sum())
        self._weights = self._basis.whitened(self._spread @ np.array(weights).T)
        self._levels = np.array(levels)

    def __call__(self, coordinates: Floats) -> Floats:
        """Studies × points."""
        values: Floats = self._basis.combined(coordinates, self._weights) + self._levels
        return values.T

    def variance(self, coordinates: Floats) -> Floats:
        """Studies × points: of a new run, given the study's runs."""
        features = self._basis(coordinates)
        prior = ((features @ self._learned) * features).sum(axis=1) + self.kernel.variance
        features = np.vstack([features.T, np.ones(len(features))]).astype(np.float32)
        known = np.array([np.square(each @ features).sum(axis=0) for each in self._explaining])
        left: Floats = np.maximum(prior + LEVEL_VARIANCE - known, 0) + self.kernel.noise
        return left

    @property
    def _spread(self) -> Floats:
        return self._learned + np.eye(len(self._learned))

    @cached_property
    def _explaining(self) -> list[npt.NDArray[np.float32]]:
        found = []
        for features, plain in map(self._prepared, self._studies):
            root = np.linalg.cholesky(self._covariance(features, plain))
            cross = np.c_[features @ self._spread, np.full(len(root), LEVEL_VARIANCE)]
            found.append(np.linalg.solve(root, cross).astype(np.float32))
        return found

    def _prepared(self, study: Sample) -> tuple[Floats, Floats]:
        return self._basis(study.coordinates), self.kernel.noisy(study.coordinates) + LEVEL_VARIANCE

    def _covariance(self, features: Floats, plain: Floats) -> Floats:
        return plain + features @ self._learned @ features.T

    def _learn(self, studies: Sequence[Sample], prepared: list[tuple[Floats, Floats]]) -> None:
        surprise = np.zeros_like(self._learned)
        for study, (features, plain) in zip(studies, prepared, strict=True):
            inverse = np.linalg.inv(self._covariance(features, plain))
            solved = inverse @ study.values
            surprise += features.T @ ((np.outer(solved, solved) - inverse) @ features)
        total = len(studies) * self._learned + self._spread @ surprise @ self._spread
        self._learned = total / (len(studies) + PRIOR_STUDIES)


def _within(studies: Sequence[Sample], runs: int) -> Sequence[Sample]:
    """The first studies, up to about this many runs."""
    sizes = np.cumsum([len(study.values) for study in studies])
    return studies[: int(np.searchsorted(sizes, runs)) + 1]


def _fitted(prior: Kernel, studies: Sequence[Sample]) -> Kernel:
    thinned = []
    for coordinates, values, _ in studies:
        step = -(-len(values) // KERNEL_RUNS_EACH)
        if np.ptp(values):
            thinned.append(Sample(coordinates[::step], values[::step], LEVEL_VARIANCE))
    return prior.fitted(_within(thinned, KERNEL_RUNS))
