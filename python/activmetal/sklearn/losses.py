"""What is to be predicted, the loss that guides the learner, and the links to learners' outputs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Rows = npt.NDArray[np.intp]

LEAST_CHANCE = 1e-7
CALIBRATION_STEPS = 30


@dataclass(frozen=True)
class Target:
    """The target of some rows.

    Predictions have a column per class, or one column of quantities. The loss is the log loss,
    or the squared error.

    Attributes:
        values: Class numbers counted from 0, or quantities.
        weights: Each row's weight, with a mean of about 1.
        classes: How many classes there are; 0 for quantities.
        absolute: Whether errors count by their size, and not by its square.
    """

    values: Array
    weights: Array
    classes: int = 0
    absolute: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, values=self.values[rows], weights=self.weights[rows])

    @cached_property
    def constant(self) -> Array:
        """The best prediction that ignores the features."""
        if self.classes:
            shares = np.bincount(self.values, self.weights, self.classes) + LEAST_CHANCE
            return np.asarray(shares / shares.sum())
        if self.absolute:
            return np.quantile(self.values, [0.5], weights=self.weights, method="inverted_cdf")
        return np.array([np.average(self.values, weights=self.weights)])

    @cached_property
    def constant_loss(self) -> float:
        """The loss of `constant`, or 1 where that is perfect."""
        return self.loss(np.broadcast_to(self.constant, (len(self), len(self.constant)))) or 1.0

    @cached_property
    def skewed(self) -> bool:
        """Whether these are amounts with a long upper tail."""
        if self.classes or self.values.min() < 0:
            return False
        centred = (self.values - self.values.mean()) / (self.values.std() or 1)
        return bool(np.mean(centred**3) > 0.5)

    def essence(self, predictions: Array) -> Array:
        """All that the loss needs of each row: the true class's probability, or the error.

        It is linear in the predictions, so the essence of a mixture is the mixture of essences.
        """
        if self.classes:
            return predictions[np.arange(len(self)), self.values]
        return np.asarray(predictions[:, 0] - self.values)

    def row_losses(self, essence: Array) -> Array:
        """The loss of each entry of `essence`."""
        if self.classes:
            return np.asarray(-np.log(essence + LEAST_CHANCE))
        return np.asarray(np.abs(essence) if self.absolute else np.square(essence))

    def loss(self, predictions: Array) -> float:
        """The weighted mean loss."""
        return float(self.row_losses(self.essence(predictions)) @ self.weights / self.weights.sum())

    def skill(self, predictions: Array) -> float:
        """The share of a constant's loss that the predictions remove, as R² is."""
        return 1 - self.loss(predictions) / self.constant_loss


def probabilities(logits: Array) -> Array:
    """The softmax. A single column holds the log odds of the second of two classes."""
    if logits.shape[1] == 1:
        second = 0.5 + 0.5 * np.tanh(0.5 * logits)
        return np.hstack([1 - second, second])
    powers = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -60))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _log_normaliser(logits: Array) -> Array:
    """What each row's log probabilities lack of its logits."""
    if logits.shape[1] == 1:
        return np.asarray(np.logaddexp(0, logits[:, 0]))
    most = logits.max(axis=1, keepdims=True)
    return np.asarray(most[:, 0] + np.log(np.exp(np.maximum(logits - most, -60)).sum(axis=1)))


def as_logits(chances: Array) -> Array:
    """The inverse of `probabilities`."""
    logs = np.log(np.maximum(chances, LEAST_CHANCE))
    return np.asarray(logs[..., 1:] - logs[..., :1] if logs.shape[-1] == 2 else logs)


