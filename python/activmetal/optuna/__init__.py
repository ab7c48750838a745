"""An Optuna sampler that learns from past studies, and the history that it learns from."""

try:
    import optuna  # noqa: F401
except ImportError as error:
    raise ImportError("this needs Optuna: pip install optuna") from error

from activmetal.optuna.sampler import ActiveSampler
from activmetal.optuna.studies import history_from_studies

__all__ = ["ActiveSampler", "history_from_studies"]
