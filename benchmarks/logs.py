"""The tuning logs of ../shared/data/studies, and their spaces in terms that every tuner takes."""

import itertools
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy import stats
from suite import DATA

ABOUT = json.loads((DATA / "studies" / "studies.json").read_text())


@dataclass(frozen=True)
class Domain:
    """Optuna's distributions by name. `when[name]` is a parent, and its values that activate it."""

    ranges: dict
    when: dict

    @classmethod
    def of(cls, table):
        ranges = {name: _range_of(column.dropna()) for name, column in table.items()}
        parents = [name for name in table if _is_choice(ranges[name]) and table[name].notna().all()]
        when = {}
        for name in table.columns[table.isna().any()]:
            active = table[name].notna()
            options = {parent: set(table[parent][active]) for parent in parents}
            parent = min(parents, key=lambda parent: table[parent].isin(options[parent]).sum())
            when[name] = parent, options[parent]
        return cls(dict(sorted(ranges.items(), key=lambda item: item[0] in when)), when)

    def build(self, value_of):
        """The configuration whose active parameters are `value_of(name, range)`."""
        config = {}
        for name, values in self.ranges.items():
            if name not in self.when or config[self.when[name][0]] in self.when[name][1]:
                config[name] = value_of(name, values)
        return config

    def sample(self, count, seed):
        rng = np.random.default_rng(seed)
        drawn = {
            name: iter(
                [values.choices[index] for index in rng.integers(len(values.choices), size=count)]
                if _is_choice(values)
                else _scipy(values).rvs(count, random_state=rng).tolist()
            )
            for name, values in self.ranges.items()
        }

        def value_of(name, values):
            value = next(drawn[name])
            return round(value) if isinstance(values, IntDistribution) else value

        return [self.build(value_of) for _ in range(count)]

    def branches(self):
        """As `space=` takes it: a dict for each combination of the parents' values."""
        parents = sorted({parent for parent, _ in self.when.values()})
        for values in itertools.product(*(self.ranges[parent].choices for parent in parents)):
            fixed = dict(zip(parents, values, strict=True))
            active = self.build(lambda name, values, fixed=fixed: fixed.get(name, values))
            yield {name: [value] if name in fixed else value for name, value in active.items()}

    def encode(self, configs):
        """Numbers from 0 to 1 on their scale, and -1 where inactive; choices one-hot."""
        columns = []
        for name, values in self.ranges.items():
            cells = [config.get(name) for config in configs]
            if _is_choice(values):
                columns += [[cell == choice for cell in cells] for choice in values.choices]
            else:
                scale = np.log if values.log else np.positive
                low, high = scale([values.low, values.high])
                places = (scale(np.array(cells, float)) - low) / (high - low)
                columns.append(np.nan_to_num(places, nan=-1))
        return np.array(columns, np.float32).T.copy()


@dataclass(frozen=True)
class Log:
    name: str

    @cached_property
    def runs(self):
        """Larger scores are better."""
        file = DATA / "studies" / self.name / "runs.csv.gz"
        runs = pd.read_csv(file, dtype={"dataset": str}, keep_default_na=False, na_values=[""])
        return runs.assign(score=runs.score * self.sign)

    @property
    def sign(self):
        return 1 if ABOUT[self.name]["direction"] == "maximize" else -1

    @property
    def held_out(self):
        return ABOUT[self.name]["held_out"]

    @cached_property
    def domain(self):
        return Domain.of(self.runs[ABOUT[self.name]["params"]])

    def study(self, dataset, logged=False):
        """A dataset's configurations and scores: all of them, or the logged ones."""
        rows = self.runs[(self.runs.dataset == dataset) & (self.runs.logged >= logged)]
        records = rows[list(self.domain.ranges)].to_dict("records")
        configs = [{name: cell for name, cell in row.items() if pd.notna(cell)} for row in records]
        return configs, rows.score.to_numpy()


def regrets(scores, best, median):
    """After each trial."""
    return np.clip((best - np.maximum.accumulate(scores)) / (best - median), 0, 1)


def _is_choice(values):
    return isinstance(values, CategoricalDistribution)


def _range_of(column):
    if column.dtype.kind not in "if" or column.nunique() == 1:
        return CategoricalDistribution(sorted(set(column.tolist())))
    low, middle, high = column.quantile([0, 0.5, 1])
    log = bool(
        low > 0 and high >= 10 * low and middle < (np.sqrt(low * high) + (low + high) / 2) / 2
    )
    if (column % 1 == 0).all():
        return IntDistribution(int(low), int(high), log=log)
    return FloatDistribution(low, high, log=log)


def _scipy(values):
    if values.log:
        return stats.loguniform(values.low, values.high)
    return stats.uniform(values.low, values.high - values.low)
