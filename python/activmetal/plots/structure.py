"""A history's structure: which datasets and algorithms are alike, and how low its rank is."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.cluster import hierarchy

from activmetal.arrays import Floats
from activmetal.plots import label, new_figure

MAX_LABELS = 55
MAX_SINGULAR_VALUES = 30


def plot_structure(scores: pd.DataFrame, singular_values: Floats) -> Figure:
    """A heat map clustered both ways, beside the singular values. Larger is better."""
    figure = new_figure(13, 7.5)
    axes = figure.subplot_mosaic(
        [[".", "top", ".", "spectrum"], ["left", "heat", "bar", "spectrum"]],
        width_ratios=[1, 9, 0.25, 3.5],
        height_ratios=[1, 7],
    )
    # Raw scores would show which datasets are easy, rather than which algorithms suit them.
    ranks = scores.rank(axis=1)
    percentiles = 100 * (ranks - 0.5).div(ranks.count(axis=1), axis=0)
    filled = percentiles.fillna(percentiles.mean()).to_numpy()
    rows, columns = _cluster(filled, axes["left"], "left"), _cluster(filled.T, axes["top"], "top")
    percentiles = percentiles.iloc[rows, columns]

    heat = axes["heat"]
    colours = colormaps["viridis"].with_extremes(bad="white")
    image = heat.imshow(percentiles, colours, aspect="auto", interpolation="none", vmin=0, vmax=100)
    figure.colorbar(
        image, axes["bar"], label="percentile in its dataset (100: best; white: no score)"
    )
    heat.yaxis.tick_right()
    heat.yaxis.set_label_position("right")
    _name(heat.yaxis, percentiles.index, "datasets", rotation=0)
    _name(heat.xaxis, percentiles.columns, "algorithms", rotation=90)
    _draw_spectrum(axes["spectrum"], singular_values)
    return figure


def _cluster(points: Floats, axes: Axes, side: Literal["left", "top"]) -> list[int]:
    """Draw the points' dendrogram, and return its order."""
    axes.set_axis_off()
    if len(points) < 2:
        return [0]
    tree = hierarchy.dendrogram(hierarchy.linkage(points, "ward"), no_plot=True)
    place, height, end = tree["icoord"], tree["dcoord"], 10 * len(points)  # 10 units to a leaf.
    tallest = 1.02 * np.max(height) or 1
    if side == "top":
        axes.set(xlim=(0, end), ylim=(0, tallest))
    else:
        axes.set(xlim=(tallest, 0), ylim=(end, 0))
    links = np.dstack((place, height) if side == "top" else (height, place))
    axes.add_collection(LineCollection(list(links), colors="#555555", linewidths=0.6))
    return list(tree["leaves"])


def _name(axis: Axis, names: pd.Index, kind: str, rotation: int) -> None:
    if len(names) <= MAX_LABELS:
        texts = [label(name, 26) for name in names]
        axis.set_ticks(range(len(names)), texts, fontsize=7, rotation=rotation)
    else:
        axis.set_ticks([])
        axis.set_label_text(f"{len(names)} {kind}")


def _draw_spectrum(axes: Axes, values: Floats) -> None:
    shown = values[:MAX_SINGULAR_VALUES]
    axes.bar(range(1, len(shown) + 1), shown, color="#0072b2")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.set_xlabel("component")
    axes.set_title("singular values, standardised", fontsize="medium")
    axes.set_xlim(0.3, len(shown) + 0.7)
    axes.spines[["top", "right"]].set_visible(False)
