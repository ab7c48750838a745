"""Print the tables, and draw the plot, of whatever `versus.py` has measured so far."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from held_out import SETS
from matplotlib.figure import Figure
from versus import LIMIT, LONG_LIMIT, read_results, results_of

from activmetal import format_table

US, PEERS = "activmetal", ["LightGBM", "FLAML", "AutoGluon"]
ERRORS = {"binary": "1 − AUC", "multiclass": "log loss", "regression": "1 − R²"}
FIGURE = Path(__file__).parents[2] / "docs/figures/fit.png"


def markdown(table, bold=None):
    print(format_table(table, bold=bold))


def with_early_ends(results):
    """A fit that ended well within `LIMIT` stands for the one with the long limit too."""
    early = (results["seconds"] < 0.7 * LIMIT) | (results["tool"] == "LightGBM")
    copies = results[(results["limit"] == LIMIT) & early].assign(limit=LONG_LIMIT)
    return pd.concat([results, copies]).drop_duplicates(["table", "tool", "limit"])


def errors_at(results, limit):
    errors = results[results["limit"] == limit].pivot(index="table", columns="tool", values="error")
    return errors.reindex(columns=[US, *PEERS])


def time_to_match(results):
    """The wall time of our quickest fit that is as good as the best peer with the long limit."""
    goals = errors_at(results, LONG_LIMIT)[PEERS].dropna().min(axis=1)
    ours = results[results["tool"] == US]
    matched = ours[ours["error"] <= ours["table"].map(goals)]
    return matched.groupby("table")["seconds"].min().reindex(goals.index, fill_value=np.inf), goals


def print_tables(results):
    errors = errors_at(results, LIMIT).dropna(subset=[US]).dropna(subset=PEERS, how="all")
    about = results.drop_duplicates("table").set_index("table").loc[errors.index]
    ratio, (match, goals) = errors[US] / errors[PEERS].min(axis=1), time_to_match(results)
    cells = errors.map("{:.4f}".format).replace("nan", "")
    cells.insert(0, "Error", about["problem"].map(ERRORS))
    cells.insert(0, "Rows", about["rows"].map("{:,}".format))
    cells["Over the best peer"] = ratio.map("{:.3f}".format)
    cells[f"Best peer at {LONG_LIMIT} s"] = goals.map("{:.4f}".format)
    cells["Seconds to match it"] = match.map("{:.1f}".format).replace("inf", "not matched")
    cells = (
        cells.loc[about["rows"].sort_values().index].astype(object).fillna("").rename_axis("Table")
    )
    markdown(cells, bold=errors.eq(errors.min(axis=1), axis=0))

    ours = results[results["tool"] == US]
    figures = {
        f"Tables on which we are the best at {LIMIT} s": f"{sum(ratio <= 1)} of {len(ratio)}",
        "Our worst error over the best peer's": f"{ratio.max():.3f}",
        "The same, as a geometric mean": f"{np.exp(np.log(ratio).mean()):.3f}",
        "Tables on which we are behind untuned LightGBM": sum(errors[US] > errors["LightGBM"]),
        f"Median seconds to match the best peer at {LONG_LIMIT} s": (
            f"{match.median():.1f}, over {len(match)} tables"
        ),
        "Our wall time over the limit, at worst": f"{(ours['seconds'] / ours['limit']).max():.2f}",
    }
    markdown(pd.Series(figures).to_frame("Result").rename_axis("Figure"))

    fits = results[results["limit"] == LIMIT].groupby("tool", sort=False)
    columns = {"seconds": "Fit, s", "predict_seconds": "Prediction, s", "megabytes": "Model, MB"}
    costs = {
        f"{title}: median (most)": fits[key].agg(lambda x: f"{x.median():.3g} ({x.max():.3g})")
        for key, title in columns.items()
    }
    markdown(pd.DataFrame(costs).rename_axis("Tool"))


def draw(results, file):
    """Each point is over the same tables: those that every plotted fit has a result for."""
    fits = results[(results["tool"] != "LightGBM") | (results["limit"] == LIMIT)]
    errors = fits.pivot(index="table", columns=["tool", "limit"], values="error")
    errors = errors.dropna(axis=1, thresh=0.6 * len(errors)).dropna()
    best_peer = errors_at(results, LIMIT)[PEERS].min(axis=1)[errors.index]
    ratios = np.exp(np.log(errors.div(best_peer, axis=0)).mean())
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for colour, tool in enumerate([US, *PEERS]):
        if tool == "LightGBM" and tool in ratios:
            axes.axhline(ratios[tool].item(), color=f"C{colour}", ls=":", label="untuned LightGBM")
        elif tool in ratios:
            axes.plot(ratios[tool].sort_index(), "o-", color=f"C{colour}", label=tool)
    axes.set(xscale="log", xlabel="time limit in seconds, on one core")
    limits = sorted(set(ratios.index.get_level_values("limit")))
    axes.set_xticks(limits, [f"{limit:g}" for limit in limits])
    axes.set(ylabel=f"test error over the best peer's at {LIMIT} s")
    axes.set_title(f"Geometric mean over {len(errors)} tables")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="main")
    parser.add_argument("--figure", type=Path, default=FIGURE)
    args = parser.parse_args()
    results = with_early_ends(pd.DataFrame(read_results(results_of(args.set))))
    print_tables(results)
    if args.set == "main":
        draw(results, args.figure)


if __name__ == "__main__":
    main()
