"""Choosing every parameter of a trial, while the objective asks for them one by one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from activmetal.history import Configuration, History, Space
from activmetal.optuna.branches import Branch, Paths, branch_of, hull
from activmetal.optuna.follower import Follower
from activmetal.optuna.trials import configuration_of, intended, settled, whole
from activmetal.search import Search

EXPLORE_EVERY = 3
"""No model can judge a branch whose parameters are unknown, so such branches get turns."""


class Tuner(Follower):
    """Plans a whole configuration at a trial's first suggestion, and anew on any surprise.

    Args:
        history: Past runs with their parameters, or none.
        sign: As for `Follower`.
        first: The first parameter that is asked for, with its distribution.
        cost: As for `Search`.
        options: For the `Search`.
    """

    def __init__(
        self,
        history: History,
        sign: int,
        first: Mapping[str, BaseDistribution],
        cost: Any,
        **options: Any,
    ) -> None:
        self._paths, self._outline = Paths(history), branch_of(first)
        self._names = {name for each in history.configurations for name in each}
        self._last_price = 1.0
        price = cost.__getitem__ if hasattr(cost, "items") else cost
        cost = self._lenient(price) if callable(price) else cost
        super().__init__(Search(history, space=self._outline, cost=cost, **options), sign)
        self._whole: set[int] = set()
        self._plans: dict[int, tuple[Configuration, list[Branch]]] = {}
        self._onward: tuple[list[Branch], Space] | None = None

    def plan(
        self, study: Study, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Configuration | None:
        """The trial's plan if the objective has kept to it, and otherwise a new one."""
        plan, branches = self._plans.get(trial.number, (Configuration(), []))
        fixed = settled(trial)
        if name in plan and Configuration(plan | fixed) == plan:
            asked = branch_of({name: distribution})[name]
            weighed = [
                branch[name]
                for branch in branches
                if name in branch
                and all(n in branch and branch[n].matches(fixed[n]) for n in fixed)
            ]
            if (value := asked.matches(plan[name])) and _cover(weighed, asked):
                return Configuration({name: value[0]})
        return super().plan(study, trial, name, distribution)

    def _prepare(self, others: Sequence[FrozenTrial]) -> None:
        for trial in others:
            if trial.state.is_finished():
                self._plans.pop(trial.number, None)
        shown = whole(others)
        self._paths.learn(shown)
        self._whole = {trial.number for trial in shown}
        news = [branch_of(trial.distributions) for trial in others if not self._knows(trial)]
        if (outline := hull([self._outline, *news])) != self._outline:
            self._outline = outline
            self.search.change_space(outline)

    def _pick(
        self, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Configuration | None:
        asked = branch_of({**trial.distributions, name: distribution})
        branches = self._paths.onward(asked, settled(trial))
        if trial.number % EXPLORE_EVERY == EXPLORE_EVERY - 1:
            tried = [*(run.algorithm for run in self.search.runs), *self.search.pending]
            branches = self._paths.unexplored(branches, [*tried, settled(trial)]) or branches
        if self._onward is None or self._onward[0] != branches:
            self._onward = branches, Space(branches)  # The search is quicker in one that it knows.
        plan: Configuration | None = self.search.ask(within=self._onward[1])
        self._plans[trial.number] = plan or Configuration(), branches
        return plan

    def _label(self, trial: FrozenTrial) -> Configuration | None:
        """A trial that was cut short counts as its plan, so that this is not made again."""
        if trial.state.is_finished() and not trial.params:
            return None
        params = configuration_of(trial.params) if trial.number in self._whole else intended(trial)
        known = {n: value for n, value in params.items() if n in self._outline or n in self._names}
        return Configuration(known) or None

    def _lenient(self, price: Callable[[Any], float]) -> Callable[[Any], float]:
        """Until a trial has gone through a branch, a plan may lack what its price depends on."""

        def lenient(configuration: Configuration) -> float:
            try:
                self._last_price = price(configuration)
            except KeyError:
                if self._paths.has_shown(configuration):
                    raise
            return self._last_price

        return lenient


def _cover(weighed: Sequence[Any], asked: Any) -> bool:
    """Whether a plan weighed all that is asked for. A past that sampled a range lacks its ends."""
    values = list(asked.choices)
    for each in asked.ranges:
        values += each.at(np.linspace(0.05, 0.95, 10))
    return all(any(each.matches(value) for each in weighed) for value in values)
