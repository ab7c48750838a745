"""Regret by trial on open spaces, beside the peers.

Every result is cached; `--fresh` runs activmetal again. The peers need the environment that
tuners.py describes.
"""

import argparse
import warnings
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from logs import regrets
from objectives import FITTED, family
from tuners import CACHE, PEERS, Problem, cached, ours, scores_of, tpe

import activmetal as am
from activmetal import plots

# A reversed history is negated, which the search rightly finds odd.
warnings.filterwarnings("ignore", ".*in the same units")

FIGURE = Path(__file__).resolve().parents[1] / "docs" / "figures" / "tuning.png"
FAMILIES = [*FITTED, "live"]
PAST_TRIALS = 50
POOL = 2000
OURS = {
    "activmetal": ours,
    "activmetal, no history": lambda problem, past, trials: ours(problem, [], trials),
    "activmetal, reversed history": lambda problem, past, trials: ours(
        problem, [(configs, -scores) for configs, scores in past], trials
    ),
}
TUNERS = OURS | PEERS
SHORT = ["GPSampler", "activmetal, no history", "activmetal, reversed history"]
"""These get 50 trials, and the others 100."""


class Bench:
    """A family of ten objectives. Each one's past is a TPE study on each of the other nine."""

    def __init__(self, name, cache):
        self.family = family(name)
        self.folder = cache / "open" / name
        self.held_out = self.family.datasets[: 10 if name == "live" else 5]

    def problem(self, dataset, offset=0):
        seed = offset + self.family.datasets.index(dataset)
        domain, scores = self.family.domain, self.family.scores
        return Problem(domain, lambda c: scores(dataset, [c])[0], domain.sample(POOL, seed), seed)

    @cached_property
    def studies(self):
        def study(dataset):
            configs, scores = tpe(self.problem(dataset, offset=100), [], PAST_TRIALS)
            return configs, scores.tolist()

        datasets = self.family.datasets
        found = cached(self.folder / "past.json", lambda: {name: study(name) for name in datasets})
        return {name: (configs, np.array(scores)) for name, (configs, scores) in found.items()}

    def run(self, tuner, dataset, trials):
        past = [study for name, study in self.studies.items() if name != dataset]
        return scores_of(tuner, self.problem(dataset), past, trials)

    def result(self, name, dataset, fresh=False):
        file, trials = self.folder / dataset / f"{name}.json", 50 if name in SHORT else 100
        if fresh:
            file.unlink(missing_ok=True)
        return cached(file, partial(self.run, TUNERS[name], dataset, trials))["scores"][:trials]

    def sample(self, dataset):
        """The best and the median of random configurations."""

        def compute():
            configs = self.family.domain.sample(self.family.sample_size, 1000)
            return np.quantile(self.family.scores(dataset, configs), [1, 0.5]).tolist()

        return cached(self.folder / dataset / "sample.json", compute)


def curves(cache, tuners, fresh, most):
    """Regrets by trial, a row for each family, dataset and tuner. The best is the best known."""
    rows = {}
    for name in FAMILIES:
        bench = Bench(name, cache)
        for dataset in bench.held_out[:most]:
            found = {each: bench.result(each, dataset, fresh and each in OURS) for each in tuners}
            best, median = bench.sample(dataset)
            best = max(best, *map(max, found.values()))
            for tuner, scores in found.items():
                rows[name, dataset, tuner] = pd.Series(regrets(scores, best, median))
    table = pd.DataFrame(rows).T.rename_axis(["family", "dataset", "tuner"])
    return table.rename(columns=lambda index: index + 1)


def figures_of(table):
    return pd.DataFrame(
        {"first 20": table.loc[:, :20].mean(axis=1), "at 50": table[50], "at 100": table[100]}
    )


def report(table):
    """Mean regrets, and ratios to TPE's with 95 % intervals from resampling the objectives."""
    figures = figures_of(table)
    base = figures.xs("TPESampler", level="tuner").to_numpy()
    draws = np.random.default_rng(0).integers(len(base), size=(2000, len(base)))
    rows = {}
    for tuner, own in figures.groupby("tuner", sort=False):
        ratios = own.to_numpy()[draws].mean(axis=1) / base[draws].mean(axis=1)
        low, high = np.quantile(ratios, [0.025, 0.975], axis=0)
        cells = zip(own.mean(), own.mean() / base.mean(axis=0), low, high, strict=True)
        rows[tuner] = [
            "" if np.isnan(cell[0]) else "{:.3f}; {:.2f} ({:.2f} to {:.2f})".format(*cell)
            for cell in cells
        ]
    print(am.format_table(pd.DataFrame(rows, figures.columns).T.rename_axis("tuner"), "markdown"))


def draw(fitted, live):
    figure = plots.new_figure(10.4, 3.9)
    titles = ["{} objectives fitted to public tuning logs", "LightGBM on {} real datasets"]
    panels = figure.subplots(1, 2)
    for axes, title, table in zip(panels, titles, [fitted, live], strict=True):
        means = table.groupby("tuner").mean()
        for index, name in enumerate(["activmetal", *PEERS]):
            if name not in means.index:
                continue
            label = f"Optuna {name}" if "TPE" in name or "GP" in name else name
            style = {"lw": 2.6, "zorder": 3} if name in OURS else {"lw": 1.3}
            axes.plot(means.loc[name], color=f"C{index}", label=label, **style)
        axes.set_title(title.format(len(table) // len(means)))
        axes.set(xlabel="trial", xscale="log", xlim=(1, 100), ylim=(0, None))
        axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50, 100], map(str, ticks))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("regret (lower is better)")
    panels[1].legend(frameon=False)
    plots.save(figure, FIGURE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=CACHE)
    parser.add_argument("--fresh", action="store_true")
    parser.add_argument("--tuners", nargs="+", default=TUNERS, help="TPESampler is needed")
    parser.add_argument("--most", type=int, help="objectives of each family")
    parser.add_argument("--draw", action="store_true", help="write docs/figures/tuning.png")
    args = parser.parse_args()
    table = curves(args.cache, args.tuners, args.fresh, args.most)
    fitted, live = table.drop("live"), table.loc[["live"]]
    for title, part in {"all": table, "fitted": fitted, "live": live}.items():
        print(f"{title}\n")
        report(part)
    by_family = figures_of(table).groupby(["tuner", "family"]).mean()
    ratios = by_family.loc["activmetal"] / by_family.loc["TPESampler"]
    print(am.format_table(ratios, "markdown", decimals=2))
    if args.draw:
        draw(fitted, live)
