"""What `solver.py` times on each build. A section yields a case, its seconds and its result.

Times are CPU time on one thread. A fit's is the least of several runs, at rank 10.
"""

import ctypes
import json
import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from solver_data import history, million, ndcg, sparse_ratings

import activmetal as am
from activmetal import _cofirank
from activmetal.cofirank.options import solver_options
from activmetal.evaluation import paper as experiment
from activmetal.strategies import ActiveCofiRank

Cases = Iterator[tuple[str, float, str]]


def timed(call: Callable[[], object]) -> tuple[float, object]:
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def least_seconds(call: Callable[[], object]) -> float:
    times = [timed(call)[0]]
    while sum(times) < 0.3:
        times.append(timed(call)[0])
    return min(times)


def added_megabytes(call: Callable[[], object]) -> float:
    def status(field: str) -> int:
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)  # or freed memory would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = status("VmRSS")
    call()
    return (status("VmHWM") - before) * 1024 / 1e6


def fits(_: float) -> Cases:
    """Cold fits of standardised histories."""
    for loss, name, hidden, reg, solver in [
        ("squared", "automl", 0, 5.0, "auto"),
        ("squared", "openml", 0, 5.0, "auto"),
        ("squared", "oboe", 0, 5.0, "auto"),
        ("squared", "openml", 0.3, 5.0, "auto"),
        ("squared", "a million known", 0, 5.0, "auto"),
        ("squared", "openml", 0, 5.0, "bundle"),
        ("ordinal", "automl", 0, 5.0, "auto"),
        ("ordinal", "openml", 0, 5.0, "auto"),
        ("ordinal", "openml", 0.3, 5.0, "auto"),
        ("ndcg", "automl", 0, 0.5, "auto"),
        ("ndcg", "openml", 0, 0.5, "auto"),
        ("ndcg", "openml", 0, 0.003, "auto"),
    ]:
        scores = (million() if " " in name else history(name, hidden))[0]
        model = am.CofiRank(loss, reg=reg, solver=solver, n_threads=1)
        seconds = least_seconds(partial(model.fit, scores))
        case = f"{loss}, {name}, λ = {reg:g}" + f", {hidden:.0%} hidden" * bool(hidden)
        result = f"J = {model.objective_:,.{1 if loss != 'ndcg' else 2}f}"
        if loss == "ndcg":
            result += f", NDCG@10 = {ndcg(scores, model.predict()):.3f}"
        yield case + ", bundle solver" * (solver == "bundle"), seconds, result


def steps(share: float) -> Cases:
    """The mean of Algorithm 4's first 20 steps on `openml`, set-up and first fit included."""
    scores = history("openml")[0]
    rows = np.random.default_rng(0).permutation(len(scores))[: math.ceil(share * len(scores))]

    def regret(loss: str, row: int) -> float:
        past, y = am.History(np.delete(scores, row, axis=0), "maximize"), scores[row]
        search = am.Search(past, ActiveCofiRank(loss))
        for _ in range(20):
            name = search.ask()
            search.tell(name, y[name])
        best = np.maximum.accumulate([run.score for run in search.runs])
        return np.minimum(1, (y.max() - best) / (y.max() - np.median(y))).mean()

    for loss in ("squared", "ordinal", "ndcg"):
        seconds, regrets = zip(*(timed(partial(regret, loss, row)) for row in rows), strict=True)
        yield f"{loss}, {len(rows)} rows", np.mean(seconds) / 20, f"regret {np.mean(regrets):.3f}"


def paper(share: float) -> Cases:
    """The searches of `activmetal paper --losses ordinal ndcg`."""
    strategies, total, results = experiment.strategies(["ordinal", "ndcg"]), 0.0, []
    for name in experiment.HISTORIES:
        past = am.load_history(name)
        rows = math.ceil(share * len(past.scores))
        seconds, result = timed(partial(am.leave_one_out, past, strategies, datasets=rows))
        total += seconds
        results.append(result.summary().aumlc.filter(like=",").mean())
        yield f"{name}, {rows} rows", seconds, f"ranking losses' AUMLC {results[-1]:.3f}"
    yield "all four", total, f"{np.mean(results):.3f}"


def large(share: float) -> Cases:
    """`evaluate --sample 5 --max-evals 20` on 1,000 × 10,000, for the two CofiRank strategies."""
    rng = np.random.default_rng(7)
    scores = rng.normal(size=(1000, 8)) @ rng.normal(size=(8, 10_000))
    scores += rng.normal(size=scores.shape)
    scores[rng.random(scores.shape) < 0.2] = np.nan
    past, rows = am.History(scores, "maximize"), math.ceil(5 * share)
    replay = partial(am.leave_one_out, past, ["cofirank", "landmarks"], datasets=rows, max_evals=20)
    seconds, result = timed(replay)
    regrets = " and ".join(f"{value:.3f}" for value in result.summary().regret)
    yield f"`cofirank` and `landmarks`, {rows} of 1,000 rows", seconds, f"regret {regrets}"


def scaling(_: float) -> Cases:
    """Sparse squared fits, and one evaluation of a long row with its set-up."""
    for rows, columns in [(10_000, 5_000), (100_000, 50_000)]:
        scores, model = sparse_ratings(rows, columns, 100), am.CofiRank(reg=5.0, n_threads=1)
        seconds, memory = timed(partial(added_megabytes, partial(model.fit, scores)))
        result = f"J = {model.objective_:,.0f}, {model.n_iter_} rounds, {memory:.0f} MB"
        yield f"squared, {rows:,} × {columns:,}, {scores.nnz:,} known", seconds, result
    for loss in ("ordinal", "ndcg"):
        options = solver_options(am.CofiRank(loss).get_params())
        for size in (1_000, 100_000):
            predictions, values = np.random.default_rng(0).normal(size=(2, size))
            row = _cofirank.Scores.from_dense(values[None])
            seconds = least_seconds(partial(_cofirank.row_loss, row, options, predictions))
            each = f"{1e9 * seconds / size / np.log2(size):.1f} ns per n log₂ n"
            yield f"{loss} loss, a row of {size:,}", seconds, each


SECTIONS = {section.__name__: section for section in (fits, steps, paper, large, scaling)}

if __name__ == "__main__":
    print(json.dumps(list(SECTIONS[sys.argv[1]](float(sys.argv[2])))))
