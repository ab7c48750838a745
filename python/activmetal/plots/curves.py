"""Meta-learning curves: how fast each strategy nears the best."""

from functools import partial
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from activmetal.plots import label

# The Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = {
    "random": "#777777",
    "median": "#009e73",
    "cofirank": "#0072b2",
    "landmarks": "#cc79a7",
    "portfolio": "#e69f00",
    "auto": "#d55e00",
}
OTHER_COLOURS = ("#56b4e9", "#000000", "#8c564b", "#9467bd", "#bcbd22", "#17becf")


def draw_regret(axes: Axes, curves: pd.DataFrame) -> None:
    """From a row per `strategy`, dataset and number of `evaluations`, with its `regret`."""
    draw_lines(axes, _mean(curves, "evaluations", "regret"))
    axes.set(xlabel="evaluations", ylabel="mean regret", ylim=(0, None))


def draw_timed_regret(axes: Axes, curves: pd.DataFrame) -> None:
    """The same by `budget`, a share of the seconds."""
    means = _mean(curves, "budget", "regret")
    draw_lines(axes, means.set_axis(100 * means.index))
    axes.set(xlabel="% of the seconds that all runs take", ylabel="mean regret", ylim=(0, None))


def draw_lines(axes: Axes, lines: pd.DataFrame, marker: str = "") -> None:
    """A line per column, on a logarithmic axis: the first few steps matter most."""
    spare = cycle(OTHER_COLOURS)
    drawn: list[Line2D] = []
    for name, line in lines.items():
        colour = COLOURS.get(str(name)) or next(spare)
        width = 2.4 if name == "auto" else 1.5
        drawn += axes.plot(line.index, line, color=colour, lw=width, marker=marker)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(x=0)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(drawn, [label(name) for name in lines], frameon=False)


def draw_best(axes: Axes, curves: pd.DataFrame, bands: pd.DataFrame, sign: int) -> None:
    """The paper's Figure 1. Better is up, whichever the direction."""
    shade = partial(axes.fill_between, bands.index, color=COLOURS["random"], alpha=0.15, lw=0)
    shade(bands[0.25], bands[0.75])
    draw_lines(axes, _mean(curves, "evaluations", "best"))
    # The outer band is cropped, since a few very bad first picks would squash the rest.
    axes.set_ylim(*axes.get_ylim()[::sign])
    shade(bands[0.05], bands[0.95])
    axes.set_ylabel("mean best score so far")
    axes.set_xlabel("evaluations (bands: 5–95 % and 25–75 % of random searches)")


def _mean(curves: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    return curves.pivot_table(y, x, "strategy", sort=False, dropna=False)
