"""Adding what a search found to a saved history."""

from collections.abc import Hashable
from os import PathLike
from pathlib import Path

from activmetal.atomic import exclusive
from activmetal.errors import InputError
from activmetal.readers import read_history
from activmetal.search.search import Search


def add_row(
    search: Search, dataset: Hashable, path: str | PathLike[str], check_only: bool = False
) -> None:
    """Add the search's runs to a saved history. Searches that end together take turns.

    Args:
        search: Its history is what a new file starts as. Only a row of its own is ever replaced.
        dataset: The new row's name.
        path: A file that `History.save` wrote, or a new one.
        check_only: Add no row. Before a search, this raises what would be raised hours later.
    """
    with exclusive(file := Path(path).expanduser(), wait=600):
        try:  # Only a saved history states its direction.
            history = read_history(file) if file.exists() else search.history
        except InputError as error:
            raise InputError(f"{file} is not a saved history, and would be replaced") from error
        if history.direction != search.history.direction:
            raise InputError(f"{file} is to {history.direction}; save to another file")
        if dataset in history.datasets:
            row = history.without(history.datasets.drop([dataset])).scores.iloc[0].dropna()
            if not set(row.items()) <= {(run.algorithm, run.score) for run in search.runs}:
                raise InputError(f"the history already has a dataset {dataset!r}; choose another")
            history = history.without([dataset])
        if not check_only:
            search.extended_history(dataset, history).save(file)
        elif not file.exists():
            history.save(file)
