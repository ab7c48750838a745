"""The values that one parameter may take."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from activmetal.arrays import Floats
from activmetal.configuration import identity, is_number, likeness
from activmetal.errors import InputError
from activmetal.history.validation import builtin
from activmetal.text import nearest

TAIL = 1e-3
"""The share of an unbounded distribution that is cut off at each end."""


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included. They are whole if both ends are `int`.

    Args:
        low: The smallest.
        high: The largest.
        log: Whether to spread them evenly over the logarithm.
        step: The distance between neighbours, counted from `low`.
        distribution: One of SciPy's, to draw from in place of an even spread.
    """

    low: float
    high: float
    log: bool = False
    step: float | None = None
    distribution: Any = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("low", "high", "step"):
            object.__setattr__(self, name, builtin(getattr(self, name)))
        if not (is_number(self.low) and is_number(self.high) and self.low <= self.high):
            raise InputError(f"from {self.low!r} to {self.high!r} is no range of numbers")
        if self.log and self.low <= 0:
            raise InputError(f"a log scale must start above 0, not at {self.low!r}")
        if self.step is not None and not (is_number(self.step) and self.step > 0):
            raise InputError(f"a step must be above 0, not {self.step!r}")

    @cached_property
    def whole(self) -> bool:
        """Whether its values are `int`."""
        return all(type(end) is int for end in (self.low, self.high, self.step or 1))

    @cached_property
    def size(self) -> float:
        """How many values it has."""
        if step := self._step:
            return math.floor((self.high - self.low) / step + 1e-9) + 1
        return 1 if self.low == self.high else math.inf

    def values(self) -> list[Any]:
        """All of a finite range."""
        return self.nearest(self.low + np.arange(self.size) * (self._step or 0))

    def nearest(self, numbers: Floats) -> list[Any]:
        """The value of the range that is closest to each number."""
        numbers = np.clip(numbers, self.low, self.high)
        if not (step := self._step):
            return list(numbers.astype(float).tolist())
        steps = np.minimum(np.rint((numbers - self.low) / step), float(self.size - 1)).tolist()
        if self.whole:
            return [self.low + int(count) * step for count in steps]
        return [min(float(f"{self.low + count * step:.12g}"), float(self.high)) for count in steps]

    def at(self, shares: Floats) -> list[Any]:
        """The values that lie these shares of the way from `low` to `high`, on its scale."""
        low, high = self._ends
        places = low + shares * (high - low)
        return self.nearest(np.exp(places) if self.log else places)

    def share(self, number: float) -> float:
        """The reverse of `at`."""
        low, high = self._ends
        return ((math.log(number) if self.log else number) - low) / ((high - low) or 1)

    def sample(self, generator: np.random.Generator, count: int) -> list[Any]:
        """Values drawn at random."""
        if self.distribution is None:
            return self.at(generator.random(count))
        return self.nearest(self.distribution.ppf(generator.random(count)))

    def __contains__(self, value: Any) -> bool:
        if not (is_number(value) and self.low <= value <= self.high):
            return False
        steps = (value - self.low) / self._step if self._step else 0
        return abs(steps - round(steps)) < 1e-6

    def __str__(self) -> str:
        notes = [("whole", self.whole), ("log scale", self.log), (f"step {self.step}", self.step)]
        said = ", ".join(note for note, holds in notes if holds)
        return f"{self.low:.6g} to {self.high:.6g}" + (f" ({said})" if said else "")

    @property
    def _step(self) -> float | None:
        return self.step or (1 if self.whole else None)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """The first and last of separate values get as much room as the others."""
        half = (self._step or 0) / 2
        if self.log:
            return math.log(max(self.low - half, self.low / 2)), math.log(self.high + half)
        return self.low - half, self.high + half


