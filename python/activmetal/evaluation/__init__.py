"""Comparing strategies by replaying a history."""

from activmetal.evaluation.replay import leave_one_out
from activmetal.evaluation.result import Evaluation

__all__ = ["Evaluation", "leave_one_out"]
