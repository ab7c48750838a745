"""Say which algorithm to run next, given the scores seen so far.

With --journal, show the state of that search too, and change nothing in it.
"""

from __future__ import annotations

import argparse
from itertools import islice
from typing import TYPE_CHECKING, Any

from activmetal.cli.arguments import add_history_arguments
from activmetal.cli.output import print_json, print_table
from activmetal.cli.searching import (
    add_search_arguments,
    algorithms,
    search_options,
    typed_form,
    typed_number,
)
from activmetal.errors import InputError
from activmetal.text import plain

if TYPE_CHECKING:
    from activmetal.search import Search


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add_history_arguments(parser, required=False)
    add_search_arguments(parser)

    def add_list(flag: str, metavar: str, about: str) -> None:
        parser.add_argument(
            flag, metavar=metavar, nargs="+", action="extend", default=[], help=about
        )

    add_list("--seen", "NAME=SCORE", "results on the new dataset; NAME=SCORE@SECONDS adds the time")
    add_list("--failed", "NAME", "algorithms that gave no score")
    add = parser.add_argument
    add("--journal", metavar="FILE", help="results and pending picks; without HISTORY, only those")
    add("--batch", type=int, default=1, metavar="N", help="name N algorithms to run side by side")
    add("--top", type=int, default=10, metavar="N", help="rows of the ranking (default: 10)")


def run(args: argparse.Namespace) -> None:
    """Print the picks, the state and the ranking."""
    if args.batch < 1 or args.top < 0:
        raise InputError("--batch must be at least 1, and --top at least 0")
    advised = not args.journal or bool(args.history or args.space or args.candidates)
    search = _search(args, advised)
    best = search.best
    report: dict[str, Any] = {"best": best and {"algorithm": best.algorithm, "score": best.score}}
    if args.journal:
        report["finished"] = [
            {key: getattr(run, key) for key in ("algorithm", "score", "seconds", "cause")}
            for run in search.runs
        ]
        report["pending"] = [{"algorithm": name, **noted} for name, noted in search.asks.items()]
    if advised:
        report["chance_of_better"] = search.chance_of_better()
        report["ranking"] = search.ranking().head(args.top)
        report["reason"] = search.explain()
        report["next"] = list(islice(iter(search.ask, None), args.batch))
    (print_json if args.json else _print)(report)


def _search(args: argparse.Namespace, advised: bool) -> Search:
    from activmetal.journal import Journal
    from activmetal.search import Search

    if args.journal:
        Journal(args.journal).outline()  # A mistyped name must not start one.
    if advised:
        search = Search(**search_options(args), journal=args.journal)
    else:
        search = Search.from_journal(args.journal, shared=False)
    search.journal = None
    known = [*search.history.algorithms, *(search.candidates or ())]
    for text in args.seen:
        name, equals, result = text.rpartition("=")
        if not equals:
            raise InputError(f"--seen takes NAME=SCORE, such as svm=0.91, not {text!r}")
        numbers = [typed_number(n, args.decimal, f"--seen {text!r}") for n in result.split("@", 1)]
        search.tell(algorithms([name.strip()], known)[0], *numbers)
    for algorithm in algorithms(args.failed, known):
        search.fail(algorithm)
    return search


def _print(report: dict[str, Any]) -> None:
    for pick in report.get("next", ()):
        print(f"Run next: {typed_form(pick)}")
    if report.get("next") == []:
        print("Nothing is left to run.")
    if best := report["best"]:
        print(f"Best so far: {typed_form(best['algorithm'])}, with {best['score']:.6g}")
        if "chance_of_better" in report:
            print(f"Chance that a better one remains: {100 * report['chance_of_better']:.0f} %")
    if "finished" in report:
        failed = sum(run["score"] is None for run in report["finished"])
        print(f"Finished: {len(report['finished'])}, of which {failed} failed")
    for ask in report.get("pending", ()):
        job = f", job {plain(ask['job'])}" if ask.get("job") else ""
        print(f"Pending since {plain(ask.get('asked'))}{job}: {typed_form(ask['algorithm'])}")
    if report.get("next"):
        print(f"\n{report['reason']}")
    if len(report.get("ranking", ())):
        print("\nIn order of promise, with the predicted score and its 80 % interval:\n")
        print_table(report["ranking"].dropna(axis=1, how="all"))
