"""What a search can say of the algorithms left."""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd

from activmetal.arrays import Indices
from activmetal.errors import InputError
from activmetal.history import History, labels
from activmetal.search.board import Board
from activmetal.text import plain

NAMED_DATASETS = 3
OTHER_UNITS = 20
"""A score this many times the size of any in the history, or as much smaller, is suspect."""


def ranking(board: Board, coverage: float) -> pd.DataFrame:
    """The open columns by priority, with forecasts in the history's units."""
    if not 0 < coverage < 1:
        raise InputError(f"coverage must be between 0 and 1, not {coverage!r}")
    forecaster, progress, left = board.forecaster, board.progress, _by_priority(board)
    shares = 0.5 + board.sign * np.array([0, -coverage / 2, coverage / 2])
    # Adding zero turns a negative zero into a plain one.
    score, low, high = board.sign * forecaster.quantiles(progress, shares, left) + 0.0
    table = {
        "score": score,
        "low": low,
        "high": high,
        "seconds": forecaster.seconds(progress)[left],
        "past_scores": forecaster.counts[left],
        "chance_of_failing": forecaster.failures(progress)[left],
    }
    return pd.DataFrame(table, labels(board.names)[left].rename("algorithm"))


def explain(board: Board, history: History) -> str:
    """One line on the next pick: how it did on the past datasets most like the new one."""
    if not board.progress.open.any():
        return "Nothing is left to run."
    column, forecaster = _by_priority(board)[0], board.forecaster
    pairs, name = board.task.pairs, plain(board.names[column])
    own = pairs.take((pairs.column == column) & ~np.isnan(pairs.score))
    if not len(own):
        return f"{name} has no past score to go by."
    theirs = np.full(pairs.shape[0], np.nan)
    theirs[own.row] = own.score
    sizes = np.bincount(pairs.row, ~np.isnan(pairs.score), len(theirs)).astype(int)
    places = 1 + np.bincount(pairs.row, pairs.score > theirs[pairs.row], len(theirs)).astype(int)
    weights = np.zeros(len(theirs))
    weights[forecaster.panel.rows] = forecaster.weights(board.progress)
    alike = own.row[np.argsort(-weights[own.row], kind="stable")]
    verb = "came" if forecaster.counts[column] else "is estimated to come"
    if weights[alike[0]] > 1.01 * weights[weights > 0].min(initial=1):
        *others, last = (
            f"{_ordinal(places[row])} of {sizes[row]} on {plain(history.datasets[row])}"
            for row in alike[:NAMED_DATASETS]
        )
        if not others:
            return f"{name} {verb} {last}, the only past dataset that has it."
        record = f"{', '.join(others)} and {last}"
        return f"On the past datasets most like this one, {name} {verb} {record}."
    middle = own.row[np.argsort(places[own.row] / sizes[own.row])[(len(own) - 1) // 2]]
    return (
        f"No past dataset is yet more like this one than another; {name} {verb} 1st on "
        f"{np.count_nonzero(places[own.row] == 1)} of the {len(own)} that have it, "
        f"and typically {_ordinal(places[middle])} of {sizes[middle]}."
    )


class UnitCheck:
    """Warns once of a score that seems to be in other units than the history's."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._range: tuple[float, float] | None = None
        self._warned = False

    def __call__(self, algorithm: Hashable, score: float) -> None:
        """Check the first score, and any that is better than all of the history's.

        A later one that is far worse is more likely a run that diverged.
        """
        first = self._range is None
        if self._range is None:
            past = self._history.arrays.score
            self._range = (
                np.fmin.reduce(past, initial=np.inf),
                np.fmax.reduce(past, initial=-np.inf),
            )
        low, high = self._range
        below, above = score < low - (high - low) / 2, score > high + (high - low) / 2
        suspect = (below or above) if first else above if self._history.sign > 0 else below
        smallest, largest = max(low, -high, 0), max(-low, high)
        resized = not smallest / OTHER_UNITS <= abs(score) <= OTHER_UNITS * largest
        if low <= high and suspect and score and (resized or score * low < 0 < low * high):
            if not self._warned:
                warnings.warn(
                    f"the score of {algorithm!r} is {score:g}, but the history's are between "
                    f"{low:g} and {high:g}; are they in the same units?",
                    stacklevel=5,
                )
            self._warned = True


def _by_priority(board: Board) -> Indices:
    """The open columns, in the order in which `Task.top` would take them."""
    left, priority = np.flatnonzero(board.progress.open), np.fmax(board.priority(), -np.inf)
    if len(np.unique(priority[left])) < len(left):
        left = board.task.by_median[board.progress.open[board.task.by_median]]
    return left[np.argsort(-priority[left], kind="stable")]


def _ordinal(place: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place}{'th' if 10 < place % 100 < 14 else ending}"
