"""Histories as people have them, made by spoiling clean ones. The new dataset stays whole."""

import numpy as np
import pandas as pd

import activmetal as am

GROWN_ROWS, GROWN_RUNS = 30, 10


def mostly_holes(scores, sign, rng):
    return scores.mask(rng.random(scores.shape) < 0.9)


def favourites(scores, sign, rng):
    """The best tenth of the algorithms always ran, and the rest 2 % of the time."""
    effect = (sign * scores).rank(axis=1, pct=True).mean()
    favoured = effect.rank(ascending=False, method="first") <= max(1, round(len(effect) / 10))
    return scores.where(favoured.to_numpy() | (rng.random(scores.shape) < 0.02))


def half_zeros(scores, sign, rng):
    return scores.mask(rng.random(scores.shape) < 0.5, 0.0)


SPOILERS = {
    "clean": lambda scores, sign, rng: scores,
    "90 % holes": mostly_holes,
    "favourites": favourites,
    "three rows": lambda scores, sign, rng: scores.sample(3, random_state=rng),
    "two rows, 15 copies": lambda scores, sign, rng: pd.concat(
        [scores.sample(2, random_state=rng)] * 15, ignore_index=True
    ),
    "half zeros": half_zeros,
}


def replay(search, truth):
    """Answer each ask from the record, and yield the number of scores told."""
    truth = dict(truth.items())
    for count, name in enumerate(iter(search.ask, None), 1):
        search.tell(name, truth[name])
        yield count


def grown(scores, direction):
    """A history that starts empty, and gains a short search of each dataset."""
    history = am.History([], direction)
    for dataset, row in scores.iterrows():
        search = am.Search(history, candidates=row.dropna().index)
        next((count for count in replay(search, row) if count == GROWN_RUNS), None)
        history = search.extended_history(dataset)
    return history


def cases(history, count, seed, kinds=(*SPOILERS, "grown")):
    """The kind, a history of that kind, and a new dataset's scores; `count` of each kind."""
    rng = np.random.default_rng(seed)
    scores = history.scores.sample(frac=1, random_state=rng)
    new = [scores.iloc[row].dropna() for row in range(min(count, len(scores)))]
    new = [truth for truth in new if len(truth) > 4 and truth.nunique() > 1]
    for kind in kinds:
        if kind == "grown":
            source = scores.iloc[max(len(scores) - GROWN_ROWS, 8) :]
            past = grown(source, history.direction)
            yield from ((kind, past, truth) for truth in new if truth.name not in source.index)
            continue
        for truth in new:
            past = SPOILERS[kind](scores.drop(truth.name), history.sign, rng)
            yield kind, am.History(past, history.direction), truth


def interval_figures(ranking, truth):
    """The share of 80 % intervals that cover, and their interval score in deviations of the row.

    The score is the width plus ten times any miss. It is capped, or one wild row would decide it.
    """
    true, low, high = truth.reindex(ranking.index).to_numpy(), ranking.low, ranking.high
    miss = np.maximum(low - true, 0) + np.maximum(true - high, 0)
    score = (high - low + 10 * miss).mean() / truth.std()
    return {"covered": (miss == 0).mean(), "score": min(score, 15)}
