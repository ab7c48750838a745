"""Time and memory of each command and public call, on small and large inputs. Run it alone.

Each case runs in a new process. Memory is the peak over that process and its workers.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from suite import DATA, print_markdown

import activmetal as am

SHAPES = [(30, 20), (1000, 10_000), (10_000, 300)]
SPARSE = [(500, 20_000, 100_000), (9900, 9900, 19_800)]


def generated(rows, columns, holes=0.2):
    rng = np.random.default_rng(7)
    scores = rng.normal(size=(rows, 8)) @ rng.normal(size=(8, columns))
    scores += rng.normal(size=scores.shape)
    seconds = rng.lognormal(size=(rows, 1)) * rng.lognormal(size=columns)
    scores[1:][rng.random((rows - 1, columns)) < holes] = np.nan
    seconds[np.isnan(scores)] = np.nan
    names = pd.RangeIndex(rows).map("d{}".format), pd.RangeIndex(columns).map("a{}".format)
    return am.History(pd.DataFrame(scores, *names, copy=False), "maximize", seconds)


def sparse(rows, columns, runs):
    rng = np.random.default_rng(7)
    dataset, algorithm = np.arange(runs) % rows, rng.permutation(runs) % columns
    score = rng.normal(size=rows)[dataset] + rng.normal(size=columns)[algorithm]
    table = {"dataset": dataset, "algorithm": algorithm, "seconds": rng.lognormal(size=runs)}
    return pd.DataFrame(table | {"score": score + rng.normal(size=runs)})


def milliseconds(call):
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def time_search(history, count, cost="evaluations"):
    """Set-up includes the first ask. The scores told are drawn from the history's."""
    rng = np.random.default_rng(0)
    am.Search(am.make_artificial()).ask()
    search = None

    def start():
        nonlocal search
        search = am.Search(history, cost=cost)
        step()

    def step():
        search.tell(search.ask(), rng.choice(history.arrays.score), 1.0)

    times = {"set-up": milliseconds(start)}
    times["ask + tell"] = np.mean(
        [milliseconds(step) for _ in range(min(count, len(search.candidates) - 2))]
    )
    times["ranking"] = milliseconds(search.ranking)
    times["chance_of_better"] = milliseconds(search.chance_of_better)
    return times


def read_search_and_save(folder):
    """Seconds for each step on the larger sparse history, and the first and the 5,000th `tell`."""
    sparse(*SPARSE[0]).to_csv(folder / "runs.csv", index=False)
    history = am.read_history(folder / "runs.csv", "maximize", score="score", seconds="seconds")
    search = am.Search(history)
    search.run(lambda name: 0.1, max_evals=10, progress=False)
    save = milliseconds(lambda: search.extended_history("new").save(folder / "saved.csv"))
    left = [name for name in history.algorithms if name not in {r.algorithm for r in search.runs}]
    tells = [milliseconds(partial(search.tell, name, 0.0)) for name in left[:5000]]
    return {"save": save, "first tells": np.median(tells[:100]), "last": np.median(tells[-100:])}


def measure(*arguments, folder=None):
    """Seconds, peak megabytes and output of `python arguments`."""
    environment = os.environ | {"ACTIVMETAL_DATA": str(DATA / "published")}
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise SystemExit(f"failed: {command}")
        output.seek(0)
        return seconds, peak / 1e6, output.read()


def searches():
    rows = {}
    cases = {"openml, all 292": ["openml"]}
    for shape in SHAPES:
        cases["{} × {}".format(*shape)] = [*shape, "evaluations"]
        cases["{} × {}, by seconds".format(*shape)] = [*shape, "seconds"]
    cases |= {"{} × {}, {} runs".format(*shape): ["sparse", *shape] for shape in SPARSE}
    for name, arguments in cases.items():
        _, megabytes, output = measure(__file__, *arguments)
        rows[name] = json.loads(output) | {"MB": round(megabytes)}
    _, megabytes, output = measure(__file__, "grow")
    print(f"Read, searched and saved in {megabytes:.0f} MB; milliseconds: {output}")
    print("Milliseconds, and the peak memory.\n")
    print_markdown(pd.DataFrame(rows).T.rename_axis("history"), 1)


def commands(folder):
    from sklearn.datasets import make_classification

    files = {"small.csv": (30, 20), "large.csv": (1000, 10_000)}
    for name, shape in files.items():
        generated(*shape).scores.round(5).to_csv(folder / name)
    for count in (300, 100_000):
        features, target = make_classification(count, random_state=7)
        pd.DataFrame(features).add_prefix("x").assign(y=target).to_csv(
            folder / f"data{count}.csv", index=False
        )
    for name, (studies, runs) in {"small": (10, 30), "large": (1000, 200)}.items():
        rng, size = np.random.default_rng(7), studies * runs
        log = pd.DataFrame(rng.random((size, 6))).add_prefix("params.")
        score = rng.normal(0, 0.1, size) - np.square(log - 0.3).sum(axis=1)
        log.assign(dataset=np.arange(size) // runs, score=score).to_csv(
            folder / f"{name}-log.csv", index=False
        )
    for source in (DATA / "cofirank").iterdir():
        (folder / source.name).write_bytes(source.read_bytes())
    lines = [
        "--help",
        "evaluate",
        *(f"recommend {name} --maximize --seen a1=0.5" for name in ("small.csv", "large.csv")),
        *(f"inspect {name} --maximize" for name in ("small.csv", "large.csv")),
        *(
            f"run {name} --maximize --max-evals 10 -- expr length {{algorithm}}"
            for name in ("small.csv", "large.csv")
        ),
        *(f"fit data{count}.csv --target y --max-seconds 10" for count in (300, 100_000)),
        *(f"predict data{count}.joblib data{count}.csv" for count in (300, 100_000)),
        "ask small.csv --maximize --journal j",
        "tell --journal j a1 0.5",
        *(
            f"{command} {size}-log.csv --maximize --score score --params params.*"
            for command in ("recommend", "inspect")
            for size in ("small", "large")
        ),
        "cofirank example.cfg",
    ]
    cases = {code: ["-c", code] for code in ("import activmetal", "from activmetal import Search")}
    cases |= {f"activmetal {line}": ["-m", "activmetal", *line.split()] for line in lines}
    rows = {}
    for name, arguments in cases.items():
        rows[name] = measure(*arguments, folder=folder)[:2]
        print(name, *rows[name], file=sys.stderr, flush=True)
    table = pd.DataFrame(rows, ["seconds", "MB"]).T.astype({"MB": int})
    print_markdown(table.rename_axis("command"), 2)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["openml"]:
            print(json.dumps(time_search(am.load_history("openml"), 292)))
        case ["sparse", *shape]:
            history = am.History.from_runs(sparse(*map(int, shape)), "maximize")
            print(json.dumps(time_search(history, 10, "seconds")))
        case [rows, columns, cost]:
            print(json.dumps(time_search(generated(int(rows), int(columns)), 40, cost)))
        case ["searches"]:
            searches()
        case ["grow"]:
            with tempfile.TemporaryDirectory() as scratch:
                print(json.dumps(read_search_and_save(Path(scratch))))
        case ["commands"]:
            with tempfile.TemporaryDirectory() as scratch:
                commands(Path(scratch))
        case _:
            searches()
            with tempfile.TemporaryDirectory() as scratch:
                commands(Path(scratch))
