"""Scenarios of ASlib, the algorithm selection library (Bischl et al., 2016)."""

import io
import re
from collections.abc import Hashable
from pathlib import Path

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import Direction
from activmetal.readers.files import utf8
from activmetal.readers.long import read_long
from activmetal.readers.table import Options, Table, folded, matches
from activmetal.text import nearest

RUNS = "algorithm_runs.arff"


def read_scenario(
    folder: Path, options: Options, seconds: Hashable | None
) -> tuple[pd.DataFrame, Direction]:
    """The runs and the direction of the first measure, or of the one in `options.score`."""
    measure, kind, maximize, cutoff = _description(folder / "description.txt", options.score)
    table = _read_arff(folder / RUNS, options.encoding).where(options.where)
    timed = kind == "runtime" and not maximize
    # The format has its own rules for a status, and all its repeats are to be averaged.
    ignore = [*options.ignore, *table.headings]
    options = Options(
        dataset=["instance_id"],
        algorithm=["algorithm"],
        score=measure,
        ignore=ignore,
        keep=options.keep,
    )
    runs = read_long(table, options, seconds or (measure if timed else None))
    stopped = (
        table.cells.iloc[:, table.find("runstatus")].map(folded).to_numpy()[runs.index] != "ok"
    )
    if timed:
        # A quick crash is no quick solution, and a hole would hide that the solver is too slow.
        longest = cutoff or runs["score"].max()
        runs.loc[stopped, "score"] = runs["score"].clip(lower=longest).fillna(longest)
    if "seconds" in runs:  # A time past the cutoff is a penalty, such as PAR10.
        runs["seconds"] = runs["seconds"].clip(upper=cutoff)
    runs["failed"] = stopped & runs["score"].isna()
    return runs, "maximize" if maximize else "minimize"


def _description(path: Path, measure: Hashable | None) -> tuple[str, str, bool, float | None]:
    import yaml

    # The format writes an unknown value as a bare ?, which means something else in YAML.
    text = re.sub(rb"(?m)(?<=[-:,\[])[ \t]*\?(?=[ \t]*(\r?$|[,\]#]))", b" null", utf8(path, None))
    try:
        about = yaml.safe_load(text)
        measures, kinds, maximize = (
            about[key] if isinstance(about[key], list) else [about[key]]
            for key in ("performance_measures", "performance_type", "maximize")
        )
        if not (found := [0] if measure is None else matches(measure, measures)):
            raise InputError(f"there is no measure {measure!r}; {nearest(measure, measures)}")
        larger = {"true": True, "false": False}[str(maximize[found[0]]).lower()]
        cutoff = pd.to_numeric(str(about.get("algorithm_cutoff_time")), errors="coerce")
        return measures[found[0]], kinds[found[0]], larger, cutoff if cutoff > 0 else None
    except yaml.YAMLError as error:
        raise InputError(f"{path.name} must be YAML; {' '.join(str(error).split())}") from None
    except (LookupError, TypeError):
        raise InputError(
            f"{path.name} must be YAML with performance_measures, performance_type and maximize"
        ) from None


def _read_arff(path: Path, encoding: str | None) -> Table:
    # SciPy's reader refuses the string attributes that every scenario has.
    text = re.sub(r"(?m)^\s*%.*\n?", "", utf8(path, encoding).decode())
    head, *body = re.split(r"(?im)^\s*@data\s*$", text, maxsplit=1)
    attributes = re.findall(r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", head)
    names = [name.strip("'\"") for name in attributes]
    try:
        runs = pd.read_csv(
            io.StringIO(body[0]),
            header=None,
            dtype=object,
            na_filter=False,
            quotechar="'" if re.search(r"(?m)(^|,)\s*'", body[0]) else '"',
            escapechar="\\",
            skipinitialspace=True,
        )
        whole = runs.shape[1] == len(names) and runs.iloc[:, -1].fillna("").ne("").all()
    except (IndexError, ValueError):
        whole = False
    if not whole:
        raise InputError(
            f"{path.name} must be ARFF, with a value for each @ATTRIBUTE in every line after @DATA"
        )
    return Table(runs.set_axis(names, axis=1).set_axis(runs.index + 1), ".")
