"""The default strategy."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from activmetal.strategies.auto.constants import Constants
from activmetal.strategies.auto.gaussian import MOST_OBSERVED, Gaussian
from activmetal.strategies.auto.past import Past
from activmetal.strategies.auto.similar import SimilarRows
from activmetal.strategies.auto.timing import Timing
from activmetal.strategies.base import Floats, Indices, Policy, Progress, Task


@dataclass(frozen=True)
class Auto:
    constants: Constants = field(default=Constants(), repr=False)

    def start(self, task: Task) -> Policy:
        return AutoPolicy(task, self.constants)


class AutoPolicy:
    def __init__(self, task: Task, constants: Constants) -> None:
        self.task = task
        self.constants = constants
        self.past = Past.of(task)
        self.gain = Gain(self.past, constants) if len(self.past) else lambda progress: 0.0

    def __call__(self, progress: Progress) -> Floats:
        priority = np.zeros(len(self.task.candidates))
        priority[self.past.columns] = self.gain(progress)
        by_seconds = self.task.cost == "seconds"
        if self.task.seconds is None or not (by_seconds or progress.seconds_left is not None):
            return priority
        log_seconds, deviation = self.timing.predict(progress)
        if by_seconds:
            seconds = np.exp(log_seconds)
            overhead = self.constants.overhead * seconds[self.past.columns].sum()
            priority -= self.constants.thrift * np.log(seconds + overhead)
        return priority

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.task)


class Gain:
    def __init__(self, past: Past, constants: Constants) -> None:
        self.past = past
        self.constants = constants
        self.similar = SimilarRows(past, constants)
        self.worth = np.exp(
            np.float32(constants.sharpness)
            * (past.standing + np.float32(constants.optimism) * past.holes)
        )
        self.squares = np.mean(np.square(past.standing), axis=0) + constants.doubt * past.doubt
        self.model = Gaussian(
            past.levels, constants.noise + past.doubt * constants.doubt, level_variance=10.0
        )
        self.reached = np.full(len(past), -1.0)
        self.distance = np.full(len(past.columns), 9.0)

    def __call__(self, progress: Progress) -> Floats:
        constants = self.constants
        for column in self.similar.update(progress):
            self.reached, self.distance = self._cover(column, self.reached, self.distance)
        reached, distance = self.reached, self.distance
        for column in self.past.position[progress.pending]:
            reached, distance = self._cover(column, reached, distance)
        weights = self.similar.weights()
        votes = (weights * (np.exp(-constants.need * reached) - constants.b0)).astype(
            np.float32
        ) @ self.worth
        gain = np.log(votes, dtype=float) + constants.novelty * np.log(np.sqrt(distance) + 0.03)
        if len(self.similar.seen):
            gain += constants.regression * self._lead(weights)
        return gain

    def _cover(self, column: int, reached: Floats, distance: Floats) -> tuple[Floats, Floats]:
        standing = self.past.standing
        products = standing[:, column] @ standing / len(standing)
        to_column = np.maximum(self.squares + self.squares[column] - 2 * products, 0)
        return np.maximum(reached, standing[:, column]), np.minimum(distance, to_column)

    def _lead(self, weights: Floats) -> Floats:
        best = np.argsort(-self.similar.scores, kind="stable")[:MOST_OBSERVED]
        observed, levels = self.similar.seen[best], self.past.level(self.similar.scores[best])
        mean = weights.astype(np.float32) @ self.past.levels
        slopes, deviation = self.model.regression(observed)
        return np.arcsinh((mean + (levels - mean[observed]) @ slopes - levels[0]) / deviation)
