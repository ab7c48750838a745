"""Ask and tell, and the loop that runs a search."""

from activmetal.runners.run import Run
from activmetal.search.search import Search

__all__ = ["Run", "Search"]
