"""Histories that have a name: the paper's, Oboe's, and those of our scikit-learn catalogues."""

from activmetal.readers.builtin.artificial import make_artificial
from activmetal.readers.builtin.named import load_history

__all__ = ["load_history", "make_artificial"]
