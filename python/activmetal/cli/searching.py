"""The arguments that set up a search, and algorithms and scores as they are typed."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from activmetal.cli.arguments import history_from
from activmetal.configuration import Configuration
from activmetal.errors import InputError
from activmetal.text import plain

COSTS = ("evaluations", "seconds")


def add_search_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options of `Search`, and give their group."""
    group = parser.add_argument_group("searching")
    add = group.add_argument
    add("--strategy", default="auto", metavar="NAME", help="default: auto")
    add("--candidates", nargs="+", action="extend", metavar="NAME", help="default: the history's")
    add("--space", metavar="FILE", help="JSON, YAML or TOML; with it HISTORY may be left out")
    add("--cost", help="what to spend little of: evaluations, seconds, or a file of known costs")
    add(
        "--new-features",
        nargs="+",
        action="extend",
        metavar="NAME=VALUE",
        help="the new dataset's, if the history has --features",
    )
    add("--seed", type=int, default=0, help="for picks that are drawn at random (default: 0)")
    return group


def search_options(args: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `Search`, but for the journal."""
    from activmetal.history import History, Space
    from activmetal.readers import read_costs, read_space

    if not (args.history or args.space or args.candidates):
        raise InputError("give a HISTORY; without one, give --space or --candidates")
    history = history_from(args) if args.history else History([], args.direction)
    candidates = args.candidates and algorithms(args.candidates, history.algorithms)
    space = args.space and read_space(args.space)
    if history.is_log and not space and not candidates:
        space = Space.spanned_by(history)
    cost = args.cost or COSTS[0]
    if cost not in COSTS:
        if not Path(cost).is_file():
            raise InputError(f"--cost takes evaluations, seconds or a file, not {cost!r}")
        costs = read_costs(cost, args.decimal)
        cost = dict(zip(algorithms(costs, history.algorithms), costs.values(), strict=True))
    features = args.new_features and dict(map(_feature, args.new_features))
    chosen = {"candidates": candidates, "space": space, "cost": cost, "features": features}
    return {"history": history, "strategy": args.strategy, "seed": args.seed, **chosen}


def typed_form(algorithm: Any) -> str:
    """A name as it is, and a configuration as JSON. `algorithms` reads both back."""
    return algorithm.to_json() if isinstance(algorithm, Configuration) else plain(algorithm)


def algorithms(texts: Iterable[str], known: Iterable[Any]) -> list[Any]:
    """The algorithms that were typed. A name may be a number, and JSON is a configuration."""
    names = [name for name in known if not isinstance(name, Configuration)]
    by_text = {form(name): name for form in (plain, str) for name in names}

    def read(text: str) -> Any:
        if text in by_text or not text.lstrip().startswith("{"):
            return by_text.get(text, text)
        try:
            return Configuration(json.loads(text))
        except ValueError as error:
            raise InputError(f"{text!r} is not JSON ({error}); put it in quotes") from None

    return [read(text) for text in texts]


def typed_number(text: str, decimal: str | None, where: str) -> float:
    """A number as it would stand in a file, such as 91.2% or 0,91."""
    from activmetal.readers.cells import CellError, number

    try:
        return number(text.strip(), decimal)
    except CellError as error:
        raise InputError(f"cannot read the score in {where}; {error}") from None


def _feature(text: str) -> tuple[str, Any]:
    from activmetal.readers.cells import has_deviation, is_number

    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--new-features takes NAME=VALUE, such as rows=5000, not {text!r}")
    if not is_number(value) or has_deviation(value):
        return name, value or None
    number = typed_number(value, None, repr(text))
    return name, int(number) if number.is_integer() else number
