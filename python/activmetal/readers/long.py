"""Tables with a row per run."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.readers import vocabulary as known
from activmetal.readers.cells import distinct_cells, duration, is_missing, is_text, number, numbers
from activmetal.readers.table import Options, Table, as_name, combined, folded, holds, matches
from activmetal.readers.validation import refuse_respelled, refuse_summaries, refuse_unknown
from activmetal.text import nearest

FILE = "(file)"
"""The column that tells which of several files a row is from."""

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_long(
    table: Table, options: Options, seconds: Hashable | None, settings: Any = None
) -> pd.DataFrame:
    """The table of runs, indexed by their positions among the table's rows.

    Args:
        table: A row per run.
        options: Which columns and rows to read.
        seconds: The column of times, if there is one.
        settings: In a log, a number for each row in place of its algorithm; -1 leaves it out.
    """
    wanted, headings = table.meets(options.where), table.headings
    wanted &= True if settings is None else settings >= 0
    table, positions = table.rows(wanted), np.flatnonzero(wanted)
    if table.cells.empty:
        raise InputError("it has no runs; give a row for each")
    measured = {"score": table.find(options.score)}
    measured |= {} if seconds is None else {"seconds": table.find(seconds)}
    used = table.positions(*options.ignore, *options.dataset, *options.algorithm)
    free = [i for i in range(len(headings)) if i not in {*used, *measured.values()}]
    naming = {kind: _naming(table, free, options, kind) for kind in ("dataset", "algorithm")}
    keys = [*naming["dataset"], *naming["algorithm"]]
    if len({*keys, measured["score"]}) <= len(keys):
        raise InputError("dataset, algorithm or params, and score must be different columns")
    if settings is not None:
        del naming["algorithm"]
    status = [
        i
        for i in free
        if i not in keys and (headings[i] in known.STATUS or headings[i] in known.EXIT_CODE)
    ]
    outcomes = [np.zeros((2, len(table.cells)), bool), *(_outcomes(table, i) for i in status)]
    failed, unfinished = np.any(outcomes, axis=0)
    free = [i for i in free if i not in keys + status]

    # A fold that goes by a word may be "mean". A parent run has neither names nor a score.
    folds = [i for i in free if headings[i] in known.FOLD and has_text(table, i)]
    names = [table.names(*columns) for columns in [*naming.values(), *([i] for i in folds)]]
    refuse_unknown(options.ignore, headings, *(each.categories for each in names))
    rows = [name for name in options.ignore if not matches(name, headings)]
    dropped = unfinished | np.any([holds(each, *rows) for each in names], axis=0)
    for kind, each in zip(naming, names, strict=False):
        nameless = holds(each, "") & ~dropped
        for row, cell in table.cells.iloc[nameless, measured["score"]].items():
            if not is_missing(cell):
                log = settings is None and any(name in known.SETTING for name in headings)
                hint = ", or read a tuning log with params= (--params)" * log
                raise InputError(f"row {row} names no {kind}; fill that in or remove it{hint}")
        dropped |= nameless
    if dropped.any():
        table, failed, positions = table.rows(~dropped), failed[~dropped], positions[~dropped]
        names = [each[~dropped].remove_unused_categories() for each in names]
    for each in names[: len(naming)]:
        refuse_respelled(each.categories.tolist(), options)
    refuse_summaries(
        (n for each in names for n in each.categories.tolist() if n in known.SUMMARY), options
    )
    algorithm = names[1] if settings is None else settings[positions]
    runs = pd.DataFrame({"dataset": names[0], "algorithm": algorithm, "failed": failed}, positions)
    codes = [names[0].codes, algorithm.codes if settings is None else algorithm]
    if settings is not None:  # Trackers give each run a name.
        free = [i for i in free if headings[i] not in known.TRACKING]
    _refuse_unlike_repeats(table.rows(~failed), [each[~failed] for each in codes], free)

    def place(what: str, row: int, _: int) -> str:
        what, (dataset, name) = what.replace("seconds", "time"), runs.iloc[row, :2].tolist()
        if settings is not None:
            return f"the {what} in row {table.cells.index[row]}, on {dataset!r},"
        return f"the {what} of {name!r} on {dataset!r}"

    for what, column in measured.items():
        cells = table.cells.iloc[:, [column]]
        if what == "score" and failed.any():  # It may be a message, or infinite.
            cells = cells.mask(failed[:, None])
        read = duration if what == "seconds" else number
        runs[what] = numbers(cells, table.decimal, partial(place, what), read)[:, 0]
    return runs


def _naming(table: Table, free: list[int], options: Options, kind: str) -> list[int]:
    """The columns that hold these names: as given, or the only one with a usual heading."""
    if given := getattr(options, kind):
        return [table.find(name) for name in given]
    headings = table.headings
    found = [i for i in free if headings[i] in getattr(known, kind.upper())]
    # "models" may count them. Numbers are names only if no other column could hold the names.
    if (
        len(found) == 1
        and "id" not in known.words(headings[found[0]])
        and not has_text(table, *found)
    ):
        roles = (known.CORNER, known.STATUS, known.SETTING, known.REPEAT, known.BOOKKEEPING)
        unknown = (i for i in free if not any(headings[i] in role for role in roles))
        found += [i for i in unknown if headings[i] != FILE and has_text(table, i)]
    if len(found) != 1:
        hint = nearest("", [headings[i] for i in found] or headings)
        way = f"{kind}= (--{kind})" + (", or hold its params= (--params)" * (kind == "algorithm"))
        raise InputError(f"say which columns name the {kind}, with {way}; {hint}")
    return found


def _outcomes(table: Table, column: int) -> npt.NDArray[np.bool_]:
    """For each row, whether a column of statuses says that it failed, and that it is unfinished."""
    heading, names = table.headings[column], table.names(column)
    outcomes = []
    for status in names.categories.tolist():
        truth = _TRUTH.get(folded(status))
        if heading in known.EXIT_CODE and not is_missing(status):
            status = "ok" if as_name(status) == "0" else "failed"
        elif truth is not None and (heading in known.FAILED or heading in known.FINISHED):
            status = "failed" if truth == (heading in known.FAILED) else "ok"
        outcomes.append((status in known.FAILED, status in known.UNFINISHED))
        if (
            not (any(outcomes[-1]) or status in known.FINISHED or is_missing(status))
            and len(names.categories) > 1
        ):
            raise InputError(
                f"{heading!r} is {status!r:.40} in some runs, which may have failed; choose the "
                f"others with where= (--where), or count all with ignore=[{heading!r}] (--ignore)"
            )
    return np.array(outcomes).take(names.codes, axis=0).T


def _refuse_unlike_repeats(table: Table, names: list[Any], free: list[int]) -> None:
    """Folds and seeds may be averaged; other settings, other metrics or train with test may not."""
    headings = table.headings
    if not (others := [i for i in free if not _is_incidental(table, i)]):
        return

    def count(*columns: int) -> int:
        """How many different runs the names and these columns tell apart."""
        cells = (distinct_cells(table.cells.iloc[:, i])[0] for i in columns)
        return int(combined(*names, *cells).max(initial=-1)) + 1

    if (pairs := count()) == (runs := len(table.cells)):
        return
    numbered = [i for i in free if headings[i] in known.REPEAT and i not in others]
    if count(*numbered) == runs:  # Then the files may be those of folds or seeds.
        others = [i for i in others if headings[i] != FILE]
    if count(*(i for i in numbered if headings[i] in known.FOLD)) == runs:
        # A setting stays the same from fold to fold, so the numbers that change are measurements.
        others = [i for i in others if headings[i] in known.SETTING or has_text(table, i)]
    if unlike := [headings[i] for i in others if count(i) > pairs]:
        raise InputError(
            f"runs of one algorithm on one dataset differ in {', '.join(map(repr, unlike))}; add a "
            "setting to params= (--params) or algorithm= (--algorithm), choose rows with where= "
            f"(--where), or average over the column with ignore={unlike} (--ignore)"
        )


def _is_incidental(table: Table, column: int) -> bool:
    """Whether the column is known to differ between repeats of one and the same experiment."""
    heading = table.headings[column]
    if heading in known.REPEAT:
        cells = distinct_cells(table.cells.iloc[:, column])[1] if has_text(table, column) else []
        return not any("train" in folded(cell) for cell in cells)
    if heading in known.SETTING:
        return False
    if heading == "" or heading in known.BOOKKEEPING or heading in known.IDENTIFIER:
        return True
    return heading in known.MEASUREMENT and not has_text(table, column)


def has_text(table: Table, column: int) -> bool:
    """Whether the column holds anything but numbers."""
    cells = table.cells.iloc[:, column]
    return cells.dtype.kind in "OM" and any(map(is_text, distinct_cells(cells)[1][:1000]))
