"""Where the models that version 0.1 saved look for two of their steps."""

from activmetal.sklearn.legacy import FillNearlyEmpty, Spread

__all__ = ["FillNearlyEmpty", "Spread"]
