"""Letting a search stand for the best estimator that it has found."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import Any

from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted


def _delegated(name: str) -> Any:
    """A method of the best estimator, which the search has only if that estimator has it."""

    def available(search: Delegating) -> bool:
        if not search.refit:
            raise AttributeError(f"{name} needs a best estimator, but refit=False")
        if hasattr(search, "best_estimator_"):
            return hasattr(search.best_estimator_, name)
        return all(hasattr(each, name) for each in search._estimators())

    def method(self: Delegating, X: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.best_estimator_, name)(X)

    method.__name__, method.__doc__ = name, f"Call `{name}` on the best estimator."
    return available_if(available)(method)


class Delegating(MetaEstimatorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """The methods, attributes and tags that a search takes from its estimators."""

    predict = _delegated("predict")
    predict_proba = _delegated("predict_proba")
    predict_log_proba = _delegated("predict_log_proba")
    decision_function = _delegated("decision_function")
    score_samples = _delegated("score_samples")
    transform = _delegated("transform")
    inverse_transform = _delegated("inverse_transform")

    @property
    def classes_(self) -> Any:
        """The best estimator's classes."""
        return self.best_estimator_.classes_

    @property
    def n_features_in_(self) -> Any:
        """The best estimator's number of features."""
        return self.best_estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        """The best estimator's names of features."""
        return self.best_estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = [get_tags(each) for each in self._estimators()]
        for name in ("estimator_type", "classifier_tags", "regressor_tags"):
            setattr(tags, name, deepcopy(getattr(inner[0], name)))
        tags.target_tags.multi_output = all(each.target_tags.multi_output for each in inner)
        for name in ("pairwise", "sparse", "allow_nan"):
            setattr(tags.input_tags, name, all(getattr(each.input_tags, name) for each in inner))
        return tags

    @abstractmethod
    def _estimators(self) -> list[Any]:
        """The estimators that may become the best."""
