"""Past runs, checked once."""

from activmetal.history.history import (
    MAX_CELLS,
    Direction,
    History,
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
