"""What `Search.run` costs beside the objective, and what a second worker gains."""

import math
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import activmetal as am
from activmetal.runners.command import Command
from activmetal.search.command import command_template

REPEATS = 3
EVALS = 100
JOBS = 8
TELLS = 5000

full = am.make_artificial(rows=77, columns=292)
history, row = full.without(full.scores.index[:1]), full.scores.iloc[0].to_dict()


def seconds(objective, evals, **options):
    """A whole search with a journal, on the disk of the working folder: /tmp may be in memory."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        start = time.perf_counter()
        search = am.Search(history, journal=Path(folder, "journal"))
        search.run(objective, evals, progress=False, **options)
        assert len(search.runs) == evals
        return time.perf_counter() - start


def milliseconds_each(objective, **options):
    return 1000 * median(seconds(objective, EVALS, **options) for _ in range(REPEATS)) / EVALS


def one_second_of_work(name):
    end = time.process_time() + 1
    while time.process_time() < end:
        pass
    return 1.0


def milliseconds_to_replace_a_worker():
    data = np.ones(25_000_000)
    first = am.Search(history, "median").ask()

    def crash(name):
        return data[0] if name == first else os._exit(1)

    search = am.Search(history, "median")
    once = am.Search(history, "median")
    once.run(crash, 1, timeout=math.inf, progress=False)
    search.run(crash, 1 + EVALS, timeout=math.inf, max_streak=None, progress=False)
    return 1000 * (search.elapsed - once.elapsed) / EVALS


def milliseconds_to_tell():
    """The median of the first and of the last hundred."""
    wide, times = am.History(np.ones((2, TELLS)), "maximize"), []
    with tempfile.TemporaryDirectory(dir=".") as folder:
        search = am.Search(wide, journal=Path(folder, "journal"))
        for name in search.candidates:
            start = time.perf_counter()
            search.tell(name, name)
            times.append(1000 * (time.perf_counter() - start))
    return median(times[:100]), median(times[-100:])


def main():
    rows = []

    def show(label, figure, target=""):
        rows.append((label, figure, target))

    print(f"History of {len(history.scores)} × {len(row)}, journal on, all start-up included.\n")
    each = f"per evaluation, over {EVALS}"
    limit = "under 5 ms"
    show(f"Overhead {each}, in process", f"{milliseconds_each(row.get):.2f} ms", limit)
    show(f"Overhead {each}, two workers", f"{milliseconds_each(row.get, n_jobs=2):.2f} ms", limit)
    with tempfile.TemporaryDirectory() as folder:
        echo = Command(
            command_template(["sh", "-c", "echo 1", "{algorithm}"], history, None, None),
            Path(folder),
        )
        show(f"A shell's echo, {each}", f"{milliseconds_each(echo, timeout=math.inf):.2f} ms")
    first, last = milliseconds_to_tell()
    show(f"The first and the {TELLS:,}th tell", f"{first:.2f} ms, {last:.2f} ms", "the same")
    show("Replacing a worker that holds 200 MB", f"{milliseconds_to_replace_a_worker():.0f} ms")
    one, two = (seconds(one_second_of_work, JOBS, n_jobs=jobs) for jobs in (1, 2))
    show(
        f"Two workers against one, {JOBS} jobs of one CPU second",
        f"{one / two:.2f}× ({one:.1f} s, {two:.1f} s)",
        "at least 1.7×",
    )
    print(am.format_table(pd.DataFrame(rows, columns=["Measure", "Result", "Target"])))


if __name__ == "__main__":
    main()