@dataclass(frozen=True)
class Domain:
    """Ranges, separate choices, or both, as for a depth that is a number or None."""

    ranges: tuple[Range, ...] = ()
    choices: tuple[Any, ...] = ()

    @classmethod
    def given(cls, spec: Any) -> Domain:
        """From a list, a distribution of SciPy's or Optuna's, a range, or one fixed value."""
        spec = getattr(spec, "choices", spec) if not isinstance(spec, Domain) else spec
        if isinstance(spec, Domain):
            return spec
        if isinstance(spec, range) and len(spec) > 1:
            return cls(
                (Range(min(spec[0], spec[-1]), max(spec[0], spec[-1]), step=abs(spec.step)),)
            )
        if isinstance(spec, str) or not isinstance(spec, Iterable) or isinstance(spec, Mapping):
            spec = [_range(spec) if isinstance(spec, Mapping) else spec]
        items = [_as_range(builtin(item)) for item in spec]
        if isinstance(spec, set | frozenset):
            items.sort(key=repr)  # A seed must fix the picks.
        if not items:
            raise InputError("there is no value to choose; list some")
        choices = {identity(item): item for item in items if not isinstance(item, Range)}
        return cls(tuple(item for item in items if isinstance(item, Range)), (*choices.values(),))

    @classmethod
    def spanning(cls, values: Sequence[Any]) -> Domain:
        """The ranges that the numbers among these values span, and the others as choices."""
        kinds = set(map(type, values))
        choices = {}
        if kinds - {int, float} or not np.isfinite(np.array(values, float)).all():
            choices = {identity(value): value for value in values if not is_number(value)}
            values = list(filter(is_number, values))
        ints = sorted({value for value in values if type(value) is int}) if int in kinds else []
        floats = np.unique([v for v in values if type(v) is float] if ints else values).tolist()
        # Fractions below counts mean something else, as in scikit-learn's min_samples_split.
        apart = not ints or not floats or floats[-1] <= 1 < ints[0]
        ranges = []
        for ordered in (floats, ints) if apart else (sorted({*floats, *map(float, ints)}),):
            # Zero often switches off a parameter whose other values are on a log scale.
            if len(ordered) > 3 and ordered[0] == 0 and looks_logarithmic(ordered[1:], 1000):
                choices[identity(ordered[0])] = ordered.pop(0)
            if len(ordered) == 1:
                choices[identity(ordered[0])] = ordered[0]
            elif ordered:
                # So many multiples of one number are no accident.
                step = math.gcd(*ordered) if ordered is ints and len(ordered) > 4 else 1
                log = looks_logarithmic(ordered)
                ranges.append(Range(ordered[0], ordered[-1], log, step if step > 1 else None))
        return cls(tuple(ranges), (*choices.values(),))

    @property
    def size(self) -> float:
        """How many values it has."""
        return len(self.choices) + sum(each.size for each in self.ranges)

    def values(self) -> list[Any]:
        """All of a finite domain."""
        return [*self.choices, *(value for each in self.ranges for value in each.values())]

    def sample(self, generator: np.random.Generator, count: int) -> list[Any]:
        """Values drawn at random. A range weighs as much as four choices."""
        if len(self.ranges) == 1 and not self.choices:
            return self.ranges[0].sample(generator, count)
        weights = np.array([*(min(each.size, 4) for each in self.ranges), *[1] * len(self.choices)])
        parts = generator.choice(len(weights), count, p=weights / weights.sum()).tolist()
        drawn, first = [each.sample(generator, count) for each in self.ranges], len(self.ranges)
        return [
            drawn[part][i] if part < first else self.choices[part - first]
            for i, part in enumerate(parts)
        ]

    def near(self, value: Any, generator: np.random.Generator, spreads: Floats) -> list[Any]:
        """A value for each spread, a normal step away on its range. A choice is drawn anew."""
        for each in self.ranges:
            if value in each:
                # A step must be able to reach the next value.
                steps = np.maximum(spreads, 1 / each.size) * generator.normal(size=len(spreads))
                return each.at(np.clip(each.share(value) + steps, 0, 1))
        return self.sample(generator, len(spreads))

    def matches(self, value: Any) -> list[Any]:
        """Its own form of the value, such as 3.0 for 3, or nothing if the value is outside."""
        for key in (identity(value), likeness(value)):
            if key in self._by_key:
                return [self._by_key[key]]
        holding = [each for each in self.ranges if value in each]
        holding.sort(key=lambda each: each.whole != isinstance(value, int))
        return [round(value) if each.whole else float(value) for each in holding[:1]]

    def closest(self, value: Any) -> list[Any]:
        """As `matches`, but a number outside moves to the nearest number inside."""
        if (same := self.matches(value)) or not is_number(value):
            return same
        numbers = [each.nearest(np.array([value], float))[0] for each in self.ranges]
        numbers += filter(is_number, self.choices)
        return sorted(numbers, key=lambda number: abs(number - value))[:1]

    def __str__(self) -> str:
        return ", ".join([*map(str, self.ranges), *map(repr, self.choices)])

    @cached_property
    def _by_key(self) -> dict[Any, Any]:
        return {key(choice): choice for key in (likeness, identity) for choice in self.choices}


def looks_logarithmic(ordered: Sequence[float], least_ratio: float = 10) -> bool:
    """Whether distinct positive numbers centre nearer their geometric middle than the plain one."""
    low, high = ordered[0], ordered[-1]
    if low <= 0 or high < least_ratio * low:
        return False
    if len(ordered) == 2:
        return high >= 100 * low
    middle = math.sqrt(ordered[len(ordered) // 2]) * math.sqrt(ordered[(len(ordered) - 1) // 2])
    linear, log = (middle - low) / (high - low), math.log(middle / low) / math.log(high / low)
    return abs(log - 0.5) < abs(linear - 0.5)


def _range(spec: Mapping[str, Any]) -> Range:
    keys = ("low", "high", "log", "step")
    for key in spec:
        if key not in keys:
            raise InputError(f"a range has no {key!r}; {nearest(key, keys)}")
    if "low" not in spec or "high" not in spec:
        raise InputError("a range needs 'low' and 'high'")
    return Range(**spec)


def _as_range(item: Any) -> Any:
    """A distribution as a range, and anything else as it is."""
    if isinstance(item, Mapping) and {"low", "high"} <= item.keys():
        return _range(item)
    if all(hasattr(item, name) for name in ("low", "high", "log", "step")):
        unit_step = isinstance(item.step, int) and item.step == 1
        return (
            item
            if isinstance(item, Range)
            else Range(item.low, item.high, item.log, None if unit_step else item.step)
        )
    if not hasattr(item, "rvs"):
        return item
    if not hasattr(item, "ppf"):
        raise InputError("a distribution needs a ppf method, as SciPy's have")
    low, high = np.where(np.isfinite(item.support()), item.support(), item.ppf([TAIL, 1 - TAIL]))
    if not low <= high:
        raise InputError("its distribution is empty; check the arguments")
    kind = int if hasattr(item, "pmf") else float
    name = getattr(getattr(item, "dist", None), "name", "")
    if name in ("uniform", "randint", "loguniform", "reciprocal"):
        return Range(kind(low), kind(high), name in ("loguniform", "reciprocal"))
    log = looks_logarithmic([low, item.ppf(0.5), high])
    return Range(kind(low), kind(high), log, distribution=item)
