"""Time and memory of `evaluate`, `paper` and `inspect`, as whole commands. Run it alone.

`--earlier SITE` also times another build, which `pip install --target SITE` made from its commit.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from speed import generated, measure
from suite import print_markdown

SECTIONS = {
    "paper": ["paper"],
    "large": ["evaluate large.csv --maximize --sample 5 --max-evals 20"],
    "large-two": ["evaluate large.csv --maximize --sample 2 --max-evals 20"],
    "sparse": [
        f"{command} {name}.csv --maximize --score score {options}".strip()
        for name in ("pairs", "wide")
        for command, options in (("inspect", ""), ("evaluate", "--sample 5"))
    ],
    "log": ["inspect log.csv --maximize --score score --params x y z"],
}


def sparse(datasets, algorithms, runs):
    generator, run = np.random.default_rng(0), np.arange(runs)
    dataset, algorithm = run * datasets // runs, generator.permutation(runs) % algorithms
    score = generator.normal(size=algorithms)[algorithm] + generator.normal(size=runs)
    table = pd.DataFrame({"dataset": dataset, "algorithm": algorithm, "score": score})
    return table.assign(dataset=table.dataset.map("d{}".format)).set_index("dataset")


def log(studies, trials):
    points = np.random.default_rng(0).random((studies * trials, 3))
    table = pd.DataFrame(points, np.arange(studies).repeat(trials), list("xyz"))
    return table.assign(score=-np.square(points - 0.3).sum(axis=1)).rename_axis("dataset")


FILES = {
    "large.csv": lambda: generated(1000, 10_000).scores.round(5),
    "pairs.csv": lambda: sparse(9900, 19_800, 19_800),
    "wide.csv": lambda: sparse(500, 20_000, 100_000),
    "log.csv": lambda: log(1000, 200),
}


def timed(line, folder, site=None):
    """Seconds and megabytes of a command, by this build or by the one in `site`."""
    for name in FILES.keys() & line.split():
        if not (folder / name).exists():
            FILES[name]().to_csv(folder / name)
    first = f"import sys; sys.path.insert(0, {str(site.resolve())!r}); " if site else ""
    code = f"{first}from activmetal.cli import main; raise SystemExit(main())"
    seconds, megabytes, _ = measure("-c", code, *line.split(), folder=folder)
    return seconds, round(megabytes)


def main(scratch):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="+", choices=SECTIONS)
    parser.add_argument("--earlier", type=Path, metavar="SITE")
    parser.add_argument("--folder", type=Path, default=scratch, help="keeps the generated files")
    args = parser.parse_args()
    for section in args.sections:
        rows = {line: timed(line, args.folder) for line in SECTIONS[section]}
        table = pd.DataFrame(list(rows.values()), pd.Index(rows, name="command"), ["seconds", "MB"])
        if args.earlier:
            earlier = (timed(line, args.folder, args.earlier) for line in rows)
            table["earlier seconds"], table["earlier MB"] = zip(*earlier, strict=True)
            table["speed-up"] = table["earlier seconds"] / table["seconds"]
        print_markdown(table, 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
