"""Model selection for scikit-learn, guided by a history."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("this needs scikit-learn: pip install 'scikit-learn>=1.9'")

from activmetal.sklearn.estimators import ActiveClassifier, ActiveRegressor
from activmetal.sklearn.search import ActiveSearchCV

__all__ = ["ActiveClassifier", "ActiveRegressor", "ActiveSearchCV"]
