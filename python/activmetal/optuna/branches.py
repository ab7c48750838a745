"""The space of a define-by-run objective, as far as its trials and the past have shown it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from activmetal.history import History, Range, Space
from activmetal.optuna.trials import as_choice

MOST_VALUES = 64
"""A parameter with more values than this is not taken for a switch between branches."""

Branch = dict[str, Any]


def values_of(distribution: BaseDistribution) -> Any:
    """A distribution as `Space` takes it."""
    if isinstance(distribution, CategoricalDistribution):
        return [as_choice(choice) for choice in distribution.choices]
    return distribution


@dataclass(frozen=True, eq=False)
class Path:
    """Parameters that have been active together.

    Attributes:
        taken: The values that they had.
        offered: The values that they may have.
        own: Whether this study showed it. The past may have had another objective.
    """

    taken: Branch
    offered: Branch
    own: bool

    def narrowed(self, values: Branch) -> Path:
        """The same, with these values on offer for those parameters that it has."""
        return replace(self, offered={n: values.get(n, each) for n, each in self.offered.items()})


class Paths:
    """The ways through an objective that are known. Each set of active parameters is one.

    Attributes:
        asked: For each set that the study has shown, the distributions in its latest trial.
    """

    def __init__(self, history: History) -> None:
        spanned = Space.spanned_by(history).branches if history.has_params else []
        self._past = [Path(branch, branch, False) for branch in spanned]
        self._own: list[Path] = []
        self._latest: dict[str, BaseDistribution] = {}
        self.asked: dict[frozenset[str], dict[str, BaseDistribution]] = {}

    def learn(self, trials: Sequence[FrozenTrial]) -> None:
        """Take in all the whole trials of the study."""
        groups: dict[frozenset[str], list[FrozenTrial]] = {}
        for trial in trials:
            groups.setdefault(frozenset(trial.params), []).append(trial)
            self._latest |= trial.distributions
        self.asked = {names: group[-1].distributions for names, group in groups.items()}
        self._own = []
        for names, group in groups.items():
            offered = branch_of(self.asked[names])
            switches = [name for name in offered if offered[name].size <= MOST_VALUES]
            taken = {name: [as_choice(trial.params[name]) for trial in group] for name in switches}
            self._own.append(Path(_domains(taken), offered, True))

    def onward(
        self, asked: Mapping[str, BaseDistribution], settled: Mapping[str, Any]
    ) -> list[Branch]:
        """The branches in which a trial may end.

        Args:
            asked: What its objective has asked for so far.
            settled: The values that can no longer change, also of parameters yet to be asked for.
        """
        fixed = _domains({name: [value] for name, value in settled.items()})
        known = {name: fixed.get(name, each) for name, each in branch_of(asked).items()}
        latest = branch_of(self._latest)
        # Optuna lets a range differ between branches, but not a list of choices.
        choices = {name: each for name, each in latest.items() if each.choices}
        paths = [p.narrowed(choices | fixed) for p in self._own if known.keys() <= p.offered.keys()]
        paths += [p.narrowed(latest | fixed) for p in self._past if known.keys() & p.offered.keys()]
        return list(_split(paths, known))

    def unexplored(self, branches: list[Branch], tried: Sequence[Branch]) -> list[Branch]:
        """The branches behind choices that neither the past nor these configurations made."""

        def new(name: str, choices: Sequence[Any]) -> bool:
            past = [path.taken[name] for path in self._past if name in path.taken]
            if any(values.matches(choice) for values in past for choice in choices):
                return False
            return not any(name in each and each[name] in choices for each in tried)

        return [
            branch
            for branch in branches
            if any(each.choices and new(name, each.choices) for name, each in branch.items())
        ]


def _split(paths: list[Path], known: Branch) -> Iterator[Branch]:
    """Divide the paths by the parameters that switch between them, as a decision tree does.

    Each division covers all the values of its switch, so a wrong one hides no configuration.
    The trial that follows it shows the real path, and that corrects it.
    """
    guides = [path for path in paths if path.own] or paths
    shared = _shared(guides) | known
    switches = [name for name, values in shared.items() if values.size <= MOST_VALUES]
    for name in sorted(switches, key=lambda name: _variety(name, paths)):
        if len(groups := _groups(name, paths)) < 2:
            continue
        without = [path for path in paths if name not in path.taken]
        unseen = shared[name].values()
        for group in groups:
            if taken := [v for v in unseen if any(p.taken[name].matches(v) for p in group)]:
                unseen = [value for value in unseen if value not in taken]
                followed = group + without if any(path.own for path in group) else group
                yield from _split(followed, known | _domains({name: taken}))
        if unseen:
            yield shared | _domains({name: unseen})
        return
    overlaps = [len(path.offered.keys() & known.keys()) for path in guides]
    likeliest = [path for path, each in zip(guides, overlaps, strict=True) if each == max(overlaps)]
    yield from [path.offered | known for path in likeliest] or [known]


def _shared(paths: list[Path]) -> Branch:
    """The parameters that all these paths have, with the values that any of them offers."""
    names = [n for n in paths[0].offered if all(n in p.offered for p in paths)] if paths else []
    return hull({name: path.offered[name] for name in names} for path in paths)


def hull(branches: Iterable[Branch]) -> Branch:
    """For each parameter, all the choices that it has anywhere, and a range around its ranges."""
    merged: Branch = {}
    for branch in branches:
        for name, new in branch.items():
            if (old := merged.setdefault(name, new)) == new:
                continue
            values = [*old.choices, *new.choices]
            if ranges := {*old.ranges, *new.ranges}:
                low, high = min(each.low for each in ranges), max(each.high for each in ranges)
                around = Range(low, high, log=all(each.log for each in ranges))
                values += ranges if len(ranges) == 1 else [around]
            merged |= _domains({name: values})
    return merged


def _groups(name: str, paths: list[Path]) -> list[list[Path]]:
    """The paths that have a parameter, in groups that took none of the same values."""
    groups: list[list[Path]] = []
    for path in paths:
        if name not in path.taken:
            continue
        if path.taken[name].size > MOST_VALUES:
            return []
        values, joined = path.taken[name].values(), [path]
        for group in list(groups):
            if any(other.taken[name].matches(value) for other in group for value in values):
                groups.remove(group)
                joined = group + joined
        groups.append(joined)
    return groups


def _variety(name: str, paths: list[Path]) -> float:
    """A true switch takes one value on each path; another parameter only seems one by chance."""
    sizes = [(p.taken[name].size, p.offered[name].size) for p in paths if name in p.taken]
    return float(sum(taken + offered / 1000 for taken, offered in sizes) / (len(sizes) or 1))


def branch_of(distributions: Mapping[str, BaseDistribution]) -> Branch:
    """Optuna's distributions as a branch of a `Space`."""
    return _domains({name: values_of(each) for name, each in distributions.items()})


def _domains(values: Mapping[str, Iterable[Any]]) -> Branch:
    return Space(values).branches[0] if values else {}
