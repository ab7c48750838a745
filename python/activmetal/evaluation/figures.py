"""Figures of several panels."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from activmetal.evaluation.result import Evaluation, PlotKind
from activmetal.plots import label, new_figure


def plot_overview(result: Evaluation) -> Figure:
    """Every kind of plot that the result supports, side by side."""
    kinds: list[PlotKind] = ["best", "regret"]
    if "timed_regret" in result.metrics:
        kinds.append("seconds")
    figure = new_figure(5.6 * len(kinds), 4.2)
    for kind, axes in zip(kinds, figure.subplots(1, len(kinds)), strict=True):
        result.plot(kind, axes)
    return figure


def plot_panels(results: Mapping[str, Evaluation], kind: PlotKind = "best") -> Figure:
    """A panel per history, two to a row."""
    columns, rows = min(2, len(results)), (len(results) + 1) // 2
    figure = new_figure(5.6 * columns, 3.9 * rows)
    for index, (name, result) in enumerate(results.items(), start=1):
        result.plot(kind, figure.add_subplot(rows, columns, index, title=label(name)))
    return figure
