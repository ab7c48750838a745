"""Record a score or a failure in a journal, or take an ask back."""

import argparse
import re

from activmetal.cli.output import print_json
from activmetal.cli.searching import algorithms, typed_number
from activmetal.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # Or -1e-3 is taken for an option.
    add = parser.add_argument
    add("--journal", required=True, metavar="FILE", help="the one given to ask")
    add("pick", metavar="PICK", help="as ask printed it")
    add("score", metavar="SCORE", nargs="?", help="in the history's units")
    add("--seconds", type=float, metavar="S", help="how long the run took")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--failed", nargs="?", const="failed", metavar="CAUSE", help="the run gave no score")
    add("--cancel", action="store_true", help="free the pick, or take back its failure")


def run(args: argparse.Namespace) -> None:
    """Tell once."""
    from activmetal.search import Search

    if (args.score is not None) == (args.failed is not None or args.cancel):
        raise InputError("give the PICK, and then one of a SCORE, --failed and --cancel")
    search = Search.from_journal(args.journal)
    (pick,) = algorithms([args.pick], search.candidates or ())
    if args.score is not None:
        search.tell(pick, typed_number(args.score, None, repr(args.score)), args.seconds)
    elif args.failed is not None:
        search.fail(pick, args.seconds, args.failed)
    else:
        failed = any(run.algorithm == pick and run.score is None for run in search.runs)
        (search.reopen if failed else search.cancel)(pick)
    if args.json:
        best = search.best and {"algorithm": search.best.algorithm, "score": search.best.score}
        print_json({"best": best, "finished": len(search.runs), "pending": search.pending})
