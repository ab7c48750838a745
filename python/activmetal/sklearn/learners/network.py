"""Small neural networks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from activmetal.sklearn.learners.base import Batch, Effort, Learner, Matrix, Step
from activmetal.sklearn.losses import Array

STEPS = 60
MOMENTUM, MEMORY = 0.9, 0.98


@dataclass(frozen=True)
class Network(Learner):
    """A step is some updates by AdamW. The model is a running average of the weights.

    The average does the work of a decaying learning rate, without knowing when training will end.
    Each input has a learned scale, which lets the network mute useless columns.

    Attributes:
        units: The width of each hidden layer.
        layers: How many hidden layers there are.
        rate: The learning rate.
        decay: The weight decay.
        dropout: The share of the hidden units that each update leaves out.
    """

    units: int = 128
    layers: int = 2
    rate: float = 0.004
    decay: float = 0.05
    dropout: float = 0.0

    patience = 4
    most_hurry = 8
    erratic = True

    def steps(self, train: Batch, valid: Matrix, effort: Effort) -> Iterator[Step]:
        """See `Learner.steps`."""
        random = np.random.default_rng(effort.seed)
        rows = len(train.y)
        size = min(rows, int(np.clip(2 * rows**0.5, 32, 256)))
        updates = int(np.clip(rows / size, 8, 150))
        sizes = (train.X.shape[1], *[self.units] * self.layers, train.y.shape[1])
        net, slope = Perceptron(sizes), Perceptron(sizes)
        net.scales[:] = 1
        for weights in net.weights[:-1]:
            weights[:] = random.normal(0, len(weights) ** -0.5, weights.shape)
        for biases in net.biases[:-1]:
            biases[:] = random.normal(0, 0.2, biases.shape)
        net.biases[-1][:] = train.outputs_for(train.mean)
        values, gradient = net.values, slope.values
        average, momentum, power = values.copy(), np.zeros_like(values), np.zeros_like(values)
        masks = (random.random((4 * size, self.units)) >= self.dropout) / (1 - self.dropout)
        masks = masks.astype(np.float32)
        batches, count = _batches(rows, size, random), 0
        for step in range(round(STEPS / effort.hurry)):
            rate = self.rate / (1 + step / 20) ** 0.5
            for _ in range(updates):
                starts = random.integers(3 * size, size=self.layers if self.dropout else 0)
                kept = [masks[start : start + size] for start in starts]
                backpropagate(net, slope, train, next(batches), kept)
                count += 1
                gradient += 1e-12  # A dead unit's moments would decay to slow denormal numbers.
                momentum *= MOMENTUM
                momentum += gradient
                power *= MEMORY
                power += np.square(gradient, out=gradient)
                np.sqrt(power, out=gradient)
                gradient += 1e-7
                np.divide(momentum, gradient, out=gradient)
                gradient *= rate * (1 - MOMENTUM) * ((1 - MEMORY**count) / (1 - MEMORY)) ** 0.5
                values -= gradient
                net.scales[:] -= 3 * slope.scales
                if count % 4 == 0:
                    for weights in net.weights:
                        weights *= 1 - 4 * rate * self.decay
                    average += min(1, 32 / count) * (values - average)
            model = partial(Perceptron, sizes, average.copy())
            yield model().forward(valid), model


class Perceptron:
    """Layers of rectified units, whose parameters are views of one vector."""

    def __init__(self, sizes: tuple[int, ...], values: Array | None = None) -> None:
        shapes = [(sizes[0],), *pairwise(sizes), *[(size,) for size in sizes[1:]]]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        self.sizes = sizes
        self.values = np.zeros(ends[-1], np.float32) if values is None else values
        pieces = zip(np.split(self.values, ends[:-1]), shapes, strict=True)
        self.scales, *rest = (piece.reshape(shape) for piece, shape in pieces)
        self.weights, self.biases = rest[: len(sizes) - 1], rest[len(sizes) - 1 :]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Perceptron, (self.sizes, self.values)

    def __call__(self, X: Matrix) -> Array:
        """The model's outputs for these rows."""
        # Single precision would make a row's result depend on its place in the matrix product.
        chunks = np.array_split(X, 1 + len(X) // 2048)
        return np.vstack([self.forward(chunk.astype(float)) for chunk in chunks])

    def forward(self, X: Array) -> Array:
        """The outputs, in the precision of `X`."""
        return np.asarray(self.activations(X, [])[-1] @ self.weights[-1] + self.biases[-1])

    def activations(self, X: Array, masks: list[Array]) -> list[Array]:
        """The input of each layer. `masks` multiply the hidden units."""
        inputs = [X * self.scales]
        for layer, weights in enumerate(self.weights[:-1]):
            hidden = inputs[-1] @ weights
            hidden += self.biases[layer]
            np.maximum(hidden, 0, out=hidden)
            if masks:
                hidden *= masks[layer]
            inputs.append(hidden)
        return inputs


def backpropagate(
    net: Perceptron, slope: Perceptron, train: Batch, rows: Array, masks: list[Array]
) -> None:
    """Write the gradient of these rows' mean loss into `slope`."""
    X = train.X[rows]
    inputs = net.activations(X, masks)
    errors = train.expected(inputs[-1] @ net.weights[-1] + net.biases[-1]) - train.y[rows]
    if train.absolute:
        errors = np.clip(20 * errors, -1, 1)
    errors *= train.weights[rows, None] / len(rows)
    for layer in reversed(range(len(inputs))):
        np.matmul(inputs[layer].T, errors, out=slope.weights[layer])
        errors.sum(axis=0, out=slope.biases[layer])
        errors = np.dot(errors, net.weights[layer].T)
        if layer:
            errors *= inputs[layer] > 0
            if masks:
                errors *= masks[layer - 1]
    np.einsum("ij,ij->j", errors, X, out=slope.scales)


def _batches(rows: int, size: int, random: np.random.Generator) -> Iterator[Array]:
    while True:
        yield from random.permutation(rows)[: rows - rows % size].reshape(-1, size)
