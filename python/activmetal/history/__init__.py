"""Past runs, checked once."""

from activmetal.configuration import Configuration
from activmetal.history.domain import Range
from activmetal.history.history import History
from activmetal.history.space import Space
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
    "Configuration",
    "Direction",
    "History",
    "Range",
    "Space",
    "check_direction",
    "check_size",
    "check_unique",
    "labels",
]
