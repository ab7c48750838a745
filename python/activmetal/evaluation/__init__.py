"""Comparing strategies by replaying histories."""

from activmetal.evaluation.comparison import Comparison
from activmetal.evaluation.inspection import Inspection, inspect_history
from activmetal.evaluation.loading import load_strategy
from activmetal.evaluation.replay import leave_one_out
from activmetal.evaluation.result import Evaluation
from activmetal.evaluation.tables import format_table, write_table

__all__ = [
    "Comparison",
    "Evaluation",
    "Inspection",
    "format_table",
    "inspect_history",
    "leave_one_out",
    "load_strategy",
    "write_table",
]
