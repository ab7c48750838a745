"""A history from Optuna's studies."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path

import pandas as pd
from optuna import Study, get_all_study_names, load_study
from optuna.storages import BaseStorage, RDBStorage

from activmetal.errors import InputError
from activmetal.history import Direction, History
from activmetal.optuna.trials import configuration_of, direction_of, score_of, seconds_of, whole
from activmetal.text import nearest

Studies = str | PathLike[str] | BaseStorage | Study | Iterable[Study] | Mapping[str, Study]


def history_from_studies(studies: Studies, param: str | None = None) -> History:
    """A history with a dataset for each study, and a run for each finished trial.

    A trial that failed, was pruned, broke a constraint or gave an infinite value is a failed run.
    If the studies differ in direction, those of the rarer one have their values negated.

    Args:
        studies: A storage, its URL or the path of an SQLite file; or one study, a list of them,
            or a mapping from names to them. A storage's multi-objective studies are left out.
        param: Keep only this parameter, whose values become the names of algorithms. Each gets
            the score of its best setting of the others, and its mean duration.

    Raises:
        InputError: If there is no such database, two studies share a name, or no trial has `param`.
    """
    named = _named(studies)
    directions = {name: direction_of(study) for name, study in named.items()}
    if param is not None and len(set(directions.values())) != 1:
        raise InputError("a history needs one or more studies, all with the same direction")
    trials = {name: whole(study.get_trials(deepcopy=False)) for name, study in named.items()}
    direction = _commonest({name: directions[name] for name in named if trials[name]} or directions)
    rows = []
    for name in named:
        sign = 1 if directions[name] == direction else -1
        for trial in trials[name]:
            score = None if (value := score_of(trial)) is None else sign * value
            rows.append((name, configuration_of(trial.params), score, seconds_of(trial)))
    runs = pd.DataFrame(rows, columns=["dataset", "algorithm", "score", "seconds"], dtype=object)
    log = History.from_runs(runs.assign(failed=runs["score"].isna()), direction)
    if param is not None:
        return by_value(log, param, named)
    if not rows:
        warnings.warn("no study has a finished trial, so the history is empty", stacklevel=2)
    return log


def by_value(log: History, param: str, datasets: Iterable[object]) -> History:
    """A matrix whose algorithms are the values of one parameter of a log."""
    runs = log.runs.dropna(subset="score")
    settings = [log.describe(each) for each in runs["algorithm"]]
    runs["value"] = [str(each[param]) if param in each else None for each in settings]
    if runs["value"].isna().all():
        known = sorted({name for each in log.configurations for name in each})
        hint = "" if param in known else f"; {nearest(param, known)}"
        raise InputError(f"no complete trial has a parameter {param!r}{hint}")
    pair = ["dataset", "value"]
    means = runs.groupby([*pair, "algorithm"], sort=False)["score"].mean()
    scores = means.groupby(pair, sort=False).agg("max" if log.sign > 0 else "min")
    seconds = runs.groupby(pair, sort=False)["seconds"].mean()
    rows, columns = list(datasets), list(runs["value"].dropna().unique())
    return History(
        scores.unstack().reindex(rows, columns=columns).rename_axis(index=None, columns=None),
        log.direction,
        seconds.unstack().reindex(rows, columns=columns),
    )


def _commonest(directions: Mapping[str, Direction]) -> Direction:
    listed = list(directions.values())
    direction: Direction = max(listed, key=listed.count, default="minimize")
    if others := [name for name, each in directions.items() if each != direction]:
        warnings.warn(
            f"the history is to {direction}, so the values of {others} are negated", stacklevel=3
        )
    return direction


def _named(studies: Studies) -> dict[str, Study]:
    if isinstance(studies, str | PathLike | BaseStorage):
        storage = studies if isinstance(studies, BaseStorage) else _open(fspath(studies))
        stored = {
            name: load_study(study_name=name, storage=storage)
            for name in get_all_study_names(storage)
        }
        if several := [name for name, study in stored.items() if len(study.directions) > 1]:
            warnings.warn(f"{several} have several objectives, and are left out", stacklevel=3)
        return {name: study for name, study in stored.items() if name not in several}
    given = studies.values() if isinstance(studies, Mapping) else studies
    listed = list(given) if isinstance(given, Iterable) else [given]
    if wrong := [each for each in listed if not isinstance(each, Study)]:
        raise InputError(f"expected studies, a storage or its URL, not {wrong[0]!r}")
    names = studies if isinstance(studies, Mapping) else [study.study_name for study in listed]
    named = dict(zip(names, listed, strict=True))
    if len(named) < len(listed):
        raise InputError("two studies have the same name; pass a dict that names each one")
    return named


def _open(place: str) -> RDBStorage:
    """Optuna would create whatever is missing, so look first."""
    from sqlalchemy import create_engine, inspect, make_url
    from sqlalchemy.exc import SQLAlchemyError

    try:
        url = make_url(place if "://" in place else "sqlite://")
        if "://" not in place:
            url = url.set(database=str(Path(place).expanduser()))
        if url.get_backend_name() == "sqlite":
            file = Path((url.database or "").removeprefix("file:"))
            if not file.is_file():
                raise InputError(f"there is no database at {file.absolute()}")
        engine = create_engine(url)
        try:
            tables = inspect(engine).get_table_names()
        finally:
            engine.dispose()
    except SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error))
        raise InputError(
            f"the database cannot be read: {cause}; for a journal, pass its JournalStorage"
        ) from None
    if "studies" not in tables:
        raise InputError(f"{url} is not a database of Optuna's")  # A URL prints no password.
    return RDBStorage(url.render_as_string(hide_password=False), skip_table_creation=True)
