"""What every learner is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from activmetal.sklearn.losses import Array, as_logits, probabilities

Matrix = Any
"""Rows of features in single precision: an array, or a sparse array in CSR form."""

Model = Callable[[Matrix], Array]
"""From features to outputs: logits, or a standardised quantity."""

Step = tuple[Array, Callable[[], Model]]
"""The outputs for the validation rows, and a function that makes the model as it is now."""


@dataclass(frozen=True)
class Batch:
    """Training rows.

    Attributes:
        X: The features. The first `codes` columns hold the numbers of categories.
        y: A column per output, as a link encodes them.
        weights: The rows' weights.
        classify: Whether the outputs are logits.
        absolute: Whether the error of a quantity counts by its size.
    """

    X: Matrix
    y: Array
    weights: Array
    classify: bool = False
    absolute: bool = False
    codes: int = 0

    @property
    def mean(self) -> Array:
        """The weighted mean of each column of `y`."""
        return np.asarray(self.weights @ self.y / self.weights.sum())

    def outputs_for(self, expected: Array) -> Array:
        """The outputs that stand for these expected values of `y`."""
        if not self.classify:
            return expected
        if expected.shape[-1] == 1:
            expected = np.concatenate([1 - expected, expected], axis=-1)
        return as_logits(expected)

    def expected(self, outputs: Array) -> Array:
        """The inverse of `outputs_for`."""
        return probabilities(outputs)[:, -outputs.shape[1] :] if self.classify else outputs

    def logits_near_mean(self) -> tuple[Array, Array]:
        """The slope and offset of a line that stands in for `outputs_for` on least-squares fits."""
        mean = self.mean
        slope = 1 / max(0.02, float(np.mean(mean * (1 - mean))))
        return np.array(slope, np.float32), self.outputs_for(mean) - slope * mean


@dataclass(frozen=True)
class Effort:
    """How to train.

    Attributes:
        seed: Seeds whatever is random.
        hurry: How many times faster than usual to be, at some cost in accuracy.
        threads: How many threads to use.
    """

    seed: int = 0
    hurry: float = 1.0
    threads: int = 1


class Learner(ABC):
    """A family of models. Its fields are its parameters.

    Attributes:
        patience: The fewest steps without a gain after which to stop.
        most_hurry: How many times faster than usual it can be and still be of use.
        most_rows: The most training rows for which it is worth trying.
        rough: Whether its steps can be compared only once their logits are calibrated.
        erratic: Whether its models differ so much by chance that the folds' are worth keeping.
    """

    patience: ClassVar[int]
    most_hurry: ClassVar[float] = 1
    most_rows: ClassVar[float] = np.inf
    rough: ClassVar[bool] = False
    erratic: ClassVar[bool] = False

    @abstractmethod
    def steps(self, train: Batch, valid: Matrix, effort: Effort) -> Iterator[Step]:
        """Train, and pause after each step. It never sees the validation rows' target."""
