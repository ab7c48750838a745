"""Time `CofiRank.fit` against its targets, and show how it scales. Prints Markdown tables.

Settings are the defaults, at rank 10 and λ = 5 unless a case says otherwise. One-thread times are
CPU time, and two-thread times are by the clock; each is the least of several runs. Linux only.
"""

import ctypes
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from solver_data import history, million, ndcg, print_header, print_row, sparse_ratings
from threadpoolctl import threadpool_limits

from activmetal import CofiRank, _cofirank
from activmetal.cofirank.options import solver_options

BUNDLE, ORDINAL = {"solver": "bundle"}, {"loss": "ordinal"}

# History, share hidden, parameters, target seconds, the original's seconds, the objective to reach.
CASES = [
    ("automl", 0, {}, 0.2e-3, 0.010, 239.6 * 1.001),
    ("openml", 0, {}, 1.5e-3, 0.45, 2485.9 * 1.001),
    ("oboe", 0, {}, 10e-3, 3.1, 6377.0 * 1.001),
    ("openml", 0.3, {}, 6e-3, 0.31, 2131.6 * 1.001),
    ("automl", 0, ORDINAL, 2.5e-3, 0.051, 475.4),
    ("openml", 0, ORDINAL, 0.2, 45, 112_705 * 1.01),
    ("openml", 0, BUNDLE, 0.045, 0.45, 2559.5),
    ("openml", 0, BUNDLE | ORDINAL, 4.5, 45, 124_943),
]


def seconds(call: Callable[[], object], threads: int = 1) -> float:
    clock = time.process_time if threads == 1 else time.perf_counter
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.5:
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def fit_seconds(model: CofiRank, scores: object) -> float:
    return seconds(partial(model.fit, scores), model.n_threads)


def added_megabytes(call: Callable[[], object]) -> float:
    def status(field: str) -> int:
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)  # or freed memory would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = status("VmRSS")
    call()
    return (status("VmHWM") - before) * 1024 / 1e6


def shown(time: float) -> str:
    return f"{time:.3g} s" if time >= 0.1 else f"{1e3 * time:.3g} ms"


def targets() -> None:
    print_header("Case", "Time", "Target", "Original", "NumPy's SVD", "Result", "Target", "Met")

    def report(case, time, limit, original, result, goal, good, svd=""):
        met = "yes" if good and time <= limit else "NO"
        print_row(case, shown(time), shown(limit), original, svd, result, goal, met)

    for name, hidden, params, limit, original, goal in CASES:
        scores, model = history(name, hidden)[0], CofiRank(reg=5.0, n_threads=1, **params)
        time = fit_seconds(model, scores)
        case = f"{model.loss}, `{name}`" + f", {hidden:.0%} hidden" * bool(hidden)
        case += ", bundle solver" * (model.solver == "bundle")
        svd = "" if hidden or params else shown(seconds(partial(np.linalg.svd, scores, False)))
        value = model.objective_
        report(
            case,
            time,
            limit,
            shown(original),
            f"J = {value:,.1f}",
            f"≤ {goal:,.1f}",
            value <= goal,
            svd,
        )

    for name, reg, goal in [
        ("statlog", 0.01, 0.99),
        ("automl", 0.01, 0.99),
        ("openml", 0.003, 0.93),
    ]:
        scores, model = history(name)[0], CofiRank("ndcg", reg=reg, n_threads=2)
        orders = scores, scores[:, ::-1], np.random.default_rng(0).permutation(scores, axis=1)
        time = fit_seconds(model, scores)
        worst = min(ndcg(order, model.fit(order).predict()) for order in orders)
        case = f"ndcg, `{name}`, λ = {reg}, two threads, worst of three column orders"
        original = "84 s" if name == "openml" else ""
        report(case, time, 4, original, f"NDCG@10 = {worst:.3f}", f"≥ {goal}", worst >= goal)

    scores, model = million()[0], CofiRank(reg=5.0, n_threads=2)
    memory, time = added_megabytes(partial(model.fit, scores)), fit_seconds(model, scores)
    result, good = (
        f"J = {model.objective_:,.0f}, {memory:.0f} MB",
        model.objective_ < 301_490 and memory <= 200,
    )
    report(
        "squared, a million known, two threads",
        time,
        0.5,
        "10.7 s",
        result,
        "< 301,490, 200 MB",
        good,
    )

    time, error = warm_refits()
    result = f"new row off by {error:.4f}"
    report(
        "squared, `openml`, mean warm refit after a new score",
        time,
        0.5e-3,
        "0.45 s",
        result,
        "≤ 0.01",
        error <= 0.01,
    )


def warm_refits() -> tuple[float, float]:
    """The mean time of a refit as the last row fills, and its predictions' largest error."""
    full = history("openml")[0]
    scores, model, factors, times, errors = full.copy(), CofiRank(n_threads=1), None, [], []
    scores[-1] = np.nan
    for step, column in enumerate(np.random.default_rng(0).permutation(full.shape[1])):
        scores[-1, column] = full[-1, column]
        start = time.process_time()
        model.fit(scores, init=factors)
        times.append(time.process_time() - start)
        factors = model.row_factors_, model.col_factors_
        if step % 10 == 1:
            exact = CofiRank(tol=0, n_threads=1).fit(scores)
            errors.append(np.abs(model.predict() - exact.predict())[-1].max())
    return float(np.mean(times)), max(errors)


def scaling() -> None:
    print_header(
        "Squared loss, sparse, one thread", "Time", "Rounds", "Time per entry and round", "Memory"
    )
    for rows, columns in [(10_000, 5_000), (100_000, 50_000)]:
        scores, model = sparse_ratings(rows, columns, 100), CofiRank(n_threads=1)
        memory, time = added_megabytes(partial(model.fit, scores)), fit_seconds(model, scores)
        each = f"{1e9 * time / scores.nnz / model.n_iter_:.1f} ns"
        case = f"{rows:,} × {columns:,}, {scores.nnz:,} known"
        print_row(case, shown(time), model.n_iter_, each, f"{memory:.0f} MB")

    print_header("Entries n in a row", "Ordinal loss", "Per n log₂ n", "NDCG loss", "Per n log₂ n")
    for size in (1_000, 10_000, 100_000, 1_000_000):
        predictions, values = np.random.default_rng(0).normal(size=(2, size))
        row, cells = _cofirank.Scores.from_dense(values[None]), []
        for loss in ("ordinal", "ndcg"):
            options = solver_options(CofiRank(loss).get_params())
            time = seconds(partial(_cofirank.row_loss, row, options, predictions))
            cells += [shown(time), f"{1e9 * time / size / np.log2(size):.1f} ns"]
        print_row(f"{size:,}", *cells)


if __name__ == "__main__":
    print(f"Instruction set: {_cofirank.instruction_set}")
    with threadpool_limits(1):
        targets()
        scaling()
