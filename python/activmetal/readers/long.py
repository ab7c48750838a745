"""Tables with a row per run."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.readers import vocabulary as known
from activmetal.readers.cells import distinct_cells, is_missing, is_text, numbers
from activmetal.readers.table import Options, Table, as_name, folded, holds, matches
from activmetal.readers.validation import refuse_respelled, refuse_summaries, refuse_unknown
from activmetal.text import nearest

FILE = "(file)"
"""The column that tells which of several files a row is from."""

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_long(table: Table, options: Options, seconds: Hashable | None) -> pd.DataFrame:
    """The table of runs. `seconds` is the column of times, if there is one."""
    table, headings = table.where(options.where), table.headings
    if table.cells.empty:
        raise InputError("it has no runs; give a row for each")
    measured = {"score": table.find(options.score)}
    measured |= {} if seconds is None else {"seconds": table.find(seconds)}
    spent = [*options.ignore, *options.dataset, *options.algorithm]
    used = {*measured.values(), *(i for name in spent for i in matches(name, headings))}
    free = [i for i in range(len(headings)) if i not in used]
    naming = {kind: _naming(table, free, options, kind) for kind in ("dataset", "algorithm")}
    keys = [*naming["dataset"], *naming["algorithm"]]
    if len({*keys, measured["score"]}) <= len(keys):
        raise InputError("dataset, algorithm and score must be different columns")
    status = [
        i
        for i in free
        if i not in keys and (headings[i] in known.STATUS or headings[i] in known.EXIT_CODE)
    ]
    outcomes = [np.zeros((2, len(table.cells)), bool), *(_outcomes(table, i) for i in status)]
    failed, unfinished = np.any(outcomes, axis=0)
    free = [i for i in free if i not in keys + status]

    # A fold that goes by a word may be "mean". A parent run has neither names nor a score.
    folds = [i for i in free if headings[i] in known.REPEAT and _has_text(table, i)]
    names = [table.names(*columns) for columns in [*naming.values(), *([i] for i in folds)]]
    refuse_unknown(options.ignore, headings, *(each.categories for each in names))
    dropped = unfinished | np.any([holds(each, *options.ignore) for each in names], axis=0)
    for kind, each in zip(naming, names, strict=False):
        nameless = holds(each, "") & ~dropped
        for row, cell in table.cells.iloc[nameless, measured["score"]].items():
            if not is_missing(cell):
                raise InputError(f"row {row} names no {kind}; fill that in or remove the row")
        dropped |= nameless
    if dropped.any():
        table, failed = table.rows(~dropped), failed[~dropped]
        names = [each[~dropped].remove_unused_categories() for each in names]
    for each in names[:2]:
        refuse_respelled(each.categories.tolist(), options)
    refuse_summaries(
        (n for each in names for n in each.categories.tolist() if n in known.SUMMARY), options
    )
    runs = pd.DataFrame(
        {"dataset": names[0], "algorithm": names[1], "failed": failed}, table.cells.index
    )
    _refuse_unlike_repeats(table.rows(~failed), runs[~failed] if failed.any() else runs, free)
    for what, column in measured.items():
        cells = table.cells.iloc[:, [column]]
        if what == "score" and failed.any():  # It may be a message, or infinite.
            cells = cells.mask(failed[:, None])
        runs[what] = numbers(cells, table.decimal, partial(_place, runs, what))[:, 0]
    return runs


def _place(runs: pd.DataFrame, what: str, row: int, _: int) -> str:
    dataset, algorithm = runs.iloc[row, :2].tolist()
    return f"the {what.replace('seconds', 'time')} of {algorithm!r} on {dataset!r}"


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
        and not _has_text(table, *found)
    ):
        roles = (known.CORNER, known.STATUS, known.SETTING, known.REPEAT, known.BOOKKEEPING)
        unknown = (i for i in free if not any(headings[i] in role for role in roles))
        found += [i for i in unknown if headings[i] != FILE and _has_text(table, i)]
    if len(found) != 1:
        hint = nearest("", [headings[i] for i in found] or headings)
        raise InputError(f"say which columns name the {kind}, with {kind}= (--{kind}); {hint}")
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


def _refuse_unlike_repeats(table: Table, runs: pd.DataFrame, free: list[int]) -> None:
    """Folds and seeds may be averaged; other settings, other metrics or train with test may not."""
    headings = table.headings
    if not (others := [i for i in free if not _is_incidental(table, i)]):
        return

    def count(*columns: int) -> int:
        """How many different runs the names and these columns tell apart."""
        groups: npt.NDArray[Any] = runs["dataset"].cat.codes.to_numpy(np.int64)
        cells = (distinct_cells(table.cells.iloc[:, i])[0] for i in columns)
        for codes in (runs["algorithm"].cat.codes.to_numpy(np.int64), *cells):
            groups = pd.factorize(groups * (codes.max(initial=0) + 2) + codes + 1)[0]
        return int(groups.max(initial=-1)) + 1

    if (pairs := count()) == len(runs):
        return
    numbered = [i for i in free if headings[i] in known.REPEAT and i not in others]
    if count(*numbered) == len(runs):  # Then the files may be those of folds or seeds.
        others = [i for i in others if headings[i] != FILE]
    if count(*(i for i in numbered if headings[i] in known.FOLD)) == len(runs):
        # A setting stays the same from fold to fold, so the numbers that change are measurements.
        others = [i for i in others if headings[i] in known.SETTING or _has_text(table, i)]
    if unlike := [headings[i] for i in others if count(i) > pairs]:
        raise InputError(
            f"runs of one algorithm on one dataset differ in {', '.join(map(repr, unlike))}; add a "
            "setting to algorithm= (--algorithm), choose rows with where= (--where), or average "
            f"over the column with ignore={unlike} (--ignore)"
        )


def _is_incidental(table: Table, column: int) -> bool:
    """Whether the column is known to differ between repeats of one and the same experiment."""
    heading = table.headings[column]
    if heading in known.REPEAT:
        cells = distinct_cells(table.cells.iloc[:, column])[1] if _has_text(table, column) else []
        return not any("train" in folded(cell) for cell in cells)
    if heading in known.SETTING:
        return False
    if heading == "" or heading in known.BOOKKEEPING or heading in known.IDENTIFIER:
        return True
    return heading in known.MEASUREMENT and not _has_text(table, column)


def _has_text(table: Table, column: int) -> bool:
    cells = table.cells.iloc[:, column]
    return cells.dtype.kind == "O" and any(map(is_text, distinct_cells(cells)[1][:1000]))
