"""An Optuna sampler that learns from past studies, and the history that it learns from."""

from __future__ import annotations

import contextlib
import math
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import Direction, History
from activmetal.search import Search
from activmetal.strategies import Strategy
from activmetal.surrogates.task import Cost
from activmetal.text import nearest

try:
    from optuna import Study
    from optuna.distributions import BaseDistribution, CategoricalDistribution
    from optuna.samplers import BaseSampler, TPESampler
    from optuna.study import StudyDirection
    from optuna.trial import FrozenTrial, TrialState
except ImportError as error:
    raise ImportError("this needs Optuna: pip install optuna") from error

__all__ = ["ActiveSampler", "history_from_studies"]


def history_from_studies(
    studies: Iterable[Study] | Mapping[str, Study], param: str = "algorithm"
) -> History:
    """A history with a row per study and a column per value of the parameter `param`.

    Trials with the same parameters are averaged. Where other parameters vary too, an algorithm
    gets the score of its best setting. Failed and pruned trials give no score.
    """
    if isinstance(studies, Study):
        studies = [studies]
    named = (
        list(studies.items())
        if isinstance(studies, Mapping)
        else [(study.study_name, study) for study in studies]
    )
    if len(dict(named)) < len(named):
        raise InputError("two studies have the same name; pass a dict that names each one")
    directions = {_direction(study) for _, study in named}
    if len(directions) != 1:
        raise InputError("a history needs one or more studies, all with the same direction")
    direction = directions.pop()
    scores, seconds = {}, {}
    for name, study in named:
        trials = [trial for trial in study.trials if param in trial.params and _has_score(trial)]
        scores[name], seconds[name] = _summarise(trials, param, direction)
    if not any(scores.values()):
        known = {name for _, study in named for trial in study.trials for name in trial.params}
        hint = "" if param in known else f"; {nearest(param, sorted(known))}"
        raise InputError(f"no complete trial has a parameter {param!r}{hint}")
    return History(_table(scores), direction, _table(seconds))


class ActiveSampler(BaseSampler):
    """Choose the categorical parameter `param` by a `Search`, and the others by `fallback`.

    No choice is repeated, whether it is complete, failed, pruned or still running, until all have
    been tried. Then the study stops or, if it has other parameters, `fallback` takes over.
    What has been tried is read from the study, so a stored study resumes.

    Args:
        history: Past scores, with the parameter's choices as algorithms.
        param: The name given to `trial.suggest_categorical`.
        fallback: By default, Optuna's TPE.
        strategy, cost, seed: As for `Search`.
    """

    def __init__(
        self,
        history: History,
        param: str = "algorithm",
        *,
        fallback: BaseSampler | None = None,
        strategy: str | Strategy = "auto",
        cost: Cost = "evaluations",
        seed: int = 0,
    ) -> None:
        self.history, self.param = history, param
        self.strategy, self.cost, self.seed = strategy, cost, seed
        self.fallback = fallback or TPESampler(seed=seed)
        self._lock = threading.Lock()
        self._searches: dict[Study, Search] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_lock": None, "_searches": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        space = self.fallback.infer_relative_search_space(study, trial)
        return {name: values for name, values in space.items() if name != self.param}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self.fallback.sample_relative(study, trial, search_space)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if param_name == self.param:
            if not isinstance(param_distribution, CategoricalDistribution):
                raise InputError(f"{self.param!r} must come from trial.suggest_categorical")
            choices = self._by_label(param_distribution.choices)
            with self._lock:
                label = self._ask(study, choices)
            if label is not None:
                return choices[label]
        return self.fallback.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self.fallback.before_trial(study, trial)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self.fallback.after_trial(study, trial, state, values)
        trials = study.get_trials(deepcopy=False)
        names = {name for each in trials for name in each.params}
        if state == TrialState.COMPLETE and self.param not in names:
            hint = nearest(self.param, sorted(names))
            warnings.warn(
                f"no trial suggests {self.param!r}, so the history is unused; {hint}", stacklevel=2
            )
        choices = trial.distributions.get(self.param)
        if names == {self.param} and isinstance(choices, CategoricalDistribution):
            tried = {each.params[self.param] for each in trials if each.params}
            if tried >= set(choices.choices):
                with contextlib.suppress(RuntimeError):  # Outside `optimize` nothing can stop.
                    study.stop()

    def reseed_rng(self) -> None:
        self.fallback.reseed_rng()

    def _by_label(self, choices: Sequence[Any]) -> dict[Any, Any]:
        """Each choice under its name in the history, which is text if that came from a file."""
        known = self.history.scores.columns
        labels = {choice if choice in known else str(choice): choice for choice in choices}
        if len(self.history.scores) and not known.isin(list(labels)).any():
            raise InputError(
                f"no choice of {self.param!r} is in the history, such as {choices[0]!r}; "
                f"{nearest(choices[0], known)}"
            )
        return labels

    def _ask(self, study: Study, choices: dict[Any, Any]) -> Any:
        sign = 1 if _direction(study) == self.history.direction else -1
        if study not in self._searches:
            self._searches = {
                study: Search(self.history, self.strategy, list(choices), self.cost, self.seed)
            }
        search = self._searches[study]
        labels = {choice: label for label, choice in choices.items()}
        told, running = {run.algorithm for run in search.runs}, set()
        for trial in study.get_trials(deepcopy=False):
            if (
                self.param not in trial.params
                or (label := labels[trial.params[self.param]]) in told
            ):
                continue
            if not trial.state.is_finished():
                running.add(label)
                continue
            told.add(label)
            if _has_score(trial):
                search.tell(label, sign * trial.values[0], _seconds(trial))
            else:
                search.fail(label, _seconds(trial), trial.state.name.lower())
        # What another process is running stays pending here too, until its result is stored.
        while (label := search.ask()) in running:
            pass
        return label


def _direction(study: Study) -> Direction:
    if len(study.directions) > 1:
        raise InputError(f"study {study.study_name!r} has several objectives; a search has one")
    return "maximize" if study.direction == StudyDirection.MAXIMIZE else "minimize"


def _has_score(trial: FrozenTrial) -> bool:
    return trial.state == TrialState.COMPLETE and math.isfinite(trial.values[0])


def _seconds(trial: FrozenTrial) -> float | None:
    # The clock may have been set back during the trial.
    return None if trial.duration is None else max(0.0, trial.duration.total_seconds())


def _summarise(
    trials: list[FrozenTrial], param: str, direction: Direction
) -> tuple[dict[str, float], dict[str, float]]:
    """The score and the mean seconds of each algorithm."""
    runs = pd.DataFrame(
        [
            (str(t.params[param]), repr(sorted(t.params.items())), t.value, _seconds(t))
            for t in trials
        ],
        columns=["algorithm", "setting", "score", "seconds"],
    )
    settings = runs.groupby(["algorithm", "setting"], sort=False)["score"].mean()
    scores = settings.groupby("algorithm", sort=False).agg(
        "max" if direction == "maximize" else "min"
    )
    return dict(scores), dict(runs.groupby("algorithm", sort=False)["seconds"].mean())


def _table(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), index=list(rows), dtype=float)
