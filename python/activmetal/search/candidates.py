"""What a search chooses among: a list, or a space from which it draws a pool for each pick."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from activmetal.arrays import Floats
from activmetal.configuration import as_label, likeness
from activmetal.errors import InputError
from activmetal.history import Configuration, History, Space
from activmetal.text import nearest

LARGEST_LIST = 2000
"""A space of up to this many configurations is searched as a list."""
PAST_PER_STUDY, MOST_PAST = 3, 64
RANDOM = 128
NEIGHBOURS = (80, 32, 16, 16, 16)
"""Of the best result, the second best, and so on."""
CLIMB = (0.3, 0.2, 0.1)
"""The step sizes of the climb towards what the past studies agree on."""
SPREAD = (0.01, 0.4)

Promise = Callable[[Sequence[Configuration]], Floats | None]
"""How good the past studies expect configurations to be, or None if they cannot tell."""


def choose_among(
    history: History, candidates: Iterable[Any] | None, given: Any, seed: int
) -> tuple[Space | None, Listed | Open]:
    """A search's space, if it has one, and its candidates."""
    if candidates is not None and given is not None:
        raise InputError("give candidates or a space, not both")
    if given is None and (candidates is not None or not history.is_log):
        return None, Listed(
            history, history.algorithms.tolist() if candidates is None else candidates
        )
    space = Space.spanned_by(history) if given is None else Space(given)
    if space.size > LARGEST_LIST:
        return space, Open(history, space, seed)
    return space, Listed(history, space)


class Listed:
    """Names or configurations, which are all known from the start."""

    def __init__(self, history: History, candidates: Iterable[Any]) -> None:
        if isinstance(candidates, str | Configuration):
            raise InputError(f"candidates must be a list, such as [{candidates!r}]")
        self.members = dict.fromkeys(map(as_label, candidates))
        if not self.members:
            raise InputError("there is no algorithm to choose from; give candidates or a space")
        self._history = history

    def __contains__(self, algorithm: Hashable) -> bool:
        return algorithm in self.members

    def pool(self, best_first: Sequence[Any], tried: int, promise: Promise) -> Iterable[Any]:
        """The algorithms to weigh for the next pick."""
        return self.members

    def label(self, algorithm: Any) -> Any:
        """The search's own form of an algorithm that is told."""
        algorithm = as_label(algorithm)
        if isinstance(algorithm, Hashable) and algorithm in self.members:
            return algorithm
        if isinstance(algorithm, Configuration) and (self._history.has_params or self._alike):
            _check_parameters(algorithm, [*self._alike.values(), *self._history.configurations])
            return self._alike.get(_loosely(algorithm), algorithm)
        if isinstance(algorithm, Hashable) and algorithm in self._history.algorithms:
            return algorithm
        raise InputError(f"unknown algorithm {algorithm!r}; {nearest(algorithm, self.members)}")

    @cached_property
    def _alike(self) -> dict[Hashable, Configuration]:
        return {_loosely(each): each for each in self.members if isinstance(each, Configuration)}


class Open:
    """A space with too many configurations to list."""

    def __init__(self, history: History, space: Space, seed: int) -> None:
        self._history, self.space, self._seed = history, space, seed
        self._suggested: list[Configuration] | None = None

    def __contains__(self, algorithm: Hashable) -> bool:
        """What the user ran and told counts, also where the search would not have proposed it."""
        return True

    def pool(self, best_first: Sequence[Any], tried: int, promise: Promise) -> Iterable[Any]:
        """What the past studies suggest, random points, and neighbours of the best so far.

        It depends only on the seed and the algorithms tried, so a resumed search repeats it.
        """
        if self._suggested is None:
            self._suggested = [*self._past_winners, *self._climb(promise)]
        generator = np.random.default_rng([self._seed, tried])
        pool = [*self._suggested, *self.space.sample(generator, RANDOM)]
        for centre, count in zip(best_first, NEIGHBOURS, strict=False):
            spreads = np.geomspace(*SPREAD, count)
            pool += self.space.neighbours(self._history.describe(centre), generator, spreads)
        return pool

    def label(self, algorithm: Any) -> Any:
        """The search's own form of an algorithm that is told."""
        algorithm = as_label(algorithm)
        if not isinstance(algorithm, Configuration):
            if isinstance(algorithm, Hashable) and algorithm in self._history.algorithms:
                return algorithm
            raise InputError(f"this search takes dictionaries of parameters, not {algorithm!r}")
        if algorithm not in self.space:
            _check_parameters(algorithm, [*self.space.branches, *self._history.configurations])
        return self.space.own_form(algorithm)

    def _climb(self, promise: Promise) -> list[Configuration]:
        """Each round's most promising configurations, which need not have been run by anyone."""
        generator, found = np.random.default_rng(self._seed), []
        pool = [*self._past_winners, *self.space.sample(generator, RANDOM)]
        for spread in (*CLIMB, None):
            if (values := promise(pool)) is None:
                break
            pool = [pool[index] for index in np.argsort(-values, kind="stable")[:8]]
            found += pool
            for centre in pool[:4] if spread else ():
                pool += self.space.neighbours(centre, generator, np.full(32, spread))
        return found

    @cached_property
    def _past_winners(self) -> list[Configuration]:
        runs, generator = self._history.arrays, np.random.default_rng(self._seed)
        runs = runs.take(~np.isnan(runs.score))
        runs = runs.take(np.lexsort((-self._history.sign * runs.score, runs.row)))
        rank = np.arange(len(runs)) - np.searchsorted(runs.row, runs.row)
        order = np.lexsort((generator.random(len(runs)), rank))
        columns = dict.fromkeys(runs.column[order[rank[order] < PAST_PER_STUDY]].tolist())
        past = [self._history.configurations[column] for column in list(columns)[:MOST_PAST]]
        moved = [self.space.closest(winner, generator) for winner in past]
        # The history's own objects are found in it fastest.
        return [old if old == new else new for old, new in zip(past, moved, strict=True)]


def _loosely(configuration: Configuration) -> Hashable:
    return frozenset((name, likeness(value)) for name, value in configuration.items())


def _check_parameters(configuration: Configuration, known: Iterable[Iterable[str]]) -> None:
    names = dict.fromkeys(name for each in known for name in each)
    for name in configuration:
        if name not in names:
            raise InputError(f"unknown parameter {name!r}; {nearest(name, names)}")
