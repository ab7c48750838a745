"""Choosing every parameter of a trial, while the objective asks for them one by one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from activmetal.history import Configuration, History, Space
from activmetal.optuna.branches import Branch, Paths, branch_of, hull
from activmetal.optuna.follower import Follower
from activmetal.optuna.trials import configuration_of, intended, planned, settled, whole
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
        self._onward: tuple[list[Branch], Space] | None = None

    def plan(
        self, study: Study, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Configuration | None:
        """The trial's plan if the objective has kept to it, and otherwise a new one."""
        if plan := planned(trial):
            expected = self._paths.asked.get(frozenset(plan), {})
            if expected.get(name) == distribution and intended(trial) == plan:
                offered = Space(branch_of({name: distribution}))
                if (value := offered.own_form(Configuration({name: plan[name]}))) in offered:
                    return value
        return super().plan(study, trial, name, distribution)

    def _prepare(self, others: Sequence[FrozenTrial]) -> None:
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
        branches = self._paths.onward({**trial.distributions, name: distribution}, settled(trial))
        if trial.number % EXPLORE_EVERY == EXPLORE_EVERY - 1:
            tried = [*(run.algorithm for run in self.search.runs), *self.search.pending]
            branches = self._paths.unexplored(branches, [*tried, settled(trial)]) or branches
        if self._onward is None or self._onward[0] != branches:
            self._onward = branches, Space(branches)  # The search is quicker in one that it knows.
        plan: Configuration | None = self.search.ask(within=self._onward[1])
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
                if frozenset(configuration) in self._paths.asked:
                    raise
            return self._last_price

        return lenient
