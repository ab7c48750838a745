"""What `ActiveSearchCV` chooses among, checked against its history before anything is fitted."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from activmetal.errors import InputError
from activmetal.history import History, Space
from activmetal.text import nearest


def named_estimators(given: Any) -> dict[Hashable, Any]:
    """Estimators by name, from a dictionary or from pairs.

    Raises:
        InputError: If they have no names, or two share one.
    """
    pairs = given.items() if isinstance(given, Mapping) else given
    if not isinstance(pairs, Collection) or not pairs or not all(map(_is_named, pairs)):
        raise InputError(
            'give one estimator and a space; several must be named, as in {"svm": SVC()}'
        )
    named = dict(pairs)
    if len(named) < len(pairs):
        raise InputError("two estimators have the same name; give each its own")
    return named


def maximising(history: History | None) -> History:
    """Larger is better for every scorer, whichever way the history's own metric goes."""
    if history is None:
        return History([], "maximize")
    if not isinstance(history, History):
        raise InputError(
            "history must be a History or None; the values of parameters go in space=..."
        )
    if history.direction == "minimize":
        history = copy(history)
        history.direction = "maximize"
        history.arrays = replace(history.arrays, score=-history.arrays.score)
    return history


def check_names(names: Collection[Hashable], known: Collection[Hashable], what: str) -> None:
    """Refuse a history that could teach nothing, since it spells every name in another way."""
    if len(known) and not any(name in known for name in names):
        first = next(iter(names))
        raise InputError(f"no {what} is in the history, such as {first!r}; {nearest(first, known)}")


def checked_space(estimator: Any, given: Any, history: History) -> Space:
    """The space that is given, or else that the history spans.

    Raises:
        InputError: If there is neither, or the estimator lacks one of its parameters.
    """
    if len(history.arrays) and not history.has_params:
        raise InputError("the history has no parameters; read it with params=..., or give None")
    if given is None and not history.has_params:
        raise InputError("give space=..., or a history of tuning runs that spans one")
    space = Space.spanned_by(history) if given is None else Space(given)
    known = dict.fromkeys(name for each in history.configurations for name in each)
    check_names([name for branch in space.branches for name in branch], known, "parameter")
    for branch in filter(None, space.branches):
        (example,) = Space(branch).sample(np.random.default_rng(0), 1)
        try:
            clone(estimator).set_params(**clone(dict(example), safe=False))
        except (ValueError, AttributeError) as error:
            advice = "give space=... with the estimator's own names and objects"
            raise InputError(f"{error}" if given else f"{error} To mend that, {advice}") from None
    return space


def _is_named(pair: object) -> bool:
    return isinstance(pair, tuple | list) and len(pair) == 2 and hasattr(pair[1], "fit")
