"""A run of one configuration, from its input files to its output folder."""

import csv
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from activmetal.cofirank import CofiRank
from activmetal.cofirank.original.config import Config, read_config
from activmetal.cofirank.original.lsvm import read_lsvm, write_lsvm
from activmetal.cofirank.original.metrics import Floats, Ratings

MAX_PREDICTIONS = 2_000_000_000

Record = dict[str, float]


def run_config(path: str | Path, **params: Any) -> dict[str, Any]:
    """Run a configuration and write its outputs.

    Args:
        path: The configuration file.
        **params: Further parameters of `CofiRank`, such as `solver`.

    Returns:
        The output `folder`, the `stop_reason`, the last row of `result` and of `result-strong`,
        and `notes` on settings that had no effect.

    Raises:
        InputError: If the configuration or one of its files is at fault.
    """
    config = read_config(path)
    folder = Path(config.required("cofi.outfolder"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise config.error("cofi.outfolder", f"cannot make {folder}: {error.strerror}") from None
    for marker in ("COFI-DONE", "COFI-ERROR"):
        (folder / marker).unlink(missing_ok=True)
    try:
        summary = _Run(config, folder, config.model().set_params(**params)).execute()
    except BaseException:
        (folder / "COFI-ERROR").touch()
        raise
    (folder / "COFI-DONE").touch()
    return summary


class _Run:
    def __init__(self, config: Config, folder: Path, model: CofiRank) -> None:
        self.config, self.folder, self.model = config, folder, model
        self.sets = {"": self._read_pair("cofibmrm.DtrainFile", "cofibmrm.DtestFile", False)}
        if config["cofibmrm.evaluation"] == "STRONG":
            keys = "cofibmrm.DtrainStrongFile", "cofibmrm.DtestStrongFile"
            self.sets["-strong"] = self._read_pair(*keys, True)
        matrices = [matrix for pair in self.sets.values() for matrix in pair.values()]

        # Column numbers are often identifiers with wide gaps, which must cost nothing.
        self.width = max(matrix.shape[1] for matrix in matrices)
        self.columns = np.unique(np.concatenate([matrix.indices for matrix in matrices]))
        for pair in self.sets.values():
            height = max(matrix.shape[0] for matrix in pair.values())
            pair.update({name: self._compact(matrix, height) for name, matrix in pair.items()})
            if config["cofi.storeF"] and height * self.width > MAX_PREDICTIONS:
                problem = f"{height:,} × {self.width:,} predictions are too many to write"
                raise config.error("cofi.storeF", f"{problem}; use cofi.storeModel")

        # Ratings are relevances as they stand, unless one is negative and so cannot be.
        model.ndcg_rescale = any(matrix.data.min(initial=0) < 0 for matrix in matrices)

    def execute(self) -> dict[str, Any]:
        effective = self.folder / "effective-configuration.cfg"
        effective.write_text(self.config.text(), encoding="utf-8", errors="surrogateescape")
        summary: dict[str, Any] = {"folder": str(self.folder), "result": self._fit()}
        summary["stop_reason"] = self.model.stop_reason_
        summary["notes"] = self.config.notes()
        rows = self._row_side(self.model.row_factors_, self.model.row_offsets_)
        self._store(rows, "-weak" if "-strong" in self.sets else "")
        if self.config["cofi.storeModel"]:
            write_lsvm(self.folder / "M.lsvm", self._widened(self._col_side()))
        if "-strong" in self.sets:
            summary["result-strong"] = self._fold_in()
        return summary

    def _fit(self) -> Record:
        measured = self._ratings("")
        records: list[Record] = []
        with (self.folder / "result.csv").open("w", newline="", buffering=1) as file:
            writer, start = csv.writer(file, lineterminator="\n"), perf_counter()

            def record_round(model: CofiRank) -> None:
                record = {
                    "iteration": model.n_iter_,
                    "time": round(perf_counter() - start, 6),
                    "objectiveFunctionValue": model.objective_,
                } | self._measure(self._row_side(model.row_factors_, model.row_offsets_), measured)
                writer.writerows([record.values()] if records else [record.keys(), record.values()])
                records.append(record)

            self.model.fit(self.sets[""]["train"], callback=record_round)
        return records[-1]

    def _fold_in(self) -> Record:
        start = perf_counter()
        rows = self._row_side(*self.model.factors_for(self.sets["-strong"]["train"]))
        record = {"time": round(perf_counter() - start, 6)}
        record |= self._measure(rows, self._ratings("-strong"))
        with (self.folder / "result-strong.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([record.keys(), record.values()])
        self._store(rows, "")
        return record

    def _read_pair(self, train_key: str, test_key: str, needs_test: bool) -> dict[str, csr_array]:
        pair = {"train": self._read(train_key)}
        if pair["train"].nnz == 0:
            raise self.config.error(train_key, f"{self.config[train_key]} holds no entry")
        if needs_test or self.config[test_key] is not None:
            pair["test"] = self._read(test_key)
        return pair

    def _read(self, key: str) -> csr_array:
        path = self.config.required(key)
        try:
            return read_lsvm(path)
        except OSError as error:
            advice = "" if Path(path).is_absolute() else " (paths start at the working directory)"
            raise self.config.error(key, f"cannot read {path}: {error.strerror}{advice}") from None

    def _compact(self, matrix: csr_array, height: int) -> csr_array:
        starts = np.pad(matrix.indptr, (0, height - matrix.shape[0]), mode="edge")
        columns = np.searchsorted(self.columns, matrix.indices)
        return csr_array((matrix.data, columns, starts), shape=(height, len(self.columns)))

    def _ratings(self, suffix: str) -> dict[str, Ratings]:
        return {
            name: Ratings(matrix, self.config["cofi.eval.ndcg.k"], self.model.ndcg_rescale)
            for name, matrix in self.sets[suffix].items()
            if matrix.nnz and self.config[f"cofi.eval.evaluateOn{name.title()}Set"]
        }

    def _measure(self, rows: Floats, measured: dict[str, Ratings]) -> Record:
        cols = self._col_side()
        record: Record = {}
        wanted = {key for key in ("mse", "ndcg", "binary") if self.config[f"cofi.eval.{key}"]}
        for name, ratings in measured.items() if wanted else ():
            predictions = ratings.predicted(rows, cols)
            if "mse" in wanted:
                record[f"{name}-rmse"] = ratings.rmse(predictions)
            if "ndcg" in wanted:
                record[f"{name}-NDCG@{ratings.k}"] = ratings.ndcg(predictions)
            if "binary" in wanted:
                record |= {f"{name}-{k}": v for k, v in ratings.binary(predictions).items()}
        if self.config["cofi.eval.norm"]:
            record["norm(U)"] = float(np.linalg.norm(rows))
            record["norm(M)"] = float(np.linalg.norm(cols))
        return record

    # U and M hold each offset as a further column, facing a column of ones, so that F = U Mᵀ.
    def _row_side(self, factors: Floats, offsets: Floats) -> Floats:
        return self._extended(factors, offsets, np.ones(len(factors)))

    def _col_side(self) -> Floats:
        factors = self.model.col_factors_
        return self._extended(factors, np.ones(len(factors)), self.model.col_offsets_)

    def _extended(self, factors: Floats, row_slot: Floats, col_slot: Floats) -> Floats:
        slots = [row_slot] * self.model.row_offsets + [col_slot] * self.model.col_offsets
        return np.column_stack([factors, *slots])

    def _widened(self, cols: Floats) -> Iterator[Floats]:
        """A row for every column number, also those that no file uses."""
        unused = self._extended(np.zeros((1, self.model.rank)), np.ones(1), np.zeros(1))[0]
        used = dict(zip(self.columns.tolist(), cols, strict=True))
        return (used.get(column, unused) for column in range(self.width))

    def _store(self, rows: Floats, suffix: str) -> None:
        if self.config["cofi.storeModel"]:
            write_lsvm(self.folder / f"U{suffix}.lsvm", rows)
        if self.config["cofi.storeF"]:
            cols = np.array(list(self._widened(self._col_side())))
            write_lsvm(self.folder / f"F{suffix}.lsvm", (cols @ row for row in rows))
