"""The objective of the learner's search: cross-validate a configuration, and keep what it made."""

from __future__ import annotations

import math
import pickle
import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from activmetal.atomic import replacing
from activmetal.history import Configuration
from activmetal.runners.run import Run
from activmetal.sklearn.catalogue import Recipe
from activmetal.sklearn.learners import Effort
from activmetal.sklearn.losses import Array, Target
from activmetal.sklearn.pace import Pace
from activmetal.sklearn.plan import Plan
from activmetal.sklearn.scoring import Judge, decide
from activmetal.sklearn.selection import essences_of, greedy
from activmetal.sklearn.training import Bag, Mapper, cross_validate
from activmetal.sklearn.tuning import recipe_of

MOST_KEPT = 60
"""It bounds the memory of a long search, and the time of choosing its ensemble."""
HEAVY = 0.1
"""Time is kept to refit the members that have more weight."""


class NothingFits(BaseException):
    """Ends a search whose best pick cannot finish. Like Ctrl-C, it is no failure of that pick."""


@dataclass(frozen=True)
class Trial:
    """A finished run: its models, its out-of-fold predictions, and how good they are.

    Its `seconds` leave out the making of features, which runs share.
    """

    bag: Bag
    predictions: Array
    skill: float
    score: float
    seconds: float


@dataclass
class Trials:
    """Gives a configuration's skill, and as details each fold's score by the user's scorer.

    Attributes:
        plan, judge, pace, effort, mapper: How to train and score.
        folder: Where to save each trial, if the fit can be resumed.
        recipes: The configurations that can be asked for by name.
        expected: The seconds that each should take, unhurried, on all folds.
        done: The finished trials.
        costs: The classes' costs that the first trial's decisions were best with.
        tuning_seconds: The time that it took to find them.
    """

    plan: Plan
    judge: Judge
    pace: Pace
    effort: Effort
    mapper: Mapper
    folder: Path | None
    recipes: Mapping[Any, Recipe]
    expected: Mapping[Hashable, float]
    done: dict[Hashable, Trial] = field(default_factory=dict)
    costs: Array | None = None
    tuning_seconds: float = 0

    def __post_init__(self) -> None:
        rows = np.concatenate(self.plan.validation)
        self.target: Target = self.plan.table.target[rows]
        self.parts = self.plan.table.parts[rows]

    def __call__(self, name: Hashable) -> tuple[float, dict[str, list[float]]]:
        """Cross-validate one configuration."""
        if not self.fits(name):
            raise NothingFits
        start, pace, (recipe, expected) = time.monotonic(), self.pace, self._describe(name)
        effort = replace(self.effort, hurry=pace.hurry(recipe.learner, expected))
        deadline = start + pace.allowance if pace.end < math.inf else math.inf
        table, before = self.plan.table, self.plan.table.timer()
        bag, predictions = cross_validate(
            recipe, table, self.plan.validation, effort, deadline, self.mapper
        )
        seconds, training = time.monotonic() - start, table.timer() - before
        scores = self.judge.scores(predictions, self._decisions(predictions))
        if not np.isfinite(scores).all():
            raise ArithmeticError("the scorer gave no finite number")
        skill, score = self.target.skill(predictions), float(np.mean(scores))
        trial = Trial(bag, predictions, skill, score, training)
        if self.folder is not None:
            with replacing(self._file(name)) as draft:
                draft.write_bytes(pickle.dumps(trial))
        self._keep(name, trial)
        times = np.array([seconds, time.monotonic() - start - seconds]) / len(scores)
        fit_time, score_time = ([float(each)] * len(scores) for each in times)
        return trial.skill, {"fit_time": fit_time, "score_time": score_time, "test_score": scores}

    def fits(self, name: Hashable) -> bool:
        """Whether there is time for this run. There always is until one has succeeded."""
        recipe, expected = self._describe(name)
        return not self.done or self.pace.fits(recipe.learner, expected)

    def refit_seconds(self, members: Sequence[Trial]) -> float:
        """What it would take to train these on all rows, with the features learned anew."""
        table, whole = self.plan.table, len(self.plan.validation)
        names = {name for each in members for name in each.bag.recipe.blocks}
        missing = [name for name in names if (name, whole) not in table.blocks]
        encoding = sum(table.seconds.get((name, whole - 1), 0) for name in missing)
        training = self.plan.refit_ratio * sum(each.seconds for each in members)
        return encoding * len(table) / len(table.training[whole - 1]) + training

    def restore(self, runs: Iterable[Run]) -> None:
        """Take back the trials that an earlier fit saved."""
        for run in runs if self.folder else ():
            if run.score is not None and self._file(run.algorithm).exists():
                trial = pickle.loads(self._file(run.algorithm).read_bytes())
                self._decisions(trial.predictions)
                self._keep(run.algorithm, trial)

    def _describe(self, name: Hashable) -> tuple[Recipe, float]:
        """The recipe, and the seconds that it should take unhurried."""
        if not isinstance(name, Configuration):
            return self.recipes[name], self.expected[name]
        recipe = recipe_of(name)
        kin = [
            key for key, each in self.recipes.items() if type(each.learner) is type(recipe.learner)
        ]
        return recipe, float(np.mean([self.expected[key] for key in kin]))

    def _keep(self, name: Hashable, trial: Trial) -> None:
        done = self.done
        done[name] = trial
        recipe, expected = self._describe(name)
        self.pace.learn(recipe.learner, trial.seconds * trial.bag.effort.hurry, expected)
        if len(done) > MOST_KEPT:
            leader = max(done, key=lambda key: done[key].score)
            worst = min(done.keys() - {leader}, key=lambda key: done[key].skill)
            del done[worst]
            if self.folder is not None:
                self._file(worst).unlink()
        if self.pace.refit_ratio and self.pace.end < math.inf:
            essences = essences_of([each.predictions for each in done.values()], self.target)
            heavy = compress(done.values(), greedy(essences, self.target) > HEAVY)
            self.pace.reserved = self.refit_seconds(list(heavy))

    def _decisions(self, chances: Array) -> Array | None:
        """All chances are calibrated, so costs that suit one configuration suit the others."""
        if not self.judge.tunable:
            return None
        if self.costs is None:
            start = time.monotonic()
            self.costs = self.judge.tune(chances, self.parts % 2 == 0)[0]
            self.tuning_seconds = time.monotonic() - start
        return decide(chances, self.costs)

    def _file(self, name: Hashable) -> Path:
        assert self.folder is not None
        return self.folder / f"{joblib.hash(repr(name))}.trial"
