"""The estimator: parameters, labels and fitted state around the compiled solver."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activmetal import _cofirank
from activmetal.cofirank.inputs import (
    Labels,
    as_numbers,
    as_scores,
    by_columns,
    is_pandas,
    is_sparse,
)
from activmetal.cofirank.options import default_reg, solver_options
from activmetal.errors import InputError
from activmetal.text import nearest

if TYPE_CHECKING:
    from activmetal._cofirank import State


@dataclass(eq=False, repr=False)
class CofiRank:
    """Factorise a matrix with holes, minimising `Σ rows' losses + reg/2 · (‖U‖² + ‖V‖²)`.

    Larger scores are better. Parameters are checked by `fit`, as in scikit-learn.

    Args:
        loss: "squared", "ordinal" or "ndcg".
        rank: The number of factors.
        reg: λ. None takes 5 times the scores' deviation, so that their unit does not matter, or
            0.5 for "ndcg".
        solver: "auto" for the fastest method, or "bundle" for the published one.
        seed: Fixes the result, at any number of threads.
        n_threads: The most threads to use. None means all cores.
        col_reg: λ of the column factors, if it differs from `reg`.
        row_offsets: Learn a constant for each row, regularised like its factors.
        col_offsets: Likewise for each column.
        graph_kernel: Add to a row's factors the mean of learned vectors of its known columns.
        adaptive_exponent: Weight a row's loss by (its entries / the most in a row) to this power.
        ndcg_k: The positions that count in the NDCG loss. None means all.
        ndcg_exponent: Position r weighs r to this power in that loss's margin.
        ndcg_rescale: Map each row onto relevance 0 to 5. If False, scores are the relevances.
        tol: Stop at a round that lowers the objective by less than this fraction.
        min_iter: The fewest rounds.
        max_iter: The most rounds.
        bundle_tol: The relative gap at which the bundle solver ends a phase.
        bundle_max_iter: Its most evaluations in a phase.

    Attributes:
        row_factors_, col_factors_, row_offsets_, col_offsets_: The predictions are
            `row_factors_ @ col_factors_.T` plus both offsets, which are zero unless learned.
        graph_factors_: The graph kernel's vectors, whose share `row_factors_` includes.
        reg_: The λ that was used.
        objective_, n_iter_: The value reached, and the rounds that it took.
        stop_reason_: "converged" or "max_iter".
        gap_: With the bundle solver, a certified bound on what other column factors could gain.
    """

    loss: str = "squared"
    rank: int = 10
    reg: float | None = None
    solver: str = "auto"
    seed: int = 0
    n_threads: int | None = None
    _: KW_ONLY
    col_reg: float | None = None
    row_offsets: bool = False
    col_offsets: bool = False
    graph_kernel: bool = False
    adaptive_exponent: float = 0.0
    ndcg_k: int | None = 10
    ndcg_exponent: float = -0.25
    ndcg_rescale: bool = True
    tol: float | None = None
    min_iter: int = 1
    max_iter: int = 200
    bundle_tol: float = 0.01
    bundle_max_iter: int = 70

    def fit(
        self,
        scores: Any,
        init: tuple[ArrayLike, ArrayLike] | None = None,
        *,
        callback: Callable[[Self], object] | None = None,
    ) -> Self:
        """Factorise `scores`.

        Args:
            scores: An array or DataFrame with NaN for unknown scores, or a SciPy sparse matrix,
                whose stored entries are the known ones, zeros included.
            init: Row and column factors to go on from. Without them, a fit starts afresh.
            callback: Called after each round with this model, fitted so far.

        Returns:
            This model.

        Raises:
            InputError: If a parameter is out of range, or the scores are not finite numbers.
        """
        known = as_scores(scores)
        params = self.get_params()
        if self.reg is None:
            params["reg"] = default_reg(self.loss, known)
        labels = Labels(scores.index, scores.columns) if is_pandas(scores, "DataFrame") else None

        def adopt(state: State) -> None:
            self._params, self._labels, self._longest_row = params, labels, known.longest_row
            self.row_factors_, self.col_factors_ = state["row_factors"], state["col_factors"]
            self.row_offsets_, self.col_offsets_ = state["row_offsets"], state["col_offsets"]
            self.graph_factors_, self.reg_ = state["graph_factors"], options.reg
            self.objective_, self.gap_ = state["objective"], state["gap"]
            self.n_iter_, self.stop_reason_ = state["n_iter"], state["stop_reason"]

        def on_round(state: State) -> None:
            adopt(state)
            if callback is not None:
                callback(self)

        options = solver_options(params, warm=init is not None)
        start = None if init is None else _checked_init(init, known, options.rank)
        adopt(_cofirank.fit(known, options, start, None if callback is None else on_round))
        return self

    def predict(self, rows: ArrayLike | None = None, columns: ArrayLike | None = None) -> Any:
        """Predict the fitted matrix. A ranking loss predicts an order within each row.

        Args:
            rows: Positions of rows, or None for the whole matrix.
            columns: As many positions of columns.

        Returns:
            The predictions at those pairs, or all of them, labelled like the scores.

        Raises:
            InputError: Before `fit`, or if a position is out of range.
        """
        self._require_fit()
        if rows is None and columns is None:
            predictions = self._predict_rows(self.row_factors_, self.row_offsets_)
            return predictions if self._labels is None else _frame(predictions, *self._labels)
        try:
            i, j = np.broadcast_arrays(np.asarray(rows), np.asarray(columns))
            products = np.einsum("...k,...k->...", self.row_factors_[i], self.col_factors_[j])
        except (IndexError, ValueError) as error:
            raise InputError(f"give as many row positions as column positions ({error})") from None
        return products + self.row_offsets_[i] + self.col_offsets_[j]

    def fold_in(self, row: Any) -> Any:
        """Predict a new row, or a matrix of them, from its known scores. The model is unchanged.

        Args:
            row: Scores in any form that `fit` takes, or one row of them. After a fit to a
                DataFrame, a Series or DataFrame is matched by name and may omit columns.

        Returns:
            A prediction for every column, labelled if `row` is.

        Raises:
            InputError: Before `fit`, or if the columns are not the fitted ones.
        """
        self._require_fit()
        if is_pandas(row, "Series"):
            return self.fold_in(row.to_frame().T).iloc[0].rename(row.name)
        if is_pandas(row, "DataFrame"):
            columns = row.columns if self._labels is None else self._labels.columns
            return _frame(self._predict_rows(*self.factors_for(row)), row.index, columns)
        if not is_sparse(row):
            row = as_numbers(row, "scores")
        if row.ndim == 1:
            return self.fold_in(row.reshape(1, -1))[0]
        return self._predict_rows(*self.factors_for(row))

    def factors_for(self, scores: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The factors and offsets that `fold_in` finds for a matrix of new rows."""
        self._require_fit()
        if self._labels is not None and is_pandas(scores, "DataFrame"):
            scores = by_columns(scores, self._labels.columns)
        known = as_scores(scores)
        if known.cols != len(self.col_factors_):
            raise InputError(
                f"a new row needs {len(self.col_factors_)} entries, not {known.cols}; "
                "use NaN for the unknown ones"
            )
        options = solver_options(self._params | {"n_threads": self.n_threads})
        fixed = self.col_factors_, self.col_offsets_, self.graph_factors_
        return _cofirank.fold_in(known, options, *fixed, self._longest_row)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments by name. `deep` is for scikit-learn, and has no effect."""
        return {name: getattr(self, name) for name in _DEFAULTS}

    def set_params(self, **params: Any) -> Self:
        """Change parameters for the next fit, and return this model."""
        for name in params.keys() - _DEFAULTS.keys():
            raise InputError(f"CofiRank has no parameter {name!r}; {nearest(name, _DEFAULTS)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        params = self.get_params().items()
        changed = (f"{k}={v!r}" for k, v in params if repr(v) != repr(_DEFAULTS[k]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        accepts = InputTags(sparse=True, allow_nan=True)
        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=accepts)

    def _require_fit(self) -> None:
        if not hasattr(self, "col_factors_"):
            raise InputError("this CofiRank is not fitted yet; call fit first")

    def _predict_rows(self, factors: NDArray[Any], offsets: NDArray[Any]) -> NDArray[np.float64]:
        predictions: NDArray[np.float64] = factors @ self.col_factors_.T
        if self._params["row_offsets"] or self._params["col_offsets"]:
            predictions += offsets[:, None]
            predictions += self.col_offsets_
        return predictions


_DEFAULTS = {field.name: field.default for field in fields(CofiRank)}


def _checked_init(init: Any, scores: _cofirank.Scores, rank: int) -> tuple[ArrayLike, ArrayLike]:
    shapes = [(scores.rows, rank), (scores.cols, rank)]
    factors = [as_numbers(side, "init") for side in init] if isinstance(init, tuple | list) else []
    if [side.shape for side in factors] != shapes:
        raise InputError(f"init must be row and column factors, shaped {shapes[0]} and {shapes[1]}")
    return factors[0], factors[1]


def _frame(values: NDArray[np.float64], index: Any, columns: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(values, index, columns, copy=False)
