"""The default strategy: expected gain, weighed against failure and cost."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from activmetal.arrays import Floats
from activmetal.strategies.acquisition import Acquisition
from activmetal.strategies.base import Policy
from activmetal.strategies.cost_weight import weight_of_cost
from activmetal.strategies.improvement import by_parameters, history_share
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.failures import FailureModel
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.panel import Panel
from activmetal.surrogates.runtime import RuntimeModel
from activmetal.surrogates.task import Progress, Task

SUCCESS_POWER = 2
"""A run that fails neither gains nor teaches anything, so the chance of success counts twice."""
LOG_COST_WEIGHT = 0.6
"""The weight of cost among configurations, where there may be no finite list to replay."""


@dataclass(frozen=True)
class Auto:
    """Adapt to the new dataset's scores, times and failures. It copes with holes in the history."""

    constants: Constants = field(default=Constants(), repr=False)

    def start(self, task: Task) -> Policy:
        """The policy for one search."""
        return AutoPolicy(task, self.constants)


class AutoPolicy:
    """A log priority for each column. docs/method.md gives the formulas."""

    def __init__(self, task: Task, constants: Constants) -> None:
        self.task = task
        self.constants = constants
        # Equals are tried in random order: neighbours in a list are often alike.
        self._tie_break = 1e-4 * np.random.default_rng(task.seed).random(len(task.candidates))

    def __call__(self, progress: Progress) -> Floats:
        """Each column's log priority."""
        task, times = self.task, None
        by_seconds = task.cost == "seconds"
        wanted = by_seconds or progress.seconds_left is not None
        if wanted and task.times.seconds is not None and task.shared(RuntimeModel).from_history:
            times = task.shared(RuntimeModel).predict(progress)
        priority = self._tie_break + by_parameters(task, progress, LOG_COST_WEIGHT)
        if share := history_share(task, progress):
            resemblance = times.resemblance if times and by_seconds else None
            priority += share * self._gain(progress, resemblance)
        if task.filled is None:
            priority += SUCCESS_POWER * np.log1p(-task.shared(FailureModel).predict(progress))
        if task.costs is not None:
            priority -= self.cost_weight * np.log(task.costs)
        if times and by_seconds:
            priority -= self.cost_weight * times.mean
        if times and progress.seconds_left is not None:
            priority += times.log_chance_within(progress.seconds_left)
        return priority

    @cached_property
    def cost_weight(self) -> float:
        """The power of cost that divides the gain."""
        task, costs = self.task, self.task.costs
        if task.filled is not None:
            return LOG_COST_WEIGHT
        if self._acquisition is None:
            return 1.0
        return weight_of_cost(
            self._acquisition,
            np.flatnonzero(task.candidates),
            task.shared(RuntimeModel).past if costs is None else lambda _, at: np.log(costs[at]),
        )

    def _gain(self, progress: Progress, resemblance: Floats | None) -> Floats:
        if (acquisition := self._acquisition) is None:
            # No dataset orders two candidates. All that is left is whom people chose to report.
            return np.log1p(self.task.shared(Panel).counts)
        acquisition.similar.update(progress)
        if acquisition.similar.contradicted:
            acquisition = self._mirrored or acquisition
        gain = np.zeros(len(self.task.candidates))
        gain[acquisition.past.columns] = acquisition(progress, resemblance)
        return gain

    @cached_property
    def _acquisition(self) -> Acquisition | None:
        return _acquisition(self.task, self.constants)

    @cached_property
    def _mirrored(self) -> Acquisition | None:
        """For a new dataset on which the history's worst algorithms seem to be the best."""
        runs, (low, high) = self.task.runs, self.task.shared(Panel).extremes
        # Far below the real scores, so that their levels say next to nothing, and their order all.
        runs = replace(runs, score=2 * low - (high - low) - runs.score)
        return _acquisition(replace(self.task, runs=runs), self.constants)


def _acquisition(task: Task, constants: Constants) -> Acquisition | None:
    return Acquisition(task, constants) if len(task.shared(NormalizedScores)) else None
