"""Past runs, checked once."""

from activmetal.history.history import History
from activmetal.history.validation import (
    MAX_CELLS,
    Direction,
    check_direction,
    check_size,
    check_unique,
    labels,
)

__all__ = [
    "MAX_CELLS",
    "Direction",
    "History",
    "check_direction",
    "check_size",
    "check_unique",
    "labels",
]
