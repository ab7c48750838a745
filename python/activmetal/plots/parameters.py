"""A tuning log: how each parameter's values did, within their datasets."""

import math

import numpy as np
import numpy.typing as npt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from activmetal.arrays import Floats
from activmetal.configuration import is_number
from activmetal.history.domain import looks_logarithmic
from activmetal.plots import label, new_figure

MAX_PANELS, MAX_CHOICES, BINS = 24, 12, 10


def plot_parameters(params: pd.DataFrame, datasets: npt.ArrayLike, scores: Floats) -> Figure:
    """A panel per parameter, from a row, a dataset and a score per run. Larger is better."""
    by_dataset = pd.Series(scores).groupby(np.asarray(datasets))
    percentiles = 100 * (by_dataset.rank() - 0.5) / by_dataset.transform("size")
    varied = [name for name in params if params[name].map(repr).nunique() > 1] or list(params)
    shown = varied[:MAX_PANELS]
    columns = min(max(len(shown), 1), 4 if len(shown) > 6 else 3)
    rows = max(1, math.ceil(len(shown) / columns))
    figure = new_figure(1 + 3.2 * columns, 0.8 + 2.7 * rows)
    for index, name in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, index, xlabel=label(name, 36), ylim=(0, 100))
        axes.spines[["top", "right"]].set_visible(False)
        # None is a value, and only NaN is inactive.
        active = np.array([value == value for value in params[name]], bool)
        _draw(axes, params[name][active].tolist(), percentiles[active].to_numpy())
    figure.supylabel("percentile in its dataset (100: best)", fontsize="medium")
    part = f"; {len(shown)} of {len(varied)} parameters" if len(varied) > len(shown) else ""
    figure.suptitle(f"each run, and the means{part}", fontsize="medium")
    return figure


def _draw(axes: Axes, values: list[object], percentiles: Floats) -> None:
    if values and all(map(is_number, values)):
        places = np.array(values, float)
        if places.min() > 0 and looks_logarithmic(np.unique(places).tolist()):
            axes.set_xscale("log")
        bins = np.quantile(places, np.arange(1, BINS) / BINS).searchsorted(places)
        spread, style = places, "o-"
    else:
        texts = pd.Series(map(str, values), dtype=object)
        choices = texts.value_counts().index[:MAX_CHOICES].sort_values()
        bins = choices.get_indexer(pd.Index(texts))
        bins, percentiles = bins[bins >= 0], percentiles[bins >= 0]
        places = bins.astype(float)
        spread, style = places + np.random.default_rng(0).uniform(-0.3, 0.3, len(places)), "o"
        names = [label(choice, 16) for choice in choices]
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right", fontsize="small")
    axes.scatter(spread, percentiles, s=5, color="#0072b2", alpha=0.3, lw=0, rasterized=True)
    points = pd.DataFrame({"x": places, "y": percentiles}).groupby(bins)
    axes.plot(points["x"].median(), points["y"].mean(), style, color="#d55e00", ms=5)
