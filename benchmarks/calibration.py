"""Do the intervals cover, and is the chance of a better algorithm right? By leave-one-out.

It also fits that chance's weights. Each history's chances come from weights fitted without it.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from suite import print_markdown, suite

import activmetal as am
from activmetal.evaluation.fold import Fold

MOST_ROWS, MOST_EVALUATIONS = 60, 40
INTERVALS_AT = (1, 3, 10)
COVERAGES = (0.5, 0.8, 0.95)


def observe(name, history):
    """What each search said after each score, and what was true."""
    for dataset in history.scores.sample(frac=1, random_state=0).index[:MOST_ROWS]:
        fold = Fold(history, dataset, history.without([dataset]))
        search = am.Search(fold.past, candidates=fold.names)
        truth, regret = history.scores.loc[dataset], 1.0
        last = min(MOST_EVALUATIONS, len(fold.names) - 1)
        for count, pick in zip(range(1, last + 1), fold.replay(search), strict=False):
            regret = np.minimum(regret, fold.regrets[pick])
            record = {"history": name, "dataset": dataset, "evaluations": count, "regret": regret}
            record["remains"] = history.sign * search.best.score < fold.row.max()
            record["evidence"] = search._forecaster.evidence(search._progress)
            for coverage in COVERAGES if count in INTERVALS_AT else ():
                ranking = search.ranking(coverage)
                record[coverage] = truth[ranking.index].between(ranking.low, ranking.high).mean()
            yield record


def fit(records):
    return LogisticRegression(fit_intercept=False).fit(np.stack(records.evidence), records.remains)


if __name__ == "__main__":
    records = pd.DataFrame([each for item in suite().items() for each in observe(*item)])
    print("Weights on all histories:", fit(records).coef_[0].round(2), "\n")
    for name, own in records.groupby("history"):
        model = fit(records[records.history != name])
        records.loc[own.index, "chance"] = model.predict_proba(np.stack(own.evidence))[:, 1]

    covered = records.groupby(["evaluations", "history"])[list(COVERAGES)].mean().dropna()
    print_markdown(covered.groupby("evaluations").mean(), 2)
    print_markdown(covered.groupby("history").mean().agg(["min", "max"]), 2)

    bins = pd.cut(records.chance, [0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1]).rename("stated")
    table = records.groupby(bins).agg(
        cases=("chance", "size"), mean=("chance", "mean"), true=("remains", "mean")
    )
    print_markdown(table, 3)

    searches = records.groupby(["history", "dataset"])
    rows = {}
    for threshold in (0.3, 0.2, 0.1, 0.05):
        ends = (records.chance < threshold) | (searches.cumcount(ascending=False) == 0)
        stopped = records[ends].groupby(["history", "dataset"]).head(1)
        by_rule = stopped[stopped.chance < threshold]
        rows[threshold] = by_rule[["evaluations", "remains", "regret"]].mean()
        rows[threshold]["share stopped"] = len(by_rule) / len(stopped)
    print_markdown(pd.DataFrame(rows).T.rename_axis("stop_below"), 3)
