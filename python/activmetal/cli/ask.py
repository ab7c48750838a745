"""Print the next pick, and note in the journal that it is pending.

Any number of shells may ask at once, and each gets another pick. A configuration is printed as
JSON. When nothing is left, nothing is printed and the status is 3.
"""

import argparse
import sys

from activmetal.cli.arguments import add_history_arguments
from activmetal.cli.output import print_json
from activmetal.cli.searching import add_search_arguments, search_options, typed_form

NOTHING_LEFT = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add_history_arguments(parser, required=False)
    add_search_arguments(parser)
    add = parser.add_argument
    add("--journal", required=True, metavar="FILE", help="the search's; the first ask starts it")
    add("--job", metavar="NOTE", help="who runs the pick, for when it has to be freed")
    add("--stop-below", type=float, metavar="P", help="pick none once a better one is so unlikely")


def run(args: argparse.Namespace) -> None:
    """Ask once."""
    from activmetal.journal import Journal
    from activmetal.search import Search

    search = Search(**search_options(args), journal=Journal(args.journal, shared=True))
    done = args.stop_below and search.best and search.chance_of_better() < args.stop_below
    pick = None if done else search.ask(job=args.job)
    if pick is None:
        print("a better one is unlikely" if done else "nothing is left to run", file=sys.stderr)
        sys.exit(NOTHING_LEFT)
    if args.json:
        print_json(pick)
    else:
        print(typed_form(pick))
