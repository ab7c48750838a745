from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from activmetal import History
from activmetal.sklearn import ActiveClassifier, ActiveRegressor, ActiveSearchCV

HISTORY = History([[0.9, 0.8], [0.7, 0.75]], "maximize")


@dataclass
class Cheapest:
    def start(self, task):
        return lambda progress: -np.nanmedian(task.seconds, axis=0)


def expected_failures(estimator):
    if isinstance(estimator, ActiveSearchCV):
        return {}
    return {"check_sample_weight_equivalence_on_dense_data": "repeated rows fall in other folds"}


@parametrize_with_checks(
    [
        ActiveSearchCV({0: LogisticRegression(), 1: LogisticRegression(C=0.1)}, HISTORY, cv=2),
        ActiveSearchCV([(0, Ridge()), (1, Ridge(alpha=0.1))], HISTORY, cv=2),
        ActiveClassifier(max_evals=1, cv=2, strategy=Cheapest()),
        ActiveRegressor(max_evals=1, cv=2, strategy=Cheapest()),
    ],
    expected_failed_checks=expected_failures,
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)
