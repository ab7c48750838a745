"""Model selection for scikit-learn, guided by a history."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("this needs scikit-learn: pip install 'scikit-learn>=1.9'")

from activmetal.sklearn.columns import ColumnReader, ColumnWarning
from activmetal.sklearn.estimators import ActiveClassifier, ActiveRegressor
from activmetal.sklearn.examples import Examples
from activmetal.sklearn.models import load_model, predict_table, resumable, save_model
from activmetal.sklearn.search import ActiveSearchCV

__all__ = [
    "ActiveClassifier",
    "ActiveRegressor",
    "ActiveSearchCV",
    "ColumnReader",
    "ColumnWarning",
    "Examples",
    "load_model",
    "predict_table",
    "resumable",
    "save_model",
]
