"""Figures of several panels."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from activmetal.evaluation.comparison import Comparison
from activmetal.evaluation.paired import CONFIDENCE, PlotKind
from activmetal.evaluation.result import Evaluation
from activmetal.plots import label, new_figure


def plot_overview(result: Evaluation | Comparison, bands: bool = False) -> Figure:
    """Every kind of curve that the result supports, side by side, perhaps with confidence bands."""
    kinds: list[PlotKind] = ["best", "regret"] if isinstance(result, Evaluation) else ["regret"]
    if "timed_regret" in result.metrics:
        kinds.append("seconds")
    figure = new_figure(5.6 * len(kinds), 4.2)
    for index, kind in enumerate(kinds, start=1):
        result.plot(kind, figure.add_subplot(1, len(kinds), index), CONFIDENCE if bands else None)
    return figure


def plot_panels(results: Mapping[str, Evaluation], kind: PlotKind = "best") -> Figure:
    """A panel per history, two to a row."""
    columns, rows = min(2, len(results)), (len(results) + 1) // 2
    figure = new_figure(5.6 * columns, 3.9 * rows)
    for index, (name, result) in enumerate(results.items(), start=1):
        result.plot(kind, figure.add_subplot(rows, columns, index, title=label(name)))
    return figure
