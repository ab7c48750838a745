"""How long runs may take, and how long they will."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from activmetal.sklearn.learners import Learner


@dataclass
class Pace:
    """The clock of one fit.

    Attributes:
        aim: The seconds that a run should take. One that would take more is hurried.
        refit_ratio: The time to keep for a refit, over that of the run.
        end: When runs and refits must be over, by `time.monotonic`. If never, no clock is read.
        reserved: The seconds that refitting the present ensemble would take.
    """

    aim: float
    refit_ratio: float = 0
    end: float = math.inf
    reserved: float = 0
    _ratios: dict[type, list[float]] = field(default_factory=lambda: defaultdict(list), init=False)

    @property
    def allowance(self) -> float:
        """The most seconds that a run may take from now, and still be refitted."""
        left = self.end - self.reserved - time.monotonic()
        return min(2 * self.aim, left / (1 + self.refit_ratio))

    def hurry(self, learner: Learner, expected: float) -> float:
        """How many times faster than usual a run must be, as far as its learner can."""
        seconds = max(min(self.aim, self.allowance), 1e-3)
        return float(np.clip(expected * self._slowness(learner) / seconds, 1, learner.most_hurry))

    def fits(self, learner: Learner, expected: float) -> bool:
        """Whether a run can be of use in the time left."""
        return expected * self._slowness(learner) / learner.most_hurry <= self.allowance

    def learn(self, learner: Learner, seconds: float, expected: float) -> None:
        """Take in how slow this machine and this table are, from a run's unhurried seconds."""
        if self.end < math.inf:
            self._ratios[type(learner)].append(seconds / expected)

    def _slowness(self, learner: Learner) -> float:
        """A table can take trees many steps and others few, so a family's own runs say most."""
        others = [ratio for ratios in self._ratios.values() for ratio in ratios]
        return float(np.median([np.median([1, *others]), *self._ratios.get(type(learner), [])]))
