"""The space of a define-by-run objective, as far as its trials and the past have shown it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from activmetal.configuration import likeness
from activmetal.history import History, Range, Space
from activmetal.optuna.trials import as_choice

MOST_VALUES = 64
"""A parameter with more values than this is not taken for a switch between branches."""

Branch = dict[str, Any]
"""The values of each parameter, as in `Space.branches`."""


@dataclass(frozen=True, eq=False)
class Path:
    """Parameters that have been active together.

    Attributes:
        offered: The values that each may have.
        taken: The values that each did have, for those that could be switches.
        own: Whether this study showed it. The past may have had another objective.
    """

    offered: Branch
    taken: dict[str, set[Hashable]]
    own: bool

    def narrowed(self, values: Branch) -> Path:
        """The same, with these values on offer for those parameters that it has."""
        return replace(self, offered={n: values.get(n, each) for n, each in self.offered.items()})


class Paths:
    """The ways through an objective that are known. Each set of active parameters is one."""

    def __init__(self, history: History) -> None:
        self._past = [
            Path(branch, {n: {*map(likeness, branch[n].values())} for n in _few(branch)}, False)
            for branch in (Space.spanned_by(history).branches if history.has_params else ())
        ]
        self._own: dict[frozenset[str], Path] = {}
        self._latest: Branch = {}
        self._learned: set[int] = set()

    def learn(self, trials: Sequence[FrozenTrial]) -> None:
        """Take in the study's whole trials. One that is no longer among them is forgotten."""
        if not self._learned <= {trial.number for trial in trials}:
            self._own, self._learned = {}, set()
        for trial in trials:
            if trial.number in self._learned:
                continue
            names, offered = frozenset(trial.params), branch_of(trial.distributions)
            taken = self._own[names].taken if names in self._own else {}
            for name in _few(offered):
                taken.setdefault(name, set()).add(likeness(as_choice(trial.params[name])))
            self._own[names] = Path(offered, taken, True)
            self._latest |= offered
            self._learned.add(trial.number)

    def has_shown(self, names: Iterable[str]) -> bool:
        """Whether a trial of the study has had exactly these parameters."""
        return frozenset(names) in self._own

    def onward(self, asked: Branch, settled: Mapping[str, Any]) -> list[Branch]:
        """The branches in which a trial may end.

        Args:
            asked: What its objective has asked for so far.
            settled: The values that can no longer change, also of parameters yet to be asked for.
        """
        fixed = _domains({name: [value] for name, value in settled.items()})
        known = {name: fixed.get(name, each) for name, each in asked.items()}
        # Optuna lets a range differ between branches, but not a list of choices.
        own = {name: each for name, each in self._latest.items() if each.choices} | fixed
        past = self._latest | fixed
        paths = [p.narrowed(own) for p in self._own.values() if known.keys() <= p.offered.keys()]
        paths += [p.narrowed(past) for p in self._past if known.keys() & p.offered.keys()]
        return list(_split(paths, known))

    def unexplored(self, branches: list[Branch], tried: Sequence[Branch]) -> list[Branch]:
        """The branches behind choices that neither the past nor these configurations made."""
        made = {(name, likeness(value)) for each in tried for name, value in each.items()}
        made |= {(n, value) for path in self._past for n in path.taken for value in path.taken[n]}
        return [
            branch
            for branch in branches
            if any(
                each.choices and made.isdisjoint((name, likeness(c)) for c in each.choices)
                for name, each in branch.items()
            )
        ]


def branch_of(distributions: Mapping[str, BaseDistribution]) -> Branch:
    """Optuna's distributions as a branch of a `Space`."""
    return _domains(
        {
            name: [*map(as_choice, d.choices)] if isinstance(d, CategoricalDistribution) else d
            for name, d in distributions.items()
        }
    )


def hull(branches: Iterable[Branch]) -> Branch:
    """For each parameter, all the choices that it has anywhere, and a range around its ranges."""
    merged: Branch = {}
    for branch in branches:
        for name, new in branch.items():
            merged.setdefault(name, new)
            if (old := merged[name]) is new or old == new:
                continue
            values = [*old.choices, *new.choices]
            if ranges := {*old.ranges, *new.ranges}:
                low, high = min(each.low for each in ranges), max(each.high for each in ranges)
                around = Range(low, high, log=all(each.log for each in ranges))
                values += ranges if len(ranges) == 1 else [around]
            merged |= _domains({name: values})
    return merged


def _split(paths: list[Path], known: Branch) -> Iterator[Branch]:
    """Divide the paths by the parameters that switch between them, as a decision tree does.

    Each division covers all the values of its switch, so a wrong one hides no configuration.
    The trial that follows it shows the real path, and that corrects it.
    """
    guides = [path for path in paths if path.own] or paths
    shared = set.intersection(*(set(path.offered) for path in guides)) if guides else set()
    common = hull({n: v for n, v in path.offered.items() if n in shared} for path in guides) | known
    for name in sorted(_few(common), key=lambda name: (_variety(name, paths), common[name].size)):
        if len(groups := _groups(name, paths)) < 2:
            continue
        without = [path for path in paths if name not in path.taken]
        unseen = {likeness(value): value for value in common[name].values()}
        for taken, group in groups:
            if values := [unseen.pop(key) for key in list(unseen) if key in taken]:
                followed = group + without if any(path.own for path in group) else group
                yield from _split(followed, known | _domains({name: values}))
        if unseen:
            yield common | _domains({name: list(unseen.values())})
        return
    overlaps = [len(path.offered.keys() & known.keys()) for path in guides]
    likeliest = [path for path, each in zip(guides, overlaps, strict=True) if each == max(overlaps)]
    yield from [path.offered | known for path in likeliest] or [known]


def _groups(name: str, paths: list[Path]) -> list[tuple[set[Hashable], list[Path]]]:
    """The paths in groups that took none of the same values of a parameter, with those values."""
    groups: list[tuple[set[Hashable], list[Path]]] = []
    for path in paths:
        if taken := path.taken.get(name):
            met = [group for group in groups if group[0] & taken]
            groups = [group for group in groups if not group[0] & taken]
            members = [member for _, group in met for member in group]
            groups.append((taken.union(*(values for values, _ in met)), [*members, path]))
    return groups


def _variety(name: str, paths: list[Path]) -> int:
    """A true switch tends to take one value on a path, where another parameter takes many."""
    return max((len(path.taken.get(name, ())) for path in paths), default=0)


def _few(branch: Branch) -> list[str]:
    return [name for name, values in branch.items() if values.size <= MOST_VALUES]


def _domains(values: Mapping[str, Any]) -> Branch:
    return Space(values).branches[0] if values else {}
