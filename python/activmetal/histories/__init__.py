"""Histories that have a name: the paper's, Oboe's, and those of our scikit-learn catalogues."""

from activmetal.histories.artificial import make_artificial
from activmetal.histories.named import load_history

__all__ = ["load_history", "make_artificial"]
