"""The default strategy's further terms, for algorithms that have parameters."""

import math

import numpy as np

from activmetal.arrays import Floats
from activmetal.surrogates.process import MOST_RESULTS, NewStudy
from activmetal.surrogates.task import Progress, Task

WEIGHT = 0.6
"""Of the expected improvement while the votes count in full. It rises to 1 as they fade."""
HANDOVER = (15, 40)
"""The numbers of scores between which the votes fade."""
SUCCESS_POWER = 3
_LEADS = np.linspace(-6, 6, 241)
_LOG_GAINS = np.log(
    [
        math.exp(-z * z / 2) / math.sqrt(2 * math.pi) + z * math.erfc(-z / math.sqrt(2)) / 2
        for z in _LEADS
    ]
)


def history_share(task: Task, progress: Progress) -> float:
    """The weight of the past rows' votes. With parameters it falls to 0 as the scores come."""
    if task.filled is None:
        return 1.0
    return float(np.interp(len(progress.scored), HANDOVER, [1, 0]))


def by_parameters(task: Task, progress: Progress, cost_weight: float) -> Floats | float:
    """The log expected improvement, weighted to complement the votes, less the risk of failure."""
    if (filled := task.filled) is None:
        return 0.0
    study = NewStudy(filled, progress)
    # Runs that are pending, or that failed, must not leave their region looking unexplored.
    unscored = np.append(study.failed, np.array(progress.pending, np.intp))[-MOST_RESULTS:]
    priority: Floats = SUCCESS_POWER * np.log(1.001 - study.failure_rate())
    if len(progress.scored) or len(unscored):
        exploring = (len(progress.finished) + len(progress.pending)) % 2 == 1
        mean, deviation = study.outlook(unscored, exploring)
        share = history_share(task, progress) if len(filled.normal) else 0
        weight = 1 - share * (1 - WEIGHT)
        priority += weight * (np.log(deviation) + log_gain((mean - study.best) / deviation))
    if task.cost == "seconds" and task.times.seconds is None:
        priority -= cost_weight * study.log_seconds()
    return priority


def log_gain(lead: Floats) -> Floats:
    """The logarithm of E max(lead + Z, 0) for a standard normal Z, with its tails' forms."""
    inside = lead.clip(_LEADS[0], _LEADS[-1])
    beyond = np.log(np.maximum(np.abs(lead / _LEADS[-1]), 1))
    tails = np.where(lead > 0, beyond, (inside**2 - lead**2) / 2 - 2 * beyond)
    gain: Floats = np.interp(lead, _LEADS, _LOG_GAINS) + tails
    return gain
