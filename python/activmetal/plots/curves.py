"""Meta-learning curves: how fast each strategy nears the best."""

from collections.abc import Hashable, Iterable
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


def colours(names: Iterable[Hashable]) -> dict[Hashable, str]:
    """A built-in strategy always has the same colour, and others take the spare ones in turn."""
    spare = cycle(OTHER_COLOURS)
    return {name: COLOURS.get(str(name)) or next(spare) for name in names}


def draw_regret(axes: Axes, bands: pd.DataFrame, confidence: float | None) -> None:
    """From the `mean`, `low` and `high` regret, by strategy and `evaluations` or `budget`.

    Args:
        axes: Where to draw.
        bands: A budget is a share of the seconds.
        confidence: That of `low` and `high`, or None to draw only the means.
    """
    timed = "budget" in bands.index.names
    # With sort=False, pandas 2.2 puts values under the wrong labels.
    wide = pd.DataFrame(bands.unstack("strategy")).reindex(
        columns=bands.index.unique("strategy"), level=1
    )
    wide = wide.set_axis(100 * wide.index) if timed else wide
    means, low, high = (pd.DataFrame(wide[part]) for part in ("mean", "low", "high"))
    draw_lines(axes, means)
    for name, colour in colours(means).items() if confidence else ():
        axes.fill_between(wide.index, low[name], high[name], color=colour, alpha=0.15, lw=0)
    about = f", with {100 * confidence:g} % confidence bands" if confidence else ""
    axes.set_xlabel("% of the seconds that all runs take" if timed else "evaluations")
    axes.set(ylabel="mean regret" + about, ylim=(0, None))


def draw_lines(axes: Axes, lines: pd.DataFrame, marker: str = "") -> None:
    """A line per column, on a logarithmic axis: the first few steps matter most."""
    drawn: list[Line2D] = []
    for name, colour in colours(lines).items():
        width = 2.4 if name == "auto" else 1.5
        drawn += axes.plot(lines.index, lines[name], color=colour, lw=width, marker=marker)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(x=0)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(drawn, [label(name) for name in lines], frameon=False)


def draw_best(axes: Axes, means: pd.DataFrame, bands: pd.DataFrame, sign: int) -> None:
    """The paper's Figure 1. Better is up, whichever the direction."""
    shade = partial(axes.fill_between, bands.index, color=COLOURS["random"], alpha=0.15, lw=0)
    shade(bands[0.25], bands[0.75])
    draw_lines(axes, means)
    # The outer band is cropped, since a few very bad first picks would squash the rest.
    axes.set_ylim(*axes.get_ylim()[::sign])
    shade(bands[0.05], bands[0.95])
    axes.set_ylabel("mean best score so far")
    axes.set_xlabel("evaluations (bands: 5–95 % and 25–75 % of random searches)")
