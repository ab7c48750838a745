"""Reproduce Table 2 and Figure 1 of the ActivMetaL paper.

The paper's four matrices are downloaded once, or read from the folder in ACTIVMETAL_DATA.
"""

from __future__ import annotations

import argparse
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from activmetal.cli.output import print_json, print_table, write_csv
from activmetal.text import plain

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add = parser.add_argument
    add(
        "--out",
        type=Path,
        default=Path("activmetal-paper"),
        metavar="FOLDER",
        help="for table2.csv, figure1.png and regret.png (default: activmetal-paper)",
    )
    add(
        "--losses",
        nargs="+",
        choices=("ordinal", "ndcg"),
        default=(),
        help="add rows for these losses",
    )
    add("--jobs", type=int, metavar="N", help="processes (default: 1, or all cores with --losses)")


def run(args: argparse.Namespace) -> None:
    """Replay the four matrices, and write the table and the figures."""
    from activmetal import plots
    from activmetal.evaluation import leave_one_out, paper
    from activmetal.evaluation.figures import plot_panels
    from activmetal.readers.builtin import load_history

    histories = {name: load_history(name) for name in paper.HISTORIES}
    args.out.mkdir(parents=True, exist_ok=True)
    strategies = paper.strategies(args.losses)
    jobs = -1 if args.jobs is None and args.losses else args.jobs
    results = {name: leave_one_out(each, strategies, jobs) for name, each in histories.items()}
    table = paper.table(results)
    if args.json:
        print_json(table)
    else:
        print("Table 2: area under the meta-learning curve, with the paper's in brackets.\n")
        print_table(_side_by_side(table))
    write_csv(table.reset_index(), args.out / "table2.csv")
    plots.save(plot_panels(results), args.out / "figure1.png")
    plots.save(plot_panels(results, "regret"), args.out / "regret.png")
    print(f"\nWrote table2.csv, figure1.png and regret.png to {plain(args.out)}", file=sys.stderr)


def _side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    def cell(row: pd.Series[float]) -> str:
        ours = f"{row.aumlc:.3f} ± {row.aumlc_std:.3f}"
        return (
            ours if math.isnan(row.published) else f"{ours} ({row.published} ± {row.published_std})"
        )

    cells = table.apply(cell, axis=1).unstack("history")
    return cells.reindex(table.index.unique("strategy"), columns=table.index.unique("history"))
