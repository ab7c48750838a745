"""Kill journalled searches at seeded moments, and print what each had done by then.

A script, so that every search can fork from one process that has done its imports.
"""

import json
import os
import random
import signal
import sys
import time
from pathlib import Path

from activmetal import Search, make_artificial

EVALS = 12
full = make_artificial(rows=12, columns=16)
history, row = full.without(full.scores.index[:1]), full.scores.iloc[0].to_dict()
failing = list(row)[::5]


def search(journal, started=None):
    def objective(name):
        if started is not None:
            os.write(started, f"{name}\n".encode())
        return None if name in failing else row[name]

    search = Search(history, journal=journal)
    search.run(objective, EVALS, progress=False)
    return outcomes(search)


def outcomes(search):
    return [(run.algorithm, run.score) for run in search.runs]


def kill_one(journal, after_starts, delay):
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        try:
            search(journal, writing)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        started = [pipe.readline() for _ in range(after_starts)]
        time.sleep(delay)
        os.kill(pid, signal.SIGKILL)
        _, status = os.waitpid(pid, 0)
        started = ("".join(started) + pipe.read()).split()
    return os.WIFSIGNALED(status), started


folder, kills = Path(sys.argv[1]), int(sys.argv[2])
chance = random.Random(0)
report = {"undisturbed": search(None), "searches": []}
while kills > 0:
    journal = folder / f"{len(report['searches'])}.jsonl"
    lives, killed = [], True
    while killed:
        killed, started = kill_one(journal, chance.randrange(4), chance.uniform(0, 0.003))
        kills -= killed
        kept = outcomes(Search(history, journal=journal)) if journal.exists() else []
        lives.append({"killed": killed, "started": started, "kept": kept})
    report["searches"].append(lives)
print(json.dumps(report))
