"""Compare strategies on one history or several, by leave-one-out.

Each dataset in turn is treated as new, and searched with the others as its history. Several files
are parts of one history, unless --separate or --and makes them several.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from activmetal.cli.arguments import (
    READING_OPTIONS,
)
from activmetal.cli.histories import add_histories_arguments, histories_from, sections_of
from activmetal.cli.output import print_json, print_table, write_csv
from activmetal.errors import InputError
from activmetal.text import plain

if TYPE_CHECKING:
    from activmetal.evaluation import Comparison, Evaluation
    from activmetal.strategies import Strategy

# The options that apply to every history, on whichever side of --and they stand.
GENERAL = (
    *("strategies", "cost", "groups", "hide", "max_evals", "sample", "jobs", "seed", "seeds"),
    *("unit", "tests", "curves", "plot", "diagram", "tables", "json"),
)
TABLES = ("summary", "by_history", "differences", "tests")
SUFFIXES = (".csv", ".md", ".tex")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `activmetal evaluate`."""
    add_histories_arguments(parser)
    add = parser.add_argument_group("the replay").add_argument
    add(
        "--strategies",
        metavar="NAME",
        nargs="+",
        help="names, or module:Class for your own; the first is the baseline "
        "(default: random median cofirank landmarks portfolio auto)",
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
    add("--jobs", type=int, default=1, metavar="N", help="processes; -1 for all cores (default: 1)")
    add("--seed", type=int, default=0, help="(default: 0)")
    add("--seeds", type=int, default=1, metavar="N", help="average over N seeds, from --seed up")
    add = parser.add_argument_group("results").add_argument
    add(
        "--unit",
        choices=("dataset", "history"),
        default="dataset",
        help="what counts as one observation (default: dataset)",
    )
    add("--tests", action="store_true", help="add ranks, tests and bands, also for one history")
    add("--curves", type=Path, metavar="CSV", help="write every curve here")
    add("--plot", type=Path, metavar="IMAGE", help="draw the mean curves here")
    add("--diagram", type=Path, metavar="IMAGE", help="draw the critical-difference diagram here")
    add("--tables", type=Path, metavar="FOLDER", help="write each as CSV, Markdown and LaTeX here")


def run(args: argparse.Namespace) -> None:
    """Replay the histories, print the results, and write the files asked for."""
    from activmetal.evaluation import leave_one_out

    sections = list(sections_of(args, GENERAL))
    args = sections[-1]
    _check_outputs(args, sections)
    strategies = _strategies(args.strategies)
    histories = histories_from(sections)
    for name, history in histories.items():
        if args.cost == "seconds" and not history.timed:
            raise InputError(
                f"comparing by seconds needs a history with seconds; add --seconds for {name!r}"
            )
    pooled = leave_one_out(
        histories,
        strategies,
        args.jobs,
        cost=args.cost,
        groups=args.groups and _group_by(args.groups),
        datasets=args.sample,
        max_evals=args.max_evals,
        hide=args.hide,
        seed=args.seed,
        seeds=args.seeds,
        unit=args.unit,
    )
    first = next(iter(pooled.values()))
    metric = "timed_regret" if args.cost == "seconds" else "regret"
    tested = args.tests or args.diagram or args.tables or args.seeds > 1 or len(pooled) > 1
    if tested:
        _report_tests(pooled, metric, args.json)
    else:
        _report(first, metric, args.json)
    _write(args, pooled, pooled if len(pooled) > 1 else first, metric, bool(tested))


def _strategies(names: list[str] | None) -> dict[str, Strategy]:
    """A class goes by its own name, unless another has the same."""
    from activmetal.evaluation import load_strategy
    from activmetal.strategies import BY_NAME

    names = names or list(BY_NAME)
    if len(set(names)) < len(names):
        raise InputError("two strategies have the same name; name each once")
    short = [name.rpartition(":")[2] for name in names]
    return {
        label if short.count(label) == 1 else name: load_strategy(name)
        for label, name in zip(short, names, strict=True)
    }


def _check_outputs(args: argparse.Namespace, sections: list[argparse.Namespace]) -> None:
    for image in filter(None, (args.plot, args.diagram)):
        from activmetal import plots

        plots.check_format(image)
    if args.tables and args.tables.is_file():
        raise InputError(f"--tables takes a folder, but {str(args.tables)!r} is a file")
    outputs = [args.curves, args.plot, args.diagram]
    outputs += [args.tables and args.tables / (n + end) for n in TABLES for end in SUFFIXES]
    given = [getattr(each, key) for each in sections for key in ("history", *READING_OPTIONS)]
    read = [str(name) for value in given for name in (value if type(value) is list else [value])]
    for path in filter(None, outputs):
        if path.exists() and any(Path(name).exists() and path.samefile(name) for name in read):
            raise InputError(f"{str(path)!r} is the history itself; write to another file")


def _report(result: Evaluation, metric: str, as_json: bool) -> None:
    summary, differences = result.summary(), result.compare(metric=metric)
    baseline = result.strategies[0]
    if as_json:
        comparison = {"baseline": baseline, "metric": metric, "differences": differences}
        print_json({"datasets": len(result.datasets), "summary": summary, **comparison})
        return
    kind = "configurations" if result.history.is_log else "algorithms"
    algorithms = len(result.history.algorithms)
    print(f"Leave-one-out over {len(result.datasets)} datasets and {algorithms} {kind}.")
    print(f"Regret is the mean over the first {result.horizon} evaluations; lower is better.\n")
    print_table(summary, decimals=3)
    _print_part(
        f"Paired difference in {metric} from {baseline}, with its 95 % interval", differences
    )


def _report_tests(result: Comparison, metric: str, as_json: bool) -> None:
    tables, count = result.tables(metric), len(result.observations(metric))
    baseline, first = result.strategies[0], next(iter(result.values()))
    if as_json:
        about = {"histories": list(result), "datasets": len(result.datasets), "seeds": first.seeds}
        about |= {"unit": result.unit, "observations": count}
        print_json(about | {"baseline": baseline, "metric": metric} | tables)
        return
    histories = f" of {len(result)} histories" if len(result) > 1 else ""
    seeds = f", each the mean of {len(first.seeds)} seeds" if len(first.seeds) > 1 else ""
    print(f"Leave-one-out over {len(result.datasets)} datasets{histories}{seeds}.")
    horizons = {each.horizon for each in result.values()}
    horizon = f"{'at most ' if len(horizons) > 1 else ''}{max(horizons)}"
    print(f"Regret is the mean over the first evaluations, {horizon}; lower is better.")
    unit = "a history" if result.unit == "history" else "a dataset, or a group of them"
    print(f"One observation is {unit}; {count} have a {metric}, which the ranks go by.\n")
    print_table(tables["summary"], decimals=3)
    if len(result) > 1:
        _print_part(f"Mean {metric} by history", tables["by_history"])
    heading = f"Paired difference in {metric} from {baseline}, with its 95 % interval"
    _print_part(heading, tables["differences"])
    _print_part("Wilcoxon signed-rank tests, two-sided, with Holm's correction", tables["tests"])


def _print_part(heading: str, table: Any) -> None:
    if len(table):
        print(f"\n{plain(heading)}:\n")
        print_table(table, decimals=3)


def _write(
    args: argparse.Namespace,
    pooled: Comparison,
    result: Evaluation | Comparison,
    metric: str,
    bands: bool,
) -> None:
    from activmetal.evaluation import write_table

    if args.curves:
        write_csv(result.curves, args.curves)
    for name, table in pooled.tables(metric).items() if args.tables else ():
        for suffix in SUFFIXES:
            write_table(table, args.tables / (name + suffix))
    if args.plot or args.diagram:
        from activmetal import plots
        from activmetal.evaluation.figures import plot_overview

        if args.plot:
            plots.save(plot_overview(result, bands), args.plot)
        if args.diagram:
            plots.save(pooled.plot("ranks", metric=metric), args.diagram)


def _group_by(pattern: str) -> Callable[[object], str | None]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"--groups {pattern!r} is not a regular expression: {error}") from None
    return lambda name: match[0] if (match := expression.search(str(name))) else None
