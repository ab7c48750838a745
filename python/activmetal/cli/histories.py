"""The arguments that name several histories, each of which may be read in its own way."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from activmetal.cli.arguments import (
    READING_OPTIONS,
    add_history_arguments,
    history_from,
    is_built_in,
)
from activmetal.errors import InputError

if TYPE_CHECKING:
    from activmetal.history import History


def add_histories_arguments(parser: argparse.ArgumentParser) -> None:
    """Add HISTORY with its reading options, and the ways to name more than one."""
    parser.set_defaults(parser=parser)
    add_history_arguments(parser, required=False)
    add = parser.add_argument_group("several histories").add_argument
    add("--separate", action="store_true", help="each HISTORY is one of its own, read alike")
    add(
        "--and",
        dest="rest",
        nargs=argparse.REMAINDER,
        help="a further HISTORY follows, with its own direction and reading options",
    )
    add("--name", help="of this history in the tables (default: its file's)")


def sections_of(args: argparse.Namespace, general: Iterable[str]) -> Iterator[argparse.Namespace]:
    """The arguments before each --and, and after the last, which has the `general` options."""
    yield args
    while args.rest is not None:
        shared = argparse.Namespace(**{key: getattr(args, key) for key in general})
        before, args = args, args.parser.parse_args(args.rest, shared)
        if not (before.history and args.history):
            raise InputError("--and stands between two histories; name one on each side")
        yield args


def histories_from(sections: list[argparse.Namespace]) -> dict[str, History]:
    """The histories that the arguments name, by their names in the tables."""
    sources = [source for section in sections for source in _sources(section)]
    firsts = [(source.history or ["artificial"])[0] for source in sources]
    # A database's URL may hold a password, before its host or in its query.
    paths = [re.sub(r"://(?:.*@)?([^?]*).*", r"://\1", first) for first in firsts]
    stems = [Path(Path(path).name.removesuffix(".gz")).stem or path for path in paths]
    names = [
        source.name or (stem if stems.count(stem) == 1 else path)
        for source, path, stem in zip(sources, paths, stems, strict=True)
    ]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two histories are called {twice[0]!r}; give one of them a --name")
    return {name: history_from(source) for name, source in zip(names, sources, strict=True)}


def _sources(section: argparse.Namespace) -> list[argparse.Namespace]:
    """The arguments of each history in a section."""
    files = [name for name in section.history if not is_built_in(name)]
    if len(section.history) < 2:
        return [section]
    if files and not section.separate:
        if files != section.history:
            raise InputError("a built-in history is no part of another; add --separate")
        note = f"reading {len(files)} files as one history; --separate makes each its own"
        print(note, file=sys.stderr)
        return [section]
    if section.name or (len(files) > 1 and section.seconds and Path(section.seconds).is_file()):
        raise InputError("--name and a file of --seconds belong to one history; use --and")
    # Beside files, the direction and the reading options are meant for those.
    unread = dict.fromkeys(("direction", *READING_OPTIONS) if files else ())
    return [
        argparse.Namespace(**vars(section) | {"history": [n]} | ({} if n in files else unread))
        for n in section.history
    ]
