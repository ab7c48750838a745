"""The critical-difference diagram: mean ranks, and which of them the tests cannot tell apart."""

import pandas as pd
from matplotlib.axes import Axes

from activmetal.plots import label
from activmetal.plots.curves import colours

BAR_GAP = 0.45
"""Heights are in rows of names."""


def height(strategies: int, bars: int) -> float:
    """The inches that a diagram needs."""
    return 1.1 + 0.27 * ((strategies + 1) // 2 + BAR_GAP * bars)


def draw_ranks(
    axes: Axes, ranks: "pd.Series[float]", alike: list[list[str]], title: str, note: str
) -> None:
    """The mean ranks on a scale from the best, with a bar across each list in `alike`."""
    count, left = len(ranks), (len(ranks) + 1) // 2
    top, margin = BAR_GAP * len(alike) + 0.9, 0.04 * count
    colour = colours(ranks.index)
    for place, (name, rank) in enumerate(ranks.sort_values(kind="stable").items()):
        # The outermost rank gets the top row on its side, so that no two lines cross.
        side, row = (-1, place) if place < left else (1, count - 1 - place)
        end = (1 if side < 0 else count) + side * margin
        axes.plot([rank, rank, end], [0, top + row, top + row], color=colour[name], lw=1.3)
        axes.annotate(
            f"{label(name, 32)} ({rank:.2f})",
            (end, top + row),
            (4 * side, 0),
            textcoords="offset points",
            ha="right" if side < 0 else "left",
            va="center",
            annotation_clip=False,
        )
    for row, members in enumerate(alike, start=1):
        axes.plot(ranks[members].to_numpy(), [BAR_GAP * row] * len(members), "ko-", lw=3, ms=5)
    axes.set(xlim=(1 - margin, count + margin), ylim=(top + left - 0.5, 0), yticks=[])
    axes.set_xticks(range(1, count + 1))
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    axes.spines["top"].set_bounds(1, count)
    axes.set_title(title, fontsize="medium")
    axes.set_xlabel(note, fontsize="small", color="#555555")
