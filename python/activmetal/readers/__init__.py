"""Reading results as people keep them: file, cells, table of runs, each step once.

`files` turns any file into a `Table` of cells. `wide`, `long`, `folder` and `aslib` turn tables
into runs, and `History` checks those. What could be read in two ways is refused, with the way out.
"""

from activmetal.readers.data import read_table
from activmetal.readers.results import read_history, with_features
from activmetal.readers.settings import read_costs, read_space

__all__ = ["read_costs", "read_history", "read_space", "read_table", "with_features"]
