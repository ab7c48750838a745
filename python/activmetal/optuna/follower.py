"""A search that follows a study. The storage is the only record, so any process can join in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from activmetal.history import Configuration
from activmetal.optuna.trials import all_trials, score_of, seconds_of, stamp, store_plan
from activmetal.search import Search

ATTEMPTS = 20
"""How often to pick again when another process has made the same pick at the same moment."""


class Follower(ABC):
    """Tells a search what a study's trials did and are doing, and plans one trial after another.

    Args:
        search: One without results.
        sign: What to multiply the study's values by, to have the history's direction.
    """

    def __init__(self, search: Search, sign: int) -> None:
        self.search, self.sign = search, sign
        self._told: dict[int, Any] = {}
        self._scored: dict[Any, bool] = {}

    def follows(self, study: Study) -> bool:
        """Whether this is the study that it has followed so far, even if it was loaded anew."""
        trials = all_trials(study)
        return all(
            number < len(trials) and stamp(trials[number]) == told
            for number, told in self._told.items()
        )

    def plan(
        self, study: Study, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Configuration | None:
        """Values for this parameter and any that should follow, or None if all have been tried.

        The plan is stored before it is checked against the others, so of two processes that make
        the same one, at least one notices.
        """
        for attempt in range(ATTEMPTS):
            if attempt:
                store_plan(study, trial, Configuration())
            others = [each for each in all_trials(study) if each.number != trial.number]
            self._prepare(others)
            self._catch_up(others)
            plan = self._pick(trial, name, distribution)
            store_plan(study, trial, plan or Configuration())
            if plan is None:
                break
            labels = {t.number: self._label(t) for t in all_trials(study) if not self._knows(t)}
            if labels.pop(trial.number) not in labels.values():
                break
        return plan

    def _prepare(self, others: Sequence[FrozenTrial]) -> None:  # noqa: B027
        """Look at the other trials before they are told."""

    @abstractmethod
    def _pick(
        self, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Configuration | None:
        """Ask the search."""

    @abstractmethod
    def _label(self, trial: FrozenTrial) -> Any:
        """What the search calls a trial's parameters, or None to pass over it."""

    def _knows(self, trial: FrozenTrial) -> bool:
        return trial.number in self._told

    def _catch_up(self, trials: Sequence[FrozenTrial]) -> None:
        for label in self.search.pending:
            self.search.cancel(label)
        for trial in trials:
            if self._knows(trial):
                continue
            label = self._label(trial)
            if trial.state.is_finished():
                self._tell(label, trial)
                self._told[trial.number] = stamp(trial)
            elif label is not None and label not in self._scored:
                self.search.start(label)

    def _tell(self, label: Any, trial: FrozenTrial) -> None:
        """Of a pick that is repeated the first score stands. It replaces a failure."""
        score = score_of(trial)
        if label is None or self._scored.get(label) or (label in self._scored and score is None):
            return
        if label in self._scored:
            self.search.reopen(label)
        if score is None:
            self.search.fail(label, seconds_of(trial))
        else:
            self.search.tell(label, self.sign * score, seconds_of(trial))
        self._scored[label] = score is not None