@dataclass(frozen=True)
class ClassLink:
    """From logits to probabilities, with a temperature and a pull towards the classes' shares."""

    prior: Array
    slope: float = 1.0
    pull: float = 0.0

    def encode(self, values: Array) -> Array:
        """What a learner should predict: a 0/1 column per logit."""
        classes = [1] if len(self.prior) == 1 else np.arange(len(self.prior))
        return np.asarray(values[:, None] == classes, np.float32)

    def __call__(self, outputs: Array) -> Array:
        """From a model's outputs to probabilities."""
        return probabilities(self.slope * outputs.astype(float) + self.pull * self.prior)

    def calibrated(self, outputs: Array, target: Target) -> Self:
        """The link with the least log loss on these rows, by Newton's method."""
        width = len(self.prior)
        # As in Platt's scaling, a little doubt keeps the slope finite where no row is wrong.
        doubt = 0.5 / (len(target) + 2)
        wanted = self.encode(target.values) * (1 - doubt) + doubt / target.classes
        terms = np.stack([outputs, np.broadcast_to(self.prior, outputs.shape)])
        weighted, origin = terms * target.weights[:, None], np.array([1.0, 0.0])
        wanted_terms = weighted.reshape(2, -1) @ wanted.ravel()
        point, step, least = origin, np.zeros(2), np.inf
        for _ in range(CALIBRATION_STEPS):
            trial = point - step
            logits = np.tensordot(trial, terms, 1)
            loss = _log_normaliser(logits) @ target.weights - trial @ wanted_terms
            if (loss := loss + np.square(trial - origin).sum() / 2) > least:
                step = step / 3  # Where every chance is near 0 or 1, a full step overshoots.
                continue
            point, least, chances = trial, loss, probabilities(logits)[:, -width:]
            gradient = weighted.reshape(2, -1) @ chances.ravel() - wanted_terms + point - origin
            tilted = terms * chances
            means = tilted.sum(axis=2)
            hessian = weighted.reshape(2, -1) @ tilted.reshape(2, -1).T
            step = np.linalg.solve(hessian - means * target.weights @ means.T + np.eye(2), gradient)
            if step @ gradient < 1e-3 * least:
                point = point - step
                break
        # A negative slope would turn the folds' differences in class shares into false skill.
        slope, pull = point if point[0] > 0 else (0.01, 0.99)
        return replace(self, slope=slope, pull=pull)


@dataclass(frozen=True)
class QuantityLink:
    """From standardised outputs to quantities. With a `shift`, they are log(quantity + shift)."""

    centre: float
    scale: float
    least: float
    shift: float | None = None
    most: float = np.inf
    factor: float = 1.0

    def encode(self, values: Array) -> Array:
        """What a learner should predict, as one column."""
        values = values if self.shift is None else np.log(np.maximum(values, 0) + self.shift)
        return ((values[:, None] - self.centre) / self.scale).astype(np.float32)

    def __call__(self, outputs: Array) -> Array:
        """From a model's outputs to the target's units."""
        values = self.centre + self.scale * outputs.astype(float)
        if self.shift is not None:
            values = self.factor * np.exp(np.minimum(values, self.most)) - self.shift
        return np.asarray(np.maximum(values, self.least))

    def calibrated(self, outputs: Array, target: Target) -> Self:
        """The mean of logarithms is too low an estimate of the mean, by a factor."""
        if self.shift is None or target.absolute:
            return self
        true, found = target.values + self.shift, self(outputs)[:, 0] + self.shift
        return replace(
            self, factor=self.factor * float((true @ target.weights) / (found @ target.weights))
        )


Link = ClassLink | QuantityLink


def link_for(target: Target, log: bool = False) -> Link:
    """The uncalibrated link. `log` asks for the logarithm of a skewed target."""
    if target.classes:
        return ClassLink(as_logits(target.constant))
    values, lowest = target.values, target.values.min()
    # Amounts keep their sign, which the deviances and the logarithmic errors insist on.
    least = -np.inf if lowest < 0 else max(lowest * 1e-3, values.mean() * 1e-6)
    if not log:
        return QuantityLink(values.mean(), values.std() or 1.0, least)
    shift = 0.1 * values.mean()
    logs = np.log(values + shift)
    return QuantityLink(logs.mean(), logs.std() or 1.0, least, shift, logs.max() + 0.5)
