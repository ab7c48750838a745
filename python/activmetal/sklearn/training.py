"""Training one configuration on all its folds in step, so that they stop together.

A stopping point for each fold would be fitted to that fold's validation rows, and flatter it.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from activmetal.sklearn.catalogue import Recipe
from activmetal.sklearn.features.blocks import CODE_BLOCKS
from activmetal.sklearn.features.table import Table, TrainingTable
from activmetal.sklearn.learners import Batch, Effort, Model
from activmetal.sklearn.learners.base import Step
from activmetal.sklearn.losses import Array, Link, Rows, link_for

GAIN = 4e-4
"""The share of the loss that counts as progress."""

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Bag:
    """A trained configuration, whose outputs are the mean of its models'.

    Attributes:
        recipe, effort, steps: How each model was trained.
        link: From outputs to predictions.
        models: The model of each fold.
        whole: Which of them has seen all rows, and counts as much as the others together.
    """

    recipe: Recipe
    effort: Effort
    steps: int
    link: Link
    models: dict[int, Model]
    whole: int | None = None

    def predict(self, table: Table) -> Array:
        """A column per class, or one of quantities."""
        blocks = self.recipe.blocks
        outputs = [model(table.matrix(blocks, fold)) for fold, model in self.models.items()]
        shares = [max(1, len(outputs) - 1) if fold == self.whole else 1 for fold in self.models]
        return np.asarray(np.average([self.link(each) for each in outputs], 0, shares))


def cross_validate(
    recipe: Recipe,
    table: TrainingTable,
    validation: Sequence[Rows],
    effort: Effort,
    deadline: float = math.inf,
    mapper: Mapper = map,
) -> tuple[Bag, Array]:
    """Train until the validation loss stops falling, or time is nearly up; at least one step.

    Args:
        recipe: What to train.
        table: The rows, with each fold's training rows.
        validation: Each fold's validation rows.
        effort: How to train.
        deadline: When to have ended, by `time.monotonic`.
        mapper: A `map` that takes a step in every fold, perhaps on several threads.

    Returns:
        The models at the best step, and their predictions for the validation rows, fold after fold.
    """
    learner, target = recipe.learner, table.target[np.concatenate(validation)]
    link = link_for(table.target, recipe.log)
    paths = [_path(recipe, table, link, fold, rows, effort) for fold, rows in enumerate(validation)]
    best: tuple[int, Array, list[Step]] | None = None
    latest: list[Any] = [None] * len(paths)
    least, mark, marked = math.inf, math.inf, 0
    for count in _in_time(deadline):
        steps = list(mapper(lambda path: next(path, None), paths))
        # A fold that has no more to learn stays where it is.
        latest = [new or old for new, old in zip(steps, latest, strict=True)]
        if not any(steps) or not all(latest):
            break
        outputs = np.vstack([step[0] for step in latest])
        fitted = link.calibrated(outputs, target) if learner.rough or recipe.log else link
        loss = target.loss(fitted(outputs))
        if loss < least:
            least, best = loss, (count, outputs, latest)
        if loss < mark - GAIN * (loss + 0.02 * target.constant_loss):
            mark, marked = loss, count
        elif count - marked >= max(learner.patience, marked / 6):
            break
    if best is None:
        raise ArithmeticError("it gave no finite predictions")
    count, outputs, latest = best
    link = link.calibrated(outputs, target)
    models = {fold: make() for fold, (_, make) in enumerate(latest)}
    return Bag(recipe, effort, count, link, models), link(outputs)


def refit(bag: Bag, table: TrainingTable, deadline: float = math.inf) -> Bag | None:
    """One model for the table's last training rows, or None if it cannot be ready in time."""
    fold = len(table.training) - 1
    path = _path(bag.recipe, table, bag.link, fold, np.arange(1), bag.effort)
    steps, make = islice(path, bag.steps), None
    for count in _in_time(deadline):
        if step := next(steps, None):
            make = step[1]
        if step is None or count == bag.steps:
            return make and replace(bag, models={fold: make()}, whole=fold)
    return None


def _path(
    recipe: Recipe, table: TrainingTable, link: Link, fold: int, valid: Rows, effort: Effort
) -> Iterator[Step]:
    X, rows = table.matrix(recipe.blocks, fold), table.training[fold]
    target, first = table.target[rows], recipe.blocks[0]
    batch = Batch(
        X[rows],
        link.encode(target.values),
        target.weights.astype(np.float32),
        classify=target.classes > 0,
        absolute=target.absolute,
        codes=table.block(first).shape[1] if first in CODE_BLOCKS else 0,
    )
    return recipe.learner.steps(batch, X[valid], replace(effort, seed=(effort.seed + fold) % 2**32))


def _in_time(deadline: float) -> Iterator[int]:
    """Count from 1, while there is time for a step like the last and for storing the models."""
    start, count = time.monotonic(), 0
    while True:
        count, before = count + 1, time.monotonic()
        yield count
        now = time.monotonic()
        # The first step also sets up, so the second is shorter.
        if now + (now - before) / (2 if count == 1 else 1) + 0.08 * (now - start) > deadline:
            return
