"""Adding what `activmetal run` found to a saved history."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from activmetal.errors import InputError
from activmetal.history import History
from activmetal.readers import read_history
from activmetal.search import Search


def prepare(search: Search, dataset: str, file: Path) -> None:
    """Fail before the search, rather than hours later."""
    with _taking_turns(file):
        history = _history_without_row(search, dataset, file)
        if not file.exists():
            history.save(file)


def add(search: Search, dataset: str, file: Path) -> None:
    with _taking_turns(file):
        search.extended_history(dataset, _history_without_row(search, dataset, file)).save(file)


def _history_without_row(search: Search, dataset: str, file: Path) -> History:
    history = search.history
    if file.exists():
        try:
            history = read_history(file)  # Only a saved history states its direction.
        except InputError as error:
            raise InputError(
                f"{file} does not read as a history that activmetal saved, and would be replaced; "
                "give --save-to a new file"
            ) from error
        if history.direction != search.history.direction:
            raise InputError(f"{file} is to {history.direction}; save to another file")
    if dataset not in history.scores.index:
        return history
    ours = {(run.algorithm, run.score) for run in search.runs}
    if not set(history.scores.loc[dataset].dropna().items()) <= ours:
        raise InputError(f"the history already has a dataset {dataset!r}; choose another name")
    return history.without([dataset])  # This search put it there, before a resume.


@contextmanager
def _taking_turns(file: Path) -> Iterator[None]:
    """Searches that end together must each add their row. Saving replaces the file, so the lock
    is on its folder."""
    folder = file.resolve().parent
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems cannot lock a folder.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
