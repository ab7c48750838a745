"""Say which algorithm to run next, given the scores seen so far."""

from __future__ import annotations

import argparse
from itertools import islice
from typing import TYPE_CHECKING

from activmetal.cli.arguments import add_history_arguments, as_labels, history_from
from activmetal.cli.output import print_json, print_table
from activmetal.errors import InputError
from activmetal.text import plain

if TYPE_CHECKING:
    from activmetal.search import Search


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_history_arguments(parser)

    def add_list(flag: str, metavar: str, about: str) -> None:
        parser.add_argument(
            flag, metavar=metavar, nargs="+", action="extend", default=[], help=about
        )

    add_list("--seen", "NAME=SCORE", "results on the new dataset; NAME=SCORE@SECONDS adds the time")
    add_list("--failed", "NAME", "algorithms that gave no score")
    add_list("--candidates", "NAME", "choose among these only")
    add = parser.add_argument
    add("--batch", type=int, default=1, metavar="N", help="name N algorithms to run side by side")
    add("--top", type=int, default=10, metavar="N", help="rows of the ranking (default: 10)")
    add("--strategy", default="auto", metavar="NAME", help="(default: auto)")
    add(
        "--cost",
        choices=("evaluations", "seconds"),
        default="evaluations",
        help="what to spend little of (default: evaluations)",
    )
    add("--seed", type=int, default=0, help="(default: 0)")


def run(args: argparse.Namespace) -> None:
    if args.batch < 1 or args.top < 0:
        raise InputError("--batch must be at least 1, and --top at least 0")
    search = _search(args)
    best, chance = search.best, search.chance_of_better()
    ranking = search.ranking().head(args.top)
    picks = list(islice(iter(search.ask, None), args.batch))
    if args.json:
        leader = best and {"algorithm": best.algorithm, "score": best.score}
        print_json({"next": picks, "best": leader, "chance_of_better": chance, "ranking": ranking})
        return
    for pick in picks:
        print(f"Run next: {plain(pick)}")
    if not picks:
        print("Nothing is left to run.")
    if best is not None:
        print(f"Best so far: {plain(best.algorithm)}, with {best.score:.6g}")
        print(f"Chance that a better one remains: {100 * chance:.0f} %")
    if len(ranking):
        print("\nIn order of promise, with the predicted score and its 80 % interval:\n")
        print_table(ranking.dropna(axis=1, how="all"))


def _search(args: argparse.Namespace) -> Search:
    from activmetal.search import Search

    history = history_from(args)
    known, results = history.algorithms, [_result(text, args.decimal) for text in args.seen]
    seen = as_labels((name for name, _, _ in results), known)
    failed, candidates = as_labels(args.failed, known), as_labels(args.candidates, known)
    search = Search(history, args.strategy, candidates or None, args.cost, args.seed)
    for name, (_, score, seconds) in zip(seen, results, strict=True):
        search.tell(name, score, seconds)
    for name in failed:
        search.fail(name)
    return search


def _result(text: str, decimal: str | None) -> tuple[str, float, float | None]:
    """Numbers are typed as they stand in the history's file, such as 91.2% or 0,91."""
    from activmetal.readers.cells import CellError, number

    name, equals, result = text.rpartition("=")
    score, at, seconds = (part.strip() for part in result.partition("@"))
    if not equals:
        raise InputError(f"--seen takes NAME=SCORE, such as svm=0.91, not {text!r}")
    try:
        return name.strip(), number(score, decimal), number(seconds, decimal) if at else None
    except CellError as error:
        raise InputError(f"cannot read the score in --seen {text!r}; {error}") from None
