"""Time CofiRank and other factorisers to the same held-out error. Prints a Markdown table.

The peers need an environment of their own, whose interpreter is the argument:

    python -m venv peers && peers/bin/pip install cornac scikit-surprise pandas
    python benchmarks/solver_peers.py peers/bin/python [CASE ...] [--earlier SITE]

The goal is the held-out RMSE of our default fit, plus 1 %. Every tool then runs the fewest rounds
that reach it, at rank 10 on one thread, from data already in its own format. The peers get their
best learning rate and regularisation from a grid; we keep our defaults.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from solver_data import history, million

CASES = {
    "openml": lambda: history("openml", 0.3),
    "oboe": lambda: history("oboe", 0.7),
    "million": million,
}
RATES, PENALTIES = (0.005, 0.01, 0.02, 0.04, 0.08), (0.002, 0.02)
PATIENCE = 5.0  # seconds, for one run of a peer


def triples(scores):
    rows, columns = np.nonzero(~np.isnan(scores))
    order = np.random.default_rng(0).permutation(len(rows))  # gradient descent needs a shuffle
    return rows[order], columns[order], scores[rows, columns][order]


def rmse(left, right, test) -> float:
    rows, columns, values = test
    return float(np.sqrt(np.mean((np.sum(left[rows] * right[columns], axis=1) - values) ** 2)))


def timed(fit, *arguments):
    start = time.process_time()
    result = fit(*arguments)
    return time.process_time() - start, result


def time_to(goal, fit, test, patience) -> float:
    """The seconds of the shortest `fit(rounds)` whose factors reach the goal."""
    rounds, errors = 1, [np.inf]
    while True:
        seconds, factors = timed(fit, rounds)
        errors.append(rmse(*factors, test))
        if errors[-1] <= goal:
            return min(seconds, *(timed(fit, rounds)[0] for _ in range(2)))
        levelled = errors[-1] < 0.7 * errors[1] and errors[-1] > 0.9995 * errors[-2]
        if seconds > patience or rounds > 500 or levelled or not np.isfinite(errors[-1]):
            return np.inf
        rounds += 1 + rounds // 5


def cornac_fitter(shape, train):
    from cornac.data import Dataset
    from cornac.models import MF

    dataset = Dataset(*shape, *({i: i for i in range(size)} for size in shape), train)

    def fit(rate, penalty, rounds):
        options = {"learning_rate": rate, "lambda_reg": penalty, "use_bias": False, "seed": 0}
        model = MF(k=10, max_iter=rounds, num_threads=1, **options).fit(dataset)
        return model.u_factors, model.i_factors

    return fit


def surprise_fitter(shape, train):
    from surprise import SVD, Trainset

    by_row, by_column = ({i: [] for i in range(size)} for size in shape)
    for row, column, value in zip(*(part.tolist() for part in train), strict=True):
        by_row[row].append((column, value))
        by_column[column].append((row, value))
    dataset = Trainset(by_row, by_column, *shape, len(train[0]), (-np.inf, np.inf), {}, {})

    def fit(rate, penalty, rounds):
        model = SVD(10, rounds, biased=False, lr_all=rate, reg_all=penalty, random_state=0)
        model.fit(dataset)
        return model.pu, model.qi

    return fit


FITTERS = {"cornac": cornac_fitter, "Surprise": surprise_fitter}


def time_peers(file: str, goal: float, peers: list[str]) -> list[float]:
    shown, hidden = np.load(file)
    test, settings = triples(hidden), list(product(reversed(RATES), PENALTIES))
    results = []
    for peer in peers:
        fit, times = FITTERS[peer](shown.shape, triples(shown)), {}
        for rate, penalty in settings:
            patience = min([PATIENCE, *times.values()])
            times[rate, penalty] = time_to(goal, partial(fit, rate, penalty), test, patience)
        results.append(min(times.values()))
        # Surprise runs the same descent far more slowly, so it tries only cornac's best two.
        settings = sorted(times, key=times.get)[:2]
    return results


def time_ours(case: str, goal: float | None = None) -> tuple[float, float, float]:
    from activmetal import CofiRank

    shown, hidden = CASES[case]()
    rows, columns, values = triples(shown)
    matrix, test = csr_array((values, (rows, columns)), shown.shape), triples(hidden)

    def fit(rounds):
        model = CofiRank(max_iter=rounds, n_threads=1).fit(matrix)
        return model.row_factors_, model.col_factors_

    whole, factors = min((timed(fit, 200) for _ in range(3)), key=lambda run: run[0])
    goal = goal or 1.01 * rmse(*factors, test)
    return goal, time_to(goal, fit, test, PATIENCE), whole


def ask(python: str, *arguments: object, **variables: str) -> list[float]:
    command = [python, __file__, *map(str, arguments)]
    output = subprocess.check_output(command, text=True, env=os.environ | variables)
    return json.loads(output.splitlines()[-1])


def main() -> None:
    from suite import print_markdown

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("python", help="of the peers' environment")
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--cornac-only", action="store_true", help="Surprise takes minutes")
    parser.add_argument("--earlier", metavar="SITE", help="an earlier build, as for solver.py")
    args = parser.parse_args()
    names = ["cornac"] if args.cornac_only else list(FITTERS)
    titles = ["Ours", "Ours, converged", *["Earlier"] * bool(args.earlier), *names]
    rows = []
    for case in args.cases or CASES:
        goal, *ours = time_ours(case)
        if args.earlier:
            ours.append(ask(sys.executable, "--ours", case, goal, PYTHONPATH=args.earlier)[1])
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, CASES[case]())
            peers = ask(args.python, "--peers", file.name, goal, *names)
        cells = [f"{1e3 * t:,.1f} ms" if t < np.inf else "not reached" for t in ours + peers]
        rows.append((case, goal, *cells, f"{min(peers) / ours[0]:.1f} ×"))
    print_markdown(pd.DataFrame(rows, columns=["Case", "Held-out RMSE", *titles, "Speed-up"]), 3)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--peers", file, goal, *peers]:
            print(json.dumps(time_peers(file, float(goal), peers)))
        case ["--ours", case, goal]:
            print(json.dumps(time_ours(case, float(goal))))
        case _:
            main()
