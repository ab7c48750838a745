"""Configurations as the arrays that models see."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from activmetal.arrays import Floats
from activmetal.configuration import Configuration, is_number, likeness
from activmetal.history.domain import Domain, looks_logarithmic
from activmetal.history.space import Branch, spanning


class Encoder:
    """A column for each parameter that is a number, and one for each that is a choice.

    A number is its place on its scale: from 0 to 1 within the branches, and beyond that outside
    them. A choice is a code from 0. A parameter that mixes the two has both columns, and "a
    number" is one of its choices. NaN means inactive.

    Args:
        branches: What is searched. It sets the scales.
        past: The configurations of the past runs, which may have other parameters and values.

    Attributes:
        categorical: Which columns hold codes.
        parameters: The parameter of each column.
    """

    def __init__(self, branches: Sequence[Branch], past: Sequence[Configuration]) -> None:
        self._scales: dict[str, tuple[float, float, bool]] = {}
        self._codes: dict[str, dict[Any, int]] = {}
        spanned = spanning(past)
        for name in dict.fromkeys(chain(*branches, spanned)):
            domains = [branch[name] for branch in branches if name in branch]
            before = spanned.get(name, Domain())
            if scale := _scale(domains) or _scale([*domains, before]):
                self._scales[name] = scale
            everything = [*domains, before]
            words = [likeness(c) for each in everything for c in each.choices if not is_number(c)]
            if words or not scale:
                self._codes[name] = {word: code for code, word in enumerate(dict.fromkeys(words))}
        self.parameters = [*self._scales, *self._codes]
        self.categorical = np.arange(len(self.parameters)) >= len(self._scales)

    def suits(self, branches: Sequence[Branch]) -> bool:
        """Whether it knows each choice of these branches, and each scale to within a factor 2."""
        for name in dict.fromkeys(chain(*branches)):
            domains = [branch[name] for branch in branches if name in branch]
            words = {likeness(c) for each in domains for c in each.choices if not is_number(c)}
            if not words <= self._codes.get(name, {}).keys():
                return False
            if scale := _scale(domains):
                low, high, log = self._scales.get(name, (0, 0, None))
                if log != scale[2] or not 0.5 <= (scale[1] - scale[0]) / (high - low) <= 2:
                    return False
        return True

    def __call__(self, configurations: Sequence[Configuration]) -> Floats:
        """Configurations × columns."""
        points = np.empty((len(configurations), len(self.parameters)))
        for column, (name, (low, high, log)) in enumerate(self._scales.items()):
            values = [each.get(name) for each in configurations]
            if name in self._codes or not {int, float, type(None)}.issuperset(map(type, values)):
                values = [value if is_number(value) else None for value in values]
            numbers = np.array(values, float)
            if log:  # Zero and less lie a little below the scale.
                numbers = np.log(np.where(numbers <= 0, np.exp(low - (high - low) / 4), numbers))
            points[:, column] = (numbers - low) / (high - low)
        for column, (name, codes) in enumerate(self._codes.items(), len(self._scales)):
            points[:, column] = [
                codes.get(likeness(each[name]), len(codes)) if name in each else np.nan
                for each in configurations
            ]
        return points


def _scale(domains: Sequence[Domain]) -> tuple[float, float, bool] | None:
    """The ends, as logarithms on a log scale, if the domains have two different numbers."""
    ranges = [each for domain in domains for each in domain.ranges]
    numbers = {choice for domain in domains for choice in domain.choices if is_number(choice)}
    ordered = sorted(numbers.union(*((each.low, each.high) for each in ranges)))
    if len(ordered) < 2:
        return None
    positive = [number for number in ordered if number > 0]
    if len(positive) < 2 or ordered[0] < 0:
        log = False
    else:
        log = any(each.log for each in ranges) if ranges else looks_logarithmic(positive)
    if log:
        return float(np.log(float(positive[0]))), float(np.log(float(positive[-1]))), True
    return float(ordered[0]), float(ordered[-1]), False
