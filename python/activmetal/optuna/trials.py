"""What Optuna's studies and trials say, in the terms of a search."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from optuna import Study
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from activmetal.errors import InputError
from activmetal.history import Configuration, Direction

PLAN = "activmetal:plan"
"""The system attribute that holds what a running trial is about to suggest."""


def direction_of(study: Study) -> Direction:
    """The direction of a study's only objective."""
    if len(study.directions) > 1:
        raise InputError(f"study {study.study_name!r} has several objectives; a search has one")
    return "maximize" if study.direction == StudyDirection.MAXIMIZE else "minimize"


def score_of(trial: FrozenTrial) -> float | None:
    """The value of a complete and feasible trial. That of a pruned one is not final."""
    if trial.state != TrialState.COMPLETE or not math.isfinite(trial.values[0]):
        return None
    # Samplers store a list, and `Trial.set_constraint` an attribute for each constraint.
    attributes = trial.system_attrs
    constraints = [value for key, value in attributes.items() if key.startswith("constraints:")]
    constraints += attributes.get("constraints") or ()
    return None if any(each > 0 for each in constraints) else float(trial.values[0])


def seconds_of(trial: FrozenTrial) -> float | None:
    """How long a finished trial took. The clock may have been set back meanwhile."""
    return None if trial.duration is None else max(0.0, trial.duration.total_seconds())


def stamp(trial: FrozenTrial) -> tuple[Any, ...]:
    """What tells a trial from those of other studies too."""
    return trial.number, trial.datetime_start


def as_choice(value: Any) -> Any:
    """To Optuna NaN is a choice like any other; to a search it would mean inactive."""
    return "nan" if isinstance(value, float) and math.isnan(value) else value


def configuration_of(params: Mapping[str, Any]) -> Configuration:
    """A trial's parameters, with their types."""
    return Configuration({name: as_choice(value) for name, value in params.items()})


def settled(trial: FrozenTrial) -> Configuration:
    """What a trial has suggested, and what it was enqueued with."""
    return configuration_of({**trial.system_attrs.get("fixed_params", {}), **trial.params})


def intended(trial: FrozenTrial) -> Configuration:
    """What is settled, and the plan for the rest, in which an object is its repr."""
    plan = Configuration.from_stored(trial.system_attrs.get(PLAN, {}))
    return Configuration(plan | settled(trial))


def store_plan(study: Study, trial: FrozenTrial, plan: Configuration) -> None:
    """Show a plan to every process, in the way that Optuna's own samplers keep notes."""
    study._storage.set_trial_system_attr(trial._trial_id, PLAN, plan.stored())


def all_trials(study: Study) -> list[FrozenTrial]:
    """Every trial. `HyperbandPruner` hands samplers a subclass that shows one bracket."""
    return Study.get_trials(study, deepcopy=False)


def whole(trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
    """The finished trials, less those that seem to have ended before their last suggestion."""
    finished = [trial for trial in trials if trial.state.is_finished() and trial.params]
    every = {frozenset(trial.params) for trial in finished}
    complete = {frozenset(each.params) for each in finished if each.state == TrialState.COMPLETE}
    short = {names for names in every - complete if any(names < other for other in every)}
    return [trial for trial in finished if frozenset(trial.params) not in short]
