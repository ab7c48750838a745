"""Searching with a program as the objective, and finding its journal again."""

import hashlib
import math
import secrets
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from activmetal.atomic import exclusive
from activmetal.configuration import as_label
from activmetal.errors import InputError
from activmetal.history import History, Space
from activmetal.journal import Journal
from activmetal.runners.command import Command
from activmetal.runners.run import Run
from activmetal.runners.template import Template
from activmetal.search.search import Search

ROOT = Path("activmetal-runs")
NAME = "journal.jsonl"
ROUNDS = 200_000


def command_journal(
    command: list[str],
    path: str | PathLike[str] | None = None,
    resume: str | PathLike[str] | bool | None = None,
    fresh: bool = False,
) -> Journal:
    """The journal for a command: by default a new one, in a folder under `activmetal-runs`.

    Args:
        command: The program and its arguments, of which only a salted digest is stored.
        path: A journal to start, or to resume if it is this command's.
        resume: A journal of any command, or True for this command's latest.
        fresh: Start a new one even if the latest is unfinished, which is otherwise an InputError.
    """
    if path is not None:
        subject = next(Journal(path).read(), {}).get("subject")
        if subject is None:
            return Journal(path, _subject(command, secrets.token_hex(16)))
        salt = subject.get("salt") if isinstance(subject, dict) else None
        # Older journals state the command itself.
        if (salt or isinstance(subject, list)) and subject not in (
            command,
            _subject(command, salt),
        ):
            raise InputError(f"{path} is of another search; use --resume if its scores still hold")
        return Journal(path)
    if isinstance(resume, str | PathLike):
        if not (journal := Journal(resume)).path.is_file():
            raise InputError(f"there is no journal {resume}; to start one, use --journal")
        return journal
    with exclusive(salt_file := ROOT / "salt", wait=60):
        if not salt_file.exists():
            salt_file.write_text(secrets.token_hex(16))
        subject = _subject(command, salt_file.read_text())
        key = subject["command"][:12]
        latest = Journal(ROOT / f"{key}-{_last_number(f'{key}-*/{NAME}')}" / NAME)
        if resume:
            if not latest.path.exists():
                raise InputError(f"this command has no search in {ROOT}; leave out --resume")
            return latest
        if not fresh and _marker(latest).exists() and any("score" in it for it in latest.read()):
            raise InputError(
                f"this command left a search unfinished in {latest.path.parent}; add --resume "
                "to go on, if its data and code are unchanged, or --fresh to start over"
            )
        (folder := ROOT / f"{key}-{_last_number(f'{key}-*') + 1}").mkdir()
    return Journal(folder / NAME, subject)


def run_command(search: Search, command: list[str], **options: Any) -> Run:
    """Run a program on each pick, and give the best run.

    Args:
        search: One with a journal, beside which the programs' output goes.
        command: The program and its arguments, with {algorithm}, {config} or a parameter's name in
            braces. The last line that it prints is the score.
        **options: As for `Search.run`.
    """
    if search.journal is None:
        raise InputError("give the search a journal, such as command_journal(command)")
    template = command_template(command, search.history, search.candidates, search.space)
    if options.get("timeout") is None and options.get("executor") is None:
        options["timeout"] = math.inf  # Only workers stop a program's children.
    _marker(search.journal).touch()
    best = search.run(Command(template, output_folder(search.journal)), **options)
    _marker(search.journal).unlink(missing_ok=True)
    return best


def command_template(
    command: list[str], history: History, candidates: Iterable[Any] | None, space: Space | None
) -> Template:
    """The command, checked against everything that a search could put into it."""
    if space is not None:
        values = [{name: domain.choices for name, domain in b.items()} for b in space.branches]
        return Template.checked(command, {}, values)
    listed = list(map(as_label, history.algorithms if candidates is None else candidates))
    described = {each: history.describe(each) for each in listed}
    values = [{name: (value,) for name, value in each.items()} for each in described.values()]
    names = {name: each for name, each in described.items() if name is not each}
    return Template.checked(command, names, values)


def passed_space(command: list[str], space: Space) -> Space:
    """The space less the parameters that the command does not pass on, which cannot be tuned."""
    template = command_template(command, History([], "maximize"), None, space)
    branches = [
        {n: domain for n, domain in b.items() if template.passes(n)} for b in space.branches
    ]
    return Space([each for i, each in enumerate(branches) if each not in branches[:i]])


def output_folder(journal: Journal) -> Path:
    """Where each run's standard output and error are kept."""
    return journal.path.with_name(f"{journal.path.stem}-output")


def _last_number(pattern: str) -> int:
    endings = (path.parts[1].partition("-")[2] for path in ROOT.glob(pattern))
    return max(map(int, filter(str.isdecimal, endings)), default=0)


def _marker(journal: Journal) -> Path:
    return journal.path.with_name(f".{journal.path.name}.unfinished")


def _subject(command: list[str], salt: object) -> dict[str, Any]:
    """A command may hold a password, so the digest is salted, and slow to guess at."""
    digest = hashlib.pbkdf2_hmac("sha256", ascii(command).encode(), str(salt).encode(), ROUNDS)
    return {"command": digest.hex(), "salt": salt}
