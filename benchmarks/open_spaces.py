"""Regret by trial on open spaces, beside the peers."""

from functools import cached_property, partial

import numpy as np
from objectives import FITTED, family
from tuners import PEERS, Problem, cached, scores_of, tpe

FAMILIES = [*FITTED, "live"]
TRIALS = 100
PAST_TRIALS = 50
POOL = 2000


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

    def run(self, tuner, dataset, trials=TRIALS):
        past = [study for name, study in self.studies.items() if name != dataset]
        return scores_of(tuner, self.problem(dataset), past, trials)

    def of_peer(self, name, dataset):
        file = self.folder / dataset / f"{name}.json"
        return cached(file, partial(self.run, PEERS[name], dataset))

    def sample(self, dataset):
        """The best and the median of random configurations."""

        def compute():
            configs = self.family.domain.sample(self.family.sample_size, 1000)
            return np.quantile(self.family.scores(dataset, configs), [1, 0.5]).tolist()

        return cached(self.folder / dataset / "sample.json", compute)
