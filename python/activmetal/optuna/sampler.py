"""The sampler."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optuna import Study, TrialPruned
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from activmetal.errors import InputError
from activmetal.history import History
from activmetal.optuna.choice import OneChoice
from activmetal.optuna.follower import Follower
from activmetal.optuna.stopping import Stopper
from activmetal.optuna.studies import by_value
from activmetal.optuna.trials import (
    all_trials,
    configuration_of,
    direction_of,
)
from activmetal.optuna.tuner import Tuner
from activmetal.strategies import Strategy, resolve
from activmetal.text import nearest


class ActiveSampler(BaseSampler):
    """Propose a trial's parameters by a `Search`, which learns from past studies.

    Nothing is repeated, whether it is complete, failed, pruned or still running, until everything
    has been tried. Then `fallback` takes over or, if one choice is all there is to make, the study
    stops. What has been tried is read from the study, so a stored study resumes.

    Args:
        history: Past runs, as from `history_from_studies`. Without any, this is a plain Bayesian
            optimiser. Its direction may differ from the study's.
        param: Choose only this categorical parameter, and leave the others to `fallback`. For a
            history of names without parameters, it is "algorithm" by default.
        fallback: By default, Optuna's TPE.
        strategy: As for `Search`.
        cost: As for `Search`. The seconds are the trials' durations.
        seed: As for `Search`.
        features: The new dataset's, as for `Search`.
    """

    def __init__(
        self,
        history: History | None = None,
        param: str | None = None,
        *,
        fallback: BaseSampler | None = None,
        strategy: str | Strategy = "auto",
        cost: str | Mapping[Any, float] | Callable[[Any], float] = "evaluations",
        seed: int = 0,
        features: Mapping[str, Any] | None = None,
    ) -> None:
        history = History([], "maximize") if history is None else history
        if not isinstance(history, History):
            raise InputError("the sampler needs a History, such as history_from_studies makes")
        if param is None and len(history.algorithms) and not history.has_params:
            param = "algorithm"
        elif param is not None and history.is_log:
            history = by_value(history, param, history.datasets)
        resolve(strategy)
        self.history, self.param, self.features = history, param, features
        self.strategy, self.cost, self.seed = strategy, cost, seed
        self.fallback = fallback or TPESampler(seed=seed)
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = threading.Lock()
        self._follower: tuple[Any, Follower] | None = None
        past = (name for each in self.history.configurations for name in each)
        self._parameters = list(dict.fromkeys(past)) if self.param is None else [self.param]
        self._stopper = Stopper(self._parameters)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """The parameters that `fallback` samples together, which are none without `param`."""
        if self.param is None:
            return {}
        space = self.fallback.infer_relative_search_space(study, trial)
        return {name: values for name, values in space.items() if name != self.param}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        """The values that `fallback` gives them."""
        if self.param is None:
            return {}
        values = self.fallback.sample_relative(study, trial, search_space)
        return {name: value for name, value in values.items() if name != self.param}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """The value of one parameter, given those that the trial already has."""
        if self.param not in (None, param_name):
            return self.fallback.sample_independent(study, trial, param_name, param_distribution)
        with self._lock:
            follower = self._follower_of(study, param_name, param_distribution)
            plan = follower.plan(study, trial, param_name, param_distribution)
        if plan is not None:
            return _own_form(plan[param_name], param_distribution)
        if self._stopper.stop_beside_others(study):
            raise TrialPruned("every choice has been tried or is running")
        # Optuna's models cannot read a trial whose choice is no longer offered.
        before = [each.distributions.get(param_name) for each in all_trials(study)]
        changed = any(each not in (None, param_distribution) for each in before)
        sampler = RandomSampler(self.seed + trial.number) if changed else self.fallback
        return sampler.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        """Let no further trial start beside this one, if it will take the last choice."""
        self.fallback.before_trial(study, trial)
        self._stopper.begin(study, trial)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """Stop the study if there is nothing left to choose, and warn of a history unused."""
        self._stopper.end(study, trial)
        self.fallback.after_trial(study, trial, state, values)
        if state == TrialState.COMPLETE and trial.params.keys().isdisjoint(self._parameters):
            self._warn_if_unused(study)

    def reseed_rng(self) -> None:
        """Reseed `fallback`. The search's picks differ anyway, as it knows what is running."""
        self.fallback.reseed_rng()

    def _follower_of(self, study: Study, name: str, distribution: BaseDistribution) -> Follower:
        sign = 1 if direction_of(study) == self.history.direction else -1
        key = study.study_name, sign, self.param and distribution
        if self._follower and self._follower[0] == key and self._follower[1].follows(study):
            return self._follower[1]
        options = {name: vars(self).get(name) for name in ("strategy", "cost", "seed", "features")}
        follower: Follower
        if self.param is None:
            follower = Tuner(self._past_of(study), sign, {name: distribution}, **options)
        elif isinstance(distribution, CategoricalDistribution):
            follower = OneChoice(self.history, sign, name, distribution.choices, **options)
        else:
            raise InputError(f"{self.param!r} must come from trial.suggest_categorical")
        self._follower = key, follower
        return follower

    def _past_of(self, study: Study) -> History:
        """A study that resumes may find itself in the history, where it would count twice."""
        history, name = self.history, study.study_name
        if name not in history.datasets:
            return history
        tried = {configuration_of(trial.params) for trial in all_trials(study)}
        runs = history.runs
        same = tried.issuperset(runs["algorithm"][runs["dataset"] == name])
        return history.without([name]) if same else history

    def _warn_if_unused(self, study: Study) -> None:
        names = {name for trial in all_trials(study) for name in trial.params}
        if self._parameters and names.isdisjoint(self._parameters):
            name = self._parameters[0]
            others = " or another parameter of the past" if len(self._parameters) > 1 else ""
            warnings.warn(
                f"no trial suggests {name!r}{others}, so the history is unused; "
                f"{nearest(name, sorted(names))}",
                stacklevel=3,
            )


def _own_form(value: Any, distribution: BaseDistribution) -> Any:
    """The very object that the objective offered."""
    if not isinstance(distribution, CategoricalDistribution):
        return value
    wanted = configuration_of({"value": value})
    return next(c for c in distribution.choices if configuration_of({"value": c}) == wanted)
