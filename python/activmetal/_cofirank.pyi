"""The compiled solver. `activmetal.CofiRank` is its public face.

Importing it picks the x86-64-v3 build where the processor has those instructions, and otherwise,
or if ACTIVMETAL_PORTABLE is 1, the portable one. Bad input raises InputError.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, TypeAlias, TypedDict, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Array: TypeAlias = NDArray[np.float64]

instruction_set: Literal["x86-64-v3", "portable"]

class Loss:
    __members__: ClassVar[dict[str, Loss]]
    squared: ClassVar[Loss]
    ordinal: ClassVar[Loss]
    ndcg: ClassVar[Loss]

class Solver:
    __members__: ClassVar[dict[str, Solver]]
    auto: ClassVar[Solver]
    bundle: ClassVar[Solver]

class Options:
    loss: Loss
    rank: int
    reg: float
    col_reg: float
    row_offsets: bool
    col_offsets: bool
    graph_kernel: bool
    adaptive_exponent: float
    ndcg_k: int
    ndcg_exponent: float
    ndcg_rescale: bool
    solver: Solver
    tol: float
    min_iter: int
    max_iter: int
    bundle_tol: float
    bundle_max_iter: int
    seed: int
    n_threads: int
    def validate(self) -> None: ...

class Scores:
    """A checked copy of a matrix's known entries."""

    @staticmethod
    def from_dense(dense: NDArray[Any], /) -> Scores: ...
    @staticmethod
    def from_sparse(
        cols: int, starts: ArrayLike, columns: ArrayLike, values: ArrayLike, /
    ) -> Scores: ...
    @property
    def rows(self) -> int: ...
    @property
    def cols(self) -> int: ...
    @property
    def longest_row(self) -> int: ...
    @property
    def spread(self) -> float:
        """The standard deviation, but at most three times that within the median row."""

@type_check_only
class State(TypedDict):
    row_factors: _Array
    col_factors: _Array
    graph_factors: _Array
    row_offsets: _Array
    col_offsets: _Array
    objective: float
    gap: float | None
    n_iter: int
    stop_reason: Literal["converged", "max_iter"]

def fit(
    scores: Scores,
    options: Options,
    init: tuple[ArrayLike, ArrayLike] | None,
    on_round: Callable[[State], object] | None,
    /,
) -> State: ...
def fold_in(
    scores: Scores,
    options: Options,
    col_factors: ArrayLike,
    col_offsets: ArrayLike,
    graph_factors: ArrayLike,
    longest_row: int,
    /,
) -> tuple[_Array, _Array]:
    """The new rows' factors and offsets."""

def row_loss(scores: Scores, options: Options, predictions: ArrayLike, /) -> tuple[float, _Array]:
    """The loss of a single row, and a subgradient."""

def minimize_bundle(
    risk: Callable[[_Array], tuple[float, ArrayLike]],
    start: ArrayLike,
    reg: float,
    tol: float,
    max_iter: int,
    /,
) -> tuple[_Array, float, float, int]:
    """The best point of a convex risk >= 0 plus reg/2 |x|², its value, gap and iterations."""
