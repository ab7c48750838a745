"""A table as named blocks of features, each computed once however many models use it."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from activmetal.sklearn.learners import Matrix
from activmetal.sklearn.losses import Rows, Target

PARTS = 5

Key = tuple[str, int | None]
"""A block's name and, if it is learned from the target, the fold whose training rows taught it."""


class Encoder(ABC):
    """Makes one block.

    Attributes:
        per_fold: Whether it learns from the target, so that each fold needs its own.
    """

    per_fold: ClassVar[bool] = False

    @abstractmethod
    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """Learn, using the target of `rows` alone, and return the block for the whole table."""

    @abstractmethod
    def __call__(self, table: Table) -> Matrix:
        """The block for new rows."""


@dataclass
class Table:
    """Rows to predict.

    Attributes:
        frame: Columns of floats, categories and texts.
        encoders: The fitted encoders.
    """

    frame: pd.DataFrame
    encoders: dict[Key, Encoder]
    blocks: dict[Key, Matrix] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    def block(self, name: str, fold: int | None = None) -> Matrix:
        """One block, for all rows."""
        key = self._key(name, fold)
        if key not in self.blocks:
            self.blocks[key] = self._make(key)
        return self.blocks[key]

    def matrix(self, names: Sequence[str], fold: int | None = None) -> Matrix:
        """Blocks side by side, which is sparse if any of them is."""
        blocks = [block for name in names if (block := self.block(name, fold)).shape[1]]
        if not blocks:
            return np.zeros((len(self), 1), np.float32)
        if any(map(sparse.issparse, blocks)):
            return sparse.hstack([sparse.csr_array(each) for each in blocks], "csr", np.float32)
        return np.ascontiguousarray(np.hstack(blocks, dtype=np.float32))

    def _key(self, name: str, fold: int | None) -> Key:
        return (name, fold) if (name, fold) in self.encoders else (name, None)

    def _make(self, key: Key) -> Matrix:
        return self.encoders[key](self)


@dataclass
class TrainingTable(Table):
    """Rows to learn from. It fits each encoder when its block is first asked for.

    Attributes:
        recipes: What makes the encoder of each name.
        target: The target of all rows.
        training: The training rows of each fold.
        parts: A number below `PARTS` for each row, the same within a group, for cross-fitting.
        maybe_codes: The columns of whole numbers that could stand for categories.
        characters: About how many characters of text there is time to read.
        seconds: What each block took, without the blocks that it is made from.
    """

    recipes: Mapping[str, Callable[[], Encoder]]
    target: Target
    training: list[Rows]
    parts: Rows
    maybe_codes: Sequence[str] = ()
    characters: float = np.inf
    seconds: dict[Key, float] = field(default_factory=dict, init=False)

    def timer(self) -> float:
        """A clock that stands still while blocks are made."""
        return time.monotonic() - sum(self.seconds.values())

    def _key(self, name: str, fold: int | None) -> Key:
        return name, fold if self.recipes[name]().per_fold else None

    def _make(self, key: Key) -> Matrix:
        name, fold = key
        encoder, start = self.recipes[name](), self.timer()
        block = encoder.fit(self, self.training[fold or 0])
        self.encoders[key], self.seconds[key] = encoder, self.timer() - start
        return block


def no_columns(table: Table) -> Matrix:
    """The block of a table that has nothing of the kind."""
    return np.empty((len(table), 0), np.float32)


def side_by_side(table: Table, pieces: Sequence[Matrix]) -> Matrix:
    """Dense columns, or groups of them, as one block."""
    return np.column_stack([no_columns(table), *pieces]).astype(np.float32, copy=False)


def columns_of(table: Table, kind: str) -> list[str]:
    """The names of the columns of one kind: "float", "category" or "text"."""
    return [str(name) for name, dtype in table.frame.dtypes.items() if _kind_of(dtype) == kind]


def _kind_of(dtype: Any) -> str:
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    return "float" if dtype.kind == "f" else "text"
