"""Show what was read from a history, and whether it beats random search."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from activmetal.cli.arguments import add_history_arguments, history_from
from activmetal.cli.output import print_json
from activmetal.text import plain

if TYPE_CHECKING:
    from activmetal.history import History

VERDICTS = {
    "better": "yes",
    "worse": "no, it does worse",
    "unclear": "not clearly; more datasets would tell",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_history_arguments(parser)
    parser.add_argument(
        "--plot", metavar="FILE", help="draw the clustered heat map and the singular values"
    )


def run(args: argparse.Namespace) -> None:
    from activmetal.evaluation import inspection

    if args.plot:
        from activmetal import plots
        from activmetal.plots.structure import plot_structure

        plots.check_format(args.plot)
    history = history_from(args)
    sample = inspection.sample(history)
    trial = inspection.against_random(sample)
    report = _contents(history) | {
        "judged_on": dict(zip(("datasets", "algorithms"), sample.scores.shape, strict=True)),
        "singular_values": inspection.singular_values(sample),
        "against_random": trial and asdict(trial) | {"verdict": trial.verdict},
    }
    if args.plot:
        plots.save(
            plot_structure(sample.sign * sample.scores, inspection.singular_values(sample)),
            args.plot,
        )
    if args.json:
        print_json(report)
        return
    heat_map = args.plot or "add --plot FILE.png to draw it"
    for heading, text in [*_describe(report), ("heat map", heat_map)]:
        print(f"{heading:<22}{plain(text)}")


def _contents(history: History) -> dict[str, Any]:
    from activmetal.evaluation.inspection import duplicates

    scores = history.scores
    known = scores.notna()
    lowest, highest = scores.min(axis=1), scores.max(axis=1)
    timed = None if history.seconds is None else history.seconds.notna() & known
    return {
        "datasets": scores.index,
        "algorithms": scores.columns,
        "direction": history.direction,
        "scores": int(known.to_numpy().sum()),
        "holes": int((~known.to_numpy(bool)).sum()),
        "lowest": lowest.min(),
        "highest": highest.max(),
        "scores_with_seconds": None if timed is None else int(timed.to_numpy().sum()),
        "best_medians": (history.sign * scores.median()).dropna().nlargest(3).index,
        "empty_datasets": scores.index[~known.any(axis=1)],
        "empty_algorithms": scores.columns[~known.any()],
        "constant_datasets": scores.index[(lowest == highest) & (known.sum(axis=1) > 1)],
        "duplicate_datasets": duplicates(scores),
        "duplicate_algorithms": duplicates(scores.T),
    }


def _describe(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key in ("datasets", "algorithms"):
        yield key, _counted(report[key])
    better = "larger" if report["direction"] == "maximize" else "smaller"
    yield "direction", f"{report['direction']} ({better} is better)"
    scores, holes, timed = report["scores"], report["holes"], report["scores_with_seconds"]
    if not scores:
        yield "scores", "none"
        return
    yield "scores", f"{scores:,}, from {report['lowest']:.6g} to {report['highest']:.6g}"
    yield "holes", f"{holes:,} ({100 * holes / (scores + holes):.3g} %)" if holes else "none"
    yield "seconds", "none" if timed is None else f"for {timed:,} of the scores"
    yield "best medians", ", ".join(map(str, report["best_medians"]))
    for key in ("empty_datasets", "empty_algorithms", "constant_datasets"):
        if len(report[key]):
            yield key.replace("_", " "), _counted(report[key])
    for key in ("duplicate_datasets", "duplicate_algorithms"):
        lines = [_listed(group, " = ") for group in report[key][:3]] or ["none"]
        lines += [f"and {len(report[key]) - 3} more groups"] if len(report[key]) > 3 else []
        yield from zip([key.replace("_", " "), "", "", ""], lines, strict=False)

    rows, columns = report["judged_on"].values()
    if (rows, columns) != (len(report["datasets"]), len(report["algorithms"])):
        yield "judged below on", f"a sample of {rows} datasets × {columns} algorithms"
    yield (
        "singular values",
        _listed([f"{value:.3g}" for value in report["singular_values"]], most=8),
    )
    if (trial := report["against_random"]) is None:
        yield "beats random search", "too few datasets to tell"
        return
    yield "beats random search", VERDICTS[trial["verdict"]]
    yield (
        f"regret@{trial['evaluations']}",
        f"{trial['regret']:.3f} against {trial['random_regret']:.3f} on {trial['datasets']} "
        f"held-out datasets (difference {trial['low']:+.3f} to {trial['high']:+.3f}, 95 %)",
    )


def _counted(names: Sequence[Any]) -> str:
    return f"{len(names):,}: {_listed(names)}" if len(names) else "none"


def _listed(names: Sequence[Any], separator: str = ", ", most: int = 6) -> str:
    """The first few names and the last, where stray rows and columns tend to be."""
    first = [str(name) for name in names[:most]]
    while len(first) > 2 and len(separator.join(first)) > 72:
        first.pop()
    return separator.join(
        first if len(first) == len(names) else [*first[:-1], "...", str(names[-1])]
    )
