"""Names and numbers that are no results. Read as scores, they would often look the best."""

import shlex
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.readers.table import Options, folded, matches
from activmetal.readers.vocabulary import DESCRIPTION, SPREAD, SUMMARY, words
from activmetal.text import nearest

Floats = npt.NDArray[np.float64]

LONG_HINT = (
    "If it is a long table, with a row per run, name its columns with dataset=, algorithm= and "
    "score= (--dataset, --algorithm, --score), and a tuning log's with params= (--params)"
)


def refuse_summaries(suspects: Iterable[Any], options: Options, hint: str = "") -> None:
    """Refuse all of these names in one message, except those that the user keeps."""
    if names := list(dict.fromkeys(unless_kept(suspects, options))):
        raise InputError(
            f"{', '.join(map(repr, names))} may summarise or describe the results, rather than be "
            f"results; say ignore={names} (--ignore {shlex.join(map(str, names))}), or keep= "
            f"(--keep) if they are. {hint}".strip()
        )


def refuse_respelled(names: Iterable[Any], options: Options) -> None:
    """Runs filed under SVM and under svm are those of one algorithm, split in two."""
    spellings: dict[str, Any] = {}
    for name in unless_kept(names, options):
        bare = " ".join(folded(normalize("NFKC", str(name))).replace("_", " ").split()).rstrip(".")
        if (other := spellings.setdefault(bare, name)) != name:
            raise InputError(
                f"{other!r} and {name!r} look like one name; spell them alike, or say "
                f"keep=[{name!r}] (--keep) if they are two"
            )


def refuse_unknown(ignore: Iterable[Any], *known: Iterable[Any]) -> None:
    """A misspelt name in `ignore` would leave its column in."""
    for name in ignore:
        if not matches(name, names := [each for some in known for each in some]):
            hint = nearest(name, names[:10_000])
            raise InputError(f"there is nothing named {name!r} to ignore; {hint}")


def unless_kept(names: Iterable[Any], options: Options) -> list[Any]:
    """The names that the user has not declared to be results."""
    kept = set(map(folded, options.keep))
    return [name for name in names if folded(name) not in kept]


def summaries(frame: pd.DataFrame, types: Iterable[Any], options: Options) -> list[Any]:
    """The columns and rows of a wide table that seem to summarise or describe the others."""
    rows, columns, values = frame.index, frame.columns.tolist(), frame.to_numpy()
    known = {tuple(word for word in words(name) if word != "mean") for name in columns}
    named: Any = np.array(
        [
            name in SUMMARY
            or name in DESCRIPTION
            or (name in SPREAD and tuple(w for w in words(name) if w not in SPREAD) in known - {()})
            for name in columns
        ]
    )
    truths = np.array([dtype.kind == "b" for dtype in types])
    named |= truths & ~truths.all()
    with np.errstate(all="ignore"):  # History refuses infinities, with a better message.
        named[~named] = _off_scale(values[:100, ~named], named.any() or options.ignore, options)
        named[-1] |= _sums_up(values.T)
        # Summaries stand at the edges, so a very tall table needs no look at its middle.
        edges = [name for name in [*rows[:100], *rows[100:][-100:]] if name in SUMMARY]
        return [*frame.columns[named], *edges, *rows[-1:][: _sums_up(values)]]


def _off_scale(values: Floats, described: Any, options: Options) -> npt.NDArray[np.bool_]:
    """Counts far above all the fractions, and large numbers beside scores between 0 and 1."""
    low, high = (edge.reduce(values, initial=np.nan) for edge in (np.fmin, np.fmax))
    fractional: Any = (values % 1 > 0).any(axis=0)
    counts = (values % 1 == 0).all(axis=0) & (low < high) & fractional.any()
    limit = high[fractional].max(initial=1)
    found = counts & (((low > limit) & (high > 2 * limit)) | ((limit == 1) & (high > 1)))
    if len(counts) > 2 and counts[:2].all() and fractional[-1] and counts.sum() >= len(counts) - 2:
        found |= counts  # Numbered datasets and algorithms before a score.
    unit = fractional & (low >= 0) & (high <= 1)
    # Errors and times differ in scale by nature, and so do the datasets of a transposed table.
    suspicious = (described or options.direction == "maximize") and not options.transposed
    if suspicious and unit.sum() >= 2 and 2 * unit.sum() >= np.sum(~found):
        found |= (high > 2) & np.isfinite(high)
    return np.asarray(found)


def _sums_up(values: Floats) -> bool:
    """Whether the last row is, but for rounding, the mean or the sum of the others."""
    # The mean of very many rows is slow to take, and seldom matched by chance.
    values = values[:, np.flatnonzero(np.isfinite(values[-1]))[: 12 if len(values) < 10_000 else 4]]
    values = values[:, np.isfinite(values[:-1]).sum(axis=0) >= 3]
    last, others = values[-1], values[:-1]
    spread = np.nanstd(others, axis=0)
    if np.count_nonzero(spread > 1e-9 * np.abs(last)) < 3:
        return False
    # Chance must not explain the match, so the fewer the values, the closer they must be.
    slack = min(0.1, 1e-6 ** (1 / len(last))) * spread + 1e-9 * np.abs(last)
    return any((np.abs(last - of(others, axis=0)) <= slack).all() for of in (np.nanmean, np.nansum))
