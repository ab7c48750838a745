"""Do the intervals cover, and is it safe to stop? On clean and imperfect histories, and on logs.

It also fits the weights of `chance_of_better`. Each history's chances come from weights fitted
without it, and no log plays a part in them. Takes about three CPU minutes.
"""

import argparse

import numpy as np
import pandas as pd
from imperfect import cases, interval_figures, replay
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from suite import heavy_tailed, print_markdown, shared, shipped, studies, suite

import activmetal as am
from activmetal.surrogates.forecast import CHANCE_WEIGHTS

MOST_EVALUATIONS = 40
INTERVALS_AT = (1, 3, 10)
SURELY_STOPPED = 0.02


def observe(past, truth):
    """What a search said after each score, and what was true."""
    search = am.Search(past, candidates=list(truth.index))
    top = (past.sign * truth).max()
    for count in replay(search, truth):
        if count == len(truth) or count > MOST_EVALUATIONS:
            return
        board = search._state.board
        record = {"evaluations": count, "remains": past.sign * search.best.score < top}
        evidence = record["evidence"] = board.forecaster.evidence(board.progress)
        record["stated"] = (
            search.chance_of_better() if evidence is None else expit(CHANCE_WEIGHTS @ evidence)
        )
        if count in INTERVALS_AT:
            record |= interval_figures(search.ranking(), truth)
        yield record
        if record["stated"] < SURELY_STOPPED and count >= 3:
            return


def searches(rows):
    for seed, (name, history) in enumerate(suite().items()):
        yield from ((name, *case) for case in cases(history, rows, seed))
    for seed, (name, history) in enumerate((shared("timed") | heavy_tailed() | shipped()).items()):
        clean = cases(history, rows, seed, ["clean"])
        yield from ((name, "clean, other histories", *case[1:]) for case in clean)
    for name, (whole, logged, held_out) in studies().items():
        for dataset in held_out[: rows // 3]:
            yield name, "tuning logs", logged.without([dataset]), whole.scores.loc[dataset].dropna()


def fit(records):
    records = records[records.evidence.notna() & (records.kind != "tuning logs")]
    return LogisticRegression(fit_intercept=False).fit(np.stack(records.evidence), records.remains)


def stops(records, threshold):
    stopped = records[records.chance < threshold].groupby("search").head(1).groupby("kind")
    total = records.groupby("kind", sort=False).search.nunique()
    table = {"stopped": stopped.size() / total, "after": stopped.evaluations.mean()}
    return pd.DataFrame(table | {"better remained": stopped.remains.mean()}).loc[total.index]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=8, help="datasets of each history and kind")
    records = pd.DataFrame(
        {"search": number, "history": name, "kind": kind} | record
        for number, (name, kind, past, truth) in enumerate(searches(parser.parse_args().rows))
        for record in observe(past, truth)
    )
    print("Weights on all histories:", fit(records).coef_[0].round(2), "\n")
    records["chance"] = records.stated
    for name, own in records[records.evidence.notna()].groupby("history"):
        model = fit(records[records.history != name])
        records.loc[own.index, "chance"] = model.predict_proba(np.stack(own.evidence))[:, 1]

    table = records.pivot_table("covered", "kind", "evaluations", sort=False)
    table["interval score"] = records[records.evaluations == 3].groupby("kind").score.mean()
    print_markdown(table.join(stops(records, 0.1)), 3)
    bins = pd.cut(records.chance, [0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1]).rename("bin")
    print_markdown(records.groupby(bins)[["chance", "remains"]].mean(), 3)
