"""Columns and rows that hold numbers but no scores. Read as scores, they would look the best."""

import shlex
from collections.abc import Hashable, Iterable, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.readers.header import GLANCE
from activmetal.readers.table import folded
from activmetal.readers.words import DESCRIPTION, SPREAD, SUMMARY, Vocabulary, words

Floats = npt.NDArray[np.float64]

LONG_HINT = (
    "If it is a long table, with a row per run, name its columns with dataset=, algorithm= and "
    "score= (--dataset, --algorithm, --score)"
)


def refuse_long(headings: Iterable[Any], keep: Sequence[Hashable], roles: Vocabulary) -> None:
    """A column headed "model" names algorithms; it is not one."""
    for heading in _unless_kept((name for name in headings if name in roles), keep):
        raise InputError(
            f"the column {heading!r} seems to hold names; if it holds scores, say "
            f"keep=[{heading!r}] (--keep). {LONG_HINT}"
        )


def refuse_impostors(frame: pd.DataFrame, keep: Sequence[Hashable]) -> None:
    """Refuse summaries and descriptions, known by their names or their values."""
    rows, columns, values = frame.index.tolist(), frame.columns.tolist(), frame.to_numpy()
    with np.errstate(all="ignore"):  # History refuses infinities, with a better message.
        whole = _whole_columns(values[:1000])
        if not keep and _is_keyed(values[:, whole[:3]]) and len(whole) < len(columns):
            raise InputError(
                f"the column {columns[whole[0]]!r} seems to number runs; if it holds scores, say "
                f"keep=[{columns[whole[0]]!r}] (--keep). {LONG_HINT}"
            )
        suspects = [name for name in columns if name in SUMMARY or name in DESCRIPTION]
        suspects += _companions(columns)
        suspects += [columns[column] for column in _counts(values[:1000], whole)]
        suspects += columns[-1:] if _sums_up(values.T) else []
        # Summaries stand at the edges, so a very tall table needs no look at its middle.
        suspects += [name for name in rows[:5000] + rows[5000:][-5000:] if name in SUMMARY]
        suspects += rows[-1:] if _sums_up(values) else []
    refuse_summaries(suspects, keep)


def refuse_summaries(suspects: Iterable[Any], keep: Sequence[Hashable]) -> None:
    if names := list(dict.fromkeys(_unless_kept(suspects, keep))):
        flags = shlex.join(map(str, names))
        raise InputError(
            f"{', '.join(map(repr, names))} may summarise or describe the results, rather than be "
            f"results; say ignore={names} (--ignore {flags}), or keep= (--keep) if they are"
        )


def refuse_respelled(names: Iterable[Any], keep: Sequence[Hashable]) -> None:
    """Runs filed under SVM and under svm are those of one algorithm, split in two."""
    spellings: dict[str, Any] = {}
    for name in _unless_kept(names, keep):
        bare = " ".join(folded(normalize("NFKC", str(name))).replace("_", " ").split()).rstrip(".")
        if (other := spellings.setdefault(bare, name)) != name:
            raise InputError(
                f"{other!r} and {name!r} look like one name; spell them alike, or say "
                f"keep=[{name!r}] (--keep) if they are two"
            )


def _unless_kept(names: Iterable[Any], keep: Sequence[Hashable]) -> list[Any]:
    kept = set(map(folded, keep))
    return [name for name in names if folded(name) not in kept]


def _companions(columns: list[Any]) -> list[Any]:
    """Columns such as svm_std, beside svm or svm_mean."""
    split = [words(name) for name in columns]
    known = set(split)
    return [
        name
        for name, parts in zip(columns, split, strict=True)
        if not SPREAD.isdisjoint(parts)
        and any(
            word in SPREAD and not known.isdisjoint({rest, (*rest, "mean"), ("mean", *rest)})
            for word, rest in ((parts[-1], parts[:-1]), (parts[0], parts[1:]))
        )
    ]


def _whole_columns(values: Floats) -> list[int]:
    """The columns of whole numbers that are complete and not all alike."""
    columns = np.flatnonzero((values[:GLANCE] % 1 == 0).all(axis=0))
    values = values[:, columns]
    whole = (values % 1 == 0).all(axis=0) & (values != values[:1]).any(axis=0)
    return list(columns[whole].tolist())


def _is_keyed(whole: Floats) -> bool:
    """Whether two neighbouring columns span a grid, as numbered datasets and algorithms do."""
    for column in range(whole.shape[1] - 1):
        pairs = pd.DataFrame(whole[:, column : column + 2])
        sizes = pairs.nunique().to_numpy(int)
        cells = len(pairs.drop_duplicates())
        if cells >= 4 and sizes.max() < cells == len(pairs) >= 0.7 * sizes.prod():
            return True
    return False


def _counts(values: Floats, whole: list[int]) -> list[int]:
    """Whole numbers far above all the fractions, such as a dataset's size beside accuracies."""
    if len(values) < 3 or not whole:
        return []
    others = np.delete(values, whole, axis=1)
    if not (others % 1 > 0).any():
        return []
    limit = max(np.nanmax(others), 1)
    return [j for j in whole if values[:, j].min() > limit and values[:, j].max() > 2 * limit]


def _sums_up(values: Floats) -> bool:
    """Whether the last row is, but for rounding, the mean or the sum of the others."""
    if len(values) < 4:
        return False
    values = values[:, np.flatnonzero(np.isfinite(values[-1]))[:12]]
    values = values[:, np.isfinite(values[:-1]).sum(axis=0) >= 3]
    last, others = values[-1], values[:-1]
    spread = np.nanstd(others, axis=0)
    if np.count_nonzero(spread > 1e-9 * np.abs(last)) < 3:
        return False
    # Chance must not explain the match, so the fewer the values, the closer they must be.
    slack = min(0.1, 1e-6 ** (1 / len(last))) * spread + 1e-9 * np.abs(last)
    summaries = np.nanmean(others, axis=0), np.nansum(others, axis=0)
    return any((np.abs(last - summary) <= slack).all() for summary in summaries)
