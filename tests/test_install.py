"""What works without the extras, and without POSIX."""

import subprocess
import sys

LACKING = """
import os, signal, sys
import concurrent.futures, multiprocessing, subprocess, tempfile
import numpy, pandas, pyarrow, psutil, scipy.linalg

for name in ("sklearn", "optuna", "lightgbm", "fcntl", "resource", "termios", "pwd", "grp"):
    sys.modules[name] = None
for name in ("fork", "register_at_fork", "pread", "killpg", "setpgid", "getsid"):
    delattr(os, name)
for name in ("SIGKILL", "SIGALRM", "setitimer", "getitimer"):
    delattr(signal, name)

import pydoc
from activmetal import *
import activmetal as am
from activmetal.cli import main

assert "Search" in pydoc.render_doc(am)
make_artificial(6, 5).save("past.csv")
search = Search(read_history("past.csv"), journal="a.jsonl")
search.tell(search.ask(), 1)
assert search.run(lambda name: 2, max_evals=3, max_seconds=600).score == 2
assert len(search.ranking()) == 2
assert len(leave_one_out(search.history).summary()) == 6
tuning = Search(History([], "minimize"), space={"x": {"low": 0.0, "high": 1.0}})
assert tuning.run(lambda each: each["x"], max_evals=8).score < 0.5
assert main(["ask", "past.csv", "--journal", "b.jsonl"]) == 0
assert main(["tell", "--journal", "b.jsonl", search.candidates[0], "1"]) == 0
assert main(["inspect", "past.csv"]) == 0
assert main(["fit", "past.csv", "--target", "y"]) == 1
"""


def test_the_core_needs_neither_extras_nor_posix(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", LACKING], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "needs scikit-learn" in done.stderr


def test_help_loads_no_numerical_library():
    script = (
        "import sys; from activmetal.cli import build_parser; build_parser(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "matplotlib"} & set(loaded)
