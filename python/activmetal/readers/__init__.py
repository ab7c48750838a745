"""Reading results as people keep them.

`files` turns any file into a `Table`; `wide`, `long`, `folder`, `aslib` and `saved` turn tables
into scores; `History` checks them. What could be read in two ways is refused, with the way out.
"""

from activmetal.readers.data import read_table
from activmetal.readers.results import read_history

__all__ = ["read_history", "read_table"]
