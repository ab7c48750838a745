"""Time the solver and the paper's strategies beside an earlier build. Prints Markdown tables.

    git worktree add ../earlier f84f2c7 && pip install --no-deps --target ../site ../earlier
    python benchmarks/solver.py ../site [SECTION ...] [--share 0.1]

Each section runs in a process of its own, first on that build and then on this one. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
from solver_cases import SECTIONS
from suite import print_markdown


def measure(section: str, share: float, site: str | None) -> list[tuple[str, float, str]]:
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    if site:
        environment["PYTHONPATH"] = site
    command = [sys.executable, Path(__file__).with_name("solver_cases.py"), section, str(share)]
    return json.loads(subprocess.check_output(command, env=environment))


def shown(time: float) -> str:
    return f"{time:.3g} s" if time >= 0.1 else f"{1e3 * time:.3g} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("site", help="the folder that holds the earlier build's package")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--share", type=float, default=1, help="of the rows to hold out")
    args = parser.parse_args()
    if not Path(args.site, "activmetal").is_dir():
        parser.error(f"{args.site} holds no activmetal package")
    if not set(args.sections) <= SECTIONS.keys():
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    for section in args.sections or SECTIONS:
        sides = [measure(section, args.share, site) for site in (args.site, None)]
        rows = [
            (case, shown(before), shown(after), before / after, was, result)
            for (case, before, was), (_, after, result) in zip(*sides, strict=True)
        ]
        titles = [section.title(), "Earlier", "Now", "Speed-up", "Earlier result", "Result"]
        print_markdown(pd.DataFrame(rows, columns=titles), 1)


if __name__ == "__main__":
    main()
