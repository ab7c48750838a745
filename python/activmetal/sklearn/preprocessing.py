"""How a configuration fills holes, scales numbers and encodes categories, inside each fold."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    SplineTransformer,
    StandardScaler,
    TargetEncoder,
)

from activmetal.sklearn.columns import Matrix

Style = Literal["raw", "native", "filled", "standard", "quantile", "range", "spline"]
"""`raw` keeps holes, `native` also keeps category codes, `filled` does not scale, and the rest
name the scaling."""

FEW_LEVELS = 12


@dataclass(frozen=True)
class Layout:
    """Which columns of the matrix hold numbers, and which hold codes of few or many levels."""

    numbers: list[int]
    few: list[int]
    many: list[int]
    target: Literal["binary", "multiclass", "continuous"]

    @classmethod
    def of(cls, matrix: Matrix, categorical: Any, n_classes: int) -> Self:
        many = categorical & (matrix >= FEW_LEVELS).any(axis=0)
        numbers, few, many = (
            np.flatnonzero(mask).tolist() for mask in (~categorical, categorical & ~many, many)
        )
        if not n_classes:
            return cls(numbers, few, many, "continuous")
        return cls(numbers, few, many, "binary" if n_classes == 2 else "multiclass")


class Spread(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Scale the whole matrix by one factor, so that a kernel's `gamma` means the same on any data.

    Afterwards the rows' mean distance from the centre, raised to `power`, is 1.
    """

    def __init__(self, power: int = 2) -> None:
        self.power = power

    def fit(self, X: Matrix, y: object = None) -> Self:
        total = (np.abs(X - X.mean(axis=0)) ** self.power).sum() / len(X)
        self.scale_ = float(total ** (1 / self.power)) or 1.0
        return self

    def transform(self, X: Matrix) -> Matrix:
        return X / self.scale_


class FillNearlyEmpty(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Boosting takes holes, but fails on a column that is empty in the rows it draws."""

    def fit(self, X: Matrix, y: object = None) -> Self:
        self.columns_ = np.count_nonzero(~np.isnan(X), axis=0) < max(10, len(X) / 10_000)
        return self

    def transform(self, X: Matrix) -> Matrix:
        return np.where(np.isnan(X) & self.columns_, 0, X) if self.columns_.any() else X


def encoder(style: Style, layout: Layout, seed: int) -> Any:
    """A transformer of the matrix. In the `native` style, the category codes come first."""
    categories = layout.few + layout.many
    numbers = (_numbers(style, seed), layout.numbers)
    if style == "native":
        codes = OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=250
        )
        codes = make_pipeline(codes, FillNearlyEmpty())
        return _side_by_side(codes=(codes, categories), numbers=numbers)
    folds = KFold(3, shuffle=True, random_state=seed)
    means = TargetEncoder(target_type=layout.target, cv=folds)
    flags = OneHotEncoder(handle_unknown="ignore", max_categories=32, sparse_output=False)
    if style in ("raw", "filled"):
        return _side_by_side(numbers=numbers, flags=(flags, layout.few), means=(means, layout.many))
    scaled_means = make_pipeline(means, MinMaxScaler() if style == "range" else StandardScaler())
    return _side_by_side(
        numbers=numbers, flags=(flags, categories), means=(scaled_means, layout.many)
    )


def _numbers(style: Style, seed: int) -> Any:
    if style in ("raw", "native"):
        return FillNearlyEmpty()
    ranks = QuantileTransformer(n_quantiles=64, random_state=seed)
    scaling = {
        "filled": [],
        "standard": [StandardScaler()],
        "quantile": [ranks, StandardScaler()],
        "range": [MinMaxScaler()],
        "spline": [ranks, SplineTransformer(n_knots=5, degree=2)],
    }
    fill = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return make_pipeline(fill, *scaling[style])


def _side_by_side(**parts: tuple[Any, list[int]]) -> Any:
    used = [(name, step, columns) for name, (step, columns) in parts.items() if columns]
    return used[0][1] if len(used) == 1 else ColumnTransformer(used)
