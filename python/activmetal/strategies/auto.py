"""The default strategy: expected gain, weighed against expected time."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from activmetal.arrays import Floats
from activmetal.strategies.acquisition import Acquisition
from activmetal.strategies.base import Policy
from activmetal.strategies.improvement import by_parameters, history_share
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.runtime import RuntimeModel
from activmetal.surrogates.task import Progress, Task


@dataclass(frozen=True)
class Auto:
    """Adapt to the new dataset's scores and times. It copes with holes in the history."""

    constants: Constants = field(default=Constants(), repr=False)

    def start(self, task: Task) -> Policy:
        return AutoPolicy(task, self.constants)


class AutoPolicy:
    def __init__(self, task: Task, constants: Constants) -> None:
        self.task = task
        self.constants = constants
        # Algorithms without a past are tried in random order: neighbours in a list are often alike.
        shuffle = np.random.default_rng(task.seed).random(len(task.candidates))
        self.tie_break = np.where(np.isnan(task.scores).all(axis=0), 1e-3 * shuffle, 0)

    def __call__(self, progress: Progress) -> Floats:
        priority = self.tie_break.copy()
        share = history_share(self.task, progress)
        if share and self.gain is not None:
            gain = self.gain(progress)
            gain = self.mirrored_gain(progress) if self.gain.similar.contradicted else gain
            priority[self.gain.past.columns] += share * gain
        priority += by_parameters(self.task, progress, self.constants.cost_weight)
        if self.task.costs is not None:
            priority -= self.constants.cost_weight * np.log(self.task.costs)
        by_seconds = self.task.cost == "seconds"
        if self.task.seconds is not None and (by_seconds or progress.seconds_left is not None):
            forecast = self.task.shared(RuntimeModel).predict(progress)
            if by_seconds:
                priority -= self.constants.cost_weight * forecast.mean
            if progress.seconds_left is not None:
                priority += forecast.log_chance_within(progress.seconds_left)
        return priority

    @cached_property
    def gain(self) -> Acquisition | None:
        """None without a past."""
        past = self.task.shared(NormalizedScores)
        return Acquisition(past, self.constants) if len(past) else None

    @cached_property
    def mirrored_gain(self) -> Acquisition:
        """For a new dataset on which the history's worst algorithms seem to be the best."""
        runs = self.task.runs
        return Acquisition(
            NormalizedScores(replace(self.task, runs=replace(runs, score=-runs.score))),
            self.constants,
        )
