"""Many shells ask and tell on one journal at once, and some are killed."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import activmetal as am

SHELLS, KILLED, ROUNDS = 32, 8, 1
SCRIPT = f"""
for round in $(seq {ROUNDS}); do
  pick=$("$0" -m activmetal ask past.csv --journal j) && echo "$pick" >> asked &&
    "$0" -m activmetal tell --journal j "$pick" 0.5 && echo "$pick" >> told || exit
done
"""


def main() -> None:
    os.chdir(tempfile.mkdtemp())
    am.make_artificial(30, 100).save("past.csv")
    start = time.monotonic()
    command = ["sh", "-c", SCRIPT, sys.executable]
    shells = [subprocess.Popen(command, start_new_session=True) for _ in range(SHELLS)]
    while not Path("asked").exists():
        time.sleep(0.05)
    for shell in shells[:KILLED]:
        time.sleep(random.random())
        os.killpg(shell.pid, signal.SIGKILL)
    errors = sum(shell.wait() > 0 for shell in shells)
    asked, told = (Path(name).read_text().split() for name in ("asked", "told"))
    search = am.Search.from_journal("j")
    lost = set(told) - {run.algorithm for run in search.runs}
    print(
        f"{len(asked)} asks, {len(asked) - len(set(asked))} repeated; {len(told)} told, "
        f"{len(lost)} lost; {len(search.pending)} left pending; {errors} errors; "
        f"{time.monotonic() - start:.0f} s"
    )


if __name__ == "__main__":
    main()
