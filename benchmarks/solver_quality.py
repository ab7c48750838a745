"""Held-out NDCG@10 of each loss across the suite, which is what its default λ is chosen by.

30 % and then 70 % of each history is hidden, and each row's hidden scores are ranked.
"""

import numpy as np
import pandas as pd
from solver_data import history, ndcg
from suite import index, print_markdown

from activmetal import CofiRank

GRIDS = {
    "squared": (0.5, 1, 2, 5, 10, 20),
    "ordinal": (1, 2, 5, 10, 20, 50),
    "ndcg": (0.01, 0.1, 0.5, 1, 2, 5),
}


def main() -> None:
    names = list(index("suite"))
    splits = [[history(name, hidden) for hidden in (0.3, 0.7)] for name in names]

    def quality(predict) -> np.ndarray:
        return np.mean([[ndcg(test, predict(train)) for train, test in each] for each in splits], 1)

    def column_means(train: np.ndarray) -> np.ndarray:
        means = np.nansum(train, axis=0) / np.maximum((~np.isnan(train)).sum(axis=0), 1)
        return np.broadcast_to(means, train.shape)

    columns = {"column means": quality(column_means)}
    rows = []
    for loss, grid in GRIDS.items():
        for reg in grid:
            model = CofiRank(loss, reg=reg)
            values = quality(lambda train, model=model: model.fit(train).predict())
            rows.append((loss, str(reg), values.mean()))
        columns[loss] = quality(lambda train, loss=loss: CofiRank(loss).fit(train).predict())
        rows.append((loss, "default", columns[loss].mean()))
    print_markdown(pd.DataFrame(rows, columns=["Loss", "λ", "Mean held-out NDCG@10"]))

    table = pd.DataFrame(columns, pd.Index(names, name="History"))
    table.loc["mean"] = table.mean()
    print_markdown(table, 3)


if __name__ == "__main__":
    main()
