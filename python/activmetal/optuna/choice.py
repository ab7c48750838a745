"""Choosing the value of one categorical parameter, from a history that names its values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from activmetal.errors import InputError
from activmetal.history import Configuration, History
from activmetal.optuna.follower import Follower
from activmetal.optuna.trials import as_choice, configuration_of, intended
from activmetal.search import Search
from activmetal.text import nearest


class OneChoice(Follower):
    """Each choice is an algorithm, under its name in the history or else as text.

    Args:
        history: Past scores, with the choices as algorithms.
        sign: As for `Follower`.
        param: The parameter's name.
        choices: Its values.
        options: For the `Search`.
    """

    def __init__(
        self, history: History, sign: int, param: str, choices: Sequence[Any], **options: Any
    ) -> None:
        known = history.algorithms
        named = {c if c is not None and c in known else str(c): as_choice(c) for c in choices}
        if len(history.datasets) and not known.isin(list(named)).any():
            raise InputError(
                f"no choice of {param!r} is in the history, such as {choices[0]!r}; "
                f"{nearest(choices[0], known)}"
            )
        super().__init__(Search(history, candidates=list(named), **options), sign)
        self.param, self._choices = param, named
        # A stored plan has the repr of an object in its place.
        self._labels = {repr(c): label for label, c in named.items() if type(c) is not str}
        self._labels |= {choice: label for label, choice in named.items()}

    def _pick(
        self, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Configuration | None:
        label = self.search.ask()
        return None if label is None else Configuration({name: self._choices[label]})

    def _label(self, trial: FrozenTrial) -> Any:
        params = configuration_of(trial.params) if trial.state.is_finished() else intended(trial)
        return self._labels.get(params[self.param]) if self.param in params else None
