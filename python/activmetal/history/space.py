"""The configurations that a search may propose."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress, product
from typing import Any

import numpy as np

from activmetal.arrays import Floats
from activmetal.configuration import Configuration, identity, is_number
from activmetal.errors import InputError
from activmetal.history.domain import Domain
from activmetal.history.history import History

Branch = dict[str, Domain]


class Space:
    """One or more branches, each of which gives its active parameters their values.

    Args:
        spec: A dictionary by parameter, as for `RandomizedSearchCV`, or a list of them for
            branches. A parameter has a list of choices, a distribution of SciPy's or Optuna's, a
            `range`, a dictionary with `low`, `high` and perhaps `log` and `step`, or one fixed
            value. A list may mix ranges and choices.

    Raises:
        InputError: If the space is empty, or a parameter has no value. It names the parameter.
    """

    def __init__(self, spec: Mapping[str, Any] | Sequence[Mapping[str, Any]] | Space) -> None:
        listed = spec.branches if isinstance(spec, Space) else spec
        listed = [listed] if isinstance(listed, Mapping) else listed
        if not isinstance(listed, Sequence) or not all(isinstance(b, Mapping) for b in listed):
            raise InputError("a space is a dictionary by parameter, or a list of them for branches")
        if not any(listed):
            raise InputError("the space is empty; give it a parameter")
        self.branches: list[Branch] = [
            {name: _domain(name, values) for name, values in branch.items()} for branch in listed
        ]

    @classmethod
    def spanned_by(cls, history: History) -> Space:
        """The ranges and choices of a history, with a branch for each set of active parameters."""
        if not history.has_params:
            raise InputError("the history has no parameters; read it with params, or give a space")
        members: dict[frozenset[str], list[Configuration]] = defaultdict(list)
        datasets: dict[frozenset[str], set[int]] = defaultdict(set)
        active = [frozenset(each) for each in history.configurations]
        for names, configuration in zip(active, history.configurations, strict=True):
            members[names].append(configuration)
        for row, column in zip(
            history.arrays.row.tolist(), history.arrays.column.tolist(), strict=True
        ):
            datasets[active[column]].add(row)

        def untuned(names: frozenset[str], wider: frozenset[str]) -> bool:
            """Whole studies lack some parameters, and no choice explains it."""
            apart = names < wider and datasets[names].isdisjoint(datasets[wider])
            return apart and _choices(members[names]) <= _choices(members[wider])

        for names in sorted(members, key=len):
            if wider := next((each for each in members if untuned(names, each)), None):
                members[wider] += members.pop(names)
        return cls([spanning(each) for names, each in members.items() if names])

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters in any branch."""
        return list(dict.fromkeys(chain.from_iterable(self.branches)))

    @property
    def size(self) -> float:
        """How many configurations it has, which is infinite with a continuous parameter."""
        return sum(math.prod(each.size for each in branch.values()) for branch in self.branches)

    def __iter__(self) -> Iterator[Configuration]:
        """Every configuration of a finite space."""
        for branch in self.branches:
            for values in product(*(domain.values() for domain in branch.values())):
                yield Configuration(zip(branch, values, strict=True))

    def __contains__(self, configuration: Mapping[str, Any]) -> bool:
        return self.branch_of(configuration) is not None

    def branch_of(self, configuration: Mapping[str, Any]) -> Branch | None:
        """The first branch that holds a configuration."""
        for branch in self.branches:
            if branch.keys() == configuration.keys() and _agreement(branch, configuration) == len(
                branch
            ):
                return branch
        return None

    def sample(self, generator: np.random.Generator, count: int) -> list[Configuration]:
        """Configurations drawn at random, from each branch alike. They may repeat."""
        drawn = []
        counts = generator.multinomial(count, np.full(len(self.branches), 1 / len(self.branches)))
        for branch, share in zip(self.branches, counts.tolist(), strict=True):
            columns = [domain.sample(generator, share) for domain in branch.values() if share]
            rows = zip(*columns, strict=True) if branch else [()] * share
            drawn += [Configuration(zip(branch, row, strict=True)) for row in rows]
        return drawn

    def neighbours(
        self, centre: Configuration, generator: np.random.Generator, spreads: Floats
    ) -> list[Configuration]:
        """A configuration for each spread, with some parameters moved by about that share."""
        centre = self.closest(centre, generator)
        branch = self.branch_of(centre) or {}
        free = [name for name, domain in branch.items() if domain.size > 1]
        if not free:
            return []
        columns = [branch[name].near(centre[name], generator, spreads) for name in free]
        # A choice changes everything at once, so it changes less often than a number.
        chances = [1 if branch[name].ranges else 0.25 for name in free]
        # Some neighbours differ in one parameter, and some in all.
        moved = generator.random((len(spreads), len(free))) < np.outer(
            generator.random(len(spreads)), chances
        )
        moved[np.arange(len(spreads)), generator.integers(len(free), size=len(spreads))] = True
        found = [
            Configuration(centre | dict(compress(zip(free, values, strict=True), row)))
            for values, row in zip(zip(*columns, strict=True), moved.tolist(), strict=True)
        ]
        if len(self.branches) > 1:  # What suits the shared parameters may suit another branch.
            for index in range(0, len(found), 8):
                other = self.branches[generator.integers(len(self.branches))]
                found[index] = _fitted_into(other, found[index], generator)
        return found

    def closest(
        self, configuration: Mapping[str, Any], generator: np.random.Generator
    ) -> Configuration:
        """A configuration of the space that is like this one. What it lacks is drawn at random."""
        return _fitted_into(self._likest(configuration), configuration, generator)

    def own_form(self, configuration: Configuration) -> Configuration:
        """The same with the space's types and objects, such as 3.0 for 3, where it has them."""
        branch = self._likest(configuration)
        return Configuration(
            (name, [*(branch[name].matches(value) if name in branch else ()), value][0])
            for name, value in configuration.items()
        )

    def describe(self) -> list[dict[str, str]]:
        """Each branch's parameters, with their values in words."""
        return [{name: str(domain) for name, domain in branch.items()} for branch in self.branches]

    def __repr__(self) -> str:
        return f"<Space of {self.describe()}>"

    def _likest(self, configuration: Mapping[str, Any]) -> Branch:
        def fit(branch: Branch) -> tuple[int, ...]:
            words = {n: v for n, v in configuration.items() if not is_number(v)}
            differing = len(branch.keys() ^ configuration.keys())
            return _agreement(branch, words), -differing, _agreement(branch, configuration)

        if len(self.branches) == 1:
            return self.branches[0]
        return self.branch_of(configuration) or max(self.branches, key=fit)


def spanning(configurations: Sequence[Mapping[str, Any]]) -> Branch:
    """For each parameter, the values that these configurations span."""
    names = dict.fromkeys(chain.from_iterable(configurations))
    return {
        name: Domain.spanning([each[name] for each in configurations if name in each])
        for name in names
    }


def _domain(name: Any, values: Any) -> Domain:
    if not isinstance(name, str):
        raise InputError(f"a parameter's name must be text, not {name!r}")
    try:
        return Domain.given(values)
    except InputError as error:
        raise InputError(f"the space of {name!r}: {error}") from None


def _fitted_into(
    branch: Branch, configuration: Mapping[str, Any], generator: np.random.Generator
) -> Configuration:
    values = {}
    for name, domain in branch.items():
        kept = domain.closest(configuration[name]) if name in configuration else []
        values[name] = (kept or domain.sample(generator, 1))[0]
    return Configuration(values)


def _agreement(branch: Branch, configuration: Mapping[str, Any]) -> int:
    return sum(
        name in branch and bool(branch[name].matches(v)) for name, v in configuration.items()
    )


def _choices(configurations: list[Configuration]) -> set[Any]:
    return {
        (name, identity(value))
        for configuration in configurations
        for name, value in configuration.items()
        if not is_number(value)
    }
