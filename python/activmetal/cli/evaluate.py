"""Compare strategies on a history, by leave-one-out.

Each dataset in turn is treated as new, and searched with the others as its history.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from activmetal.cli.arguments import add_history_arguments, history_from
from activmetal.cli.output import print_json, print_table, write_csv
from activmetal.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable

    from activmetal.evaluation import Evaluation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_history_arguments(parser, required=False)
    add = parser.add_argument
    add(
        "--strategies",
        metavar="NAME",
        nargs="+",
        help="the first is the baseline (default: random median cofirank landmarks portfolio auto)",
    )
    add(
        "--cost",
        choices=("evaluations", "seconds"),
        default="evaluations",
        help="what the searches try to spend little of (default: evaluations)",
    )
    add(
        "--groups",
        metavar="REGEX",
        help="hold out together the datasets whose names match this alike, such as '^[^_]+'",
    )
    add("--hide", type=float, default=0.0, metavar="SHARE", help="hide this share of the history")
    add("--max-evals", type=int, metavar="N", help="end each search after N evaluations")
    add("--sample", type=int, metavar="N", help="hold out only N datasets, drawn at random")
    add("--curves", type=Path, metavar="CSV", help="write every curve here")
    add("--plot", type=Path, metavar="IMAGE", help="draw the mean curves here")
    add("--jobs", type=int, default=1, metavar="N", help="processes; -1 for all cores (default: 1)")
    add("--seed", type=int, default=0, help="(default: 0)")


def run(args: argparse.Namespace) -> None:
    from activmetal.evaluation import leave_one_out
    from activmetal.strategies import BY_NAME

    if args.plot:
        from activmetal import plots
        from activmetal.evaluation.figures import plot_overview

        plots.check_format(args.plot)
    for path in filter(None, (args.curves, args.plot)):
        if path.exists() and any(
            source and Path(source).exists() and path.samefile(source)
            for source in (*args.history, args.seconds)
        ):
            raise InputError(f"{str(path)!r} is the history itself; write to another file")
    history = history_from(args)
    if args.cost == "seconds" and not history.timed:
        raise InputError("comparing by seconds needs a history with seconds; add --seconds")
    result = leave_one_out(
        history,
        args.strategies or list(BY_NAME),
        args.jobs,
        cost=args.cost,
        groups=args.groups and _group_by(args.groups),
        datasets=args.sample,
        max_evals=args.max_evals,
        hide=args.hide,
        seed=args.seed,
    )
    _report(result, "timed_regret" if args.cost == "seconds" else "regret", args.json)
    if args.curves:
        write_csv(result.curves, args.curves)
    if args.plot:
        plots.save(plot_overview(result), args.plot)


def _report(result: Evaluation, metric: str, as_json: bool) -> None:
    summary, differences = result.summary(), result.compare(metric=metric)
    baseline = result.strategies[0]
    if as_json:
        comparison = {"baseline": baseline, "metric": metric, "differences": differences}
        print_json({"datasets": len(result.datasets), "summary": summary, **comparison})
        return
    algorithms = result.history.scores.shape[1]
    print(f"Leave-one-out over {len(result.datasets)} datasets and {algorithms} algorithms.")
    print(f"Regret is the mean over the first {result.horizon} evaluations; lower is better.\n")
    print_table(summary, decimals=3)
    if len(differences):
        print(f"\nPaired difference in {metric} from {baseline}, with its 95 % interval:\n")
        print_table(differences, decimals=3)


def _group_by(pattern: str) -> Callable[[object], str | None]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"--groups {pattern!r} is not a regular expression: {error}") from None
    return lambda name: match[0] if (match := expression.search(str(name))) else None
