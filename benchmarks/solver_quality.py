"""Held-out NDCG@10 of each loss across the suite, which is what its default λ is chosen by.

30 % and then 70 % of each history is hidden, and each row's hidden scores are ranked.
"""

import numpy as np
from solver_data import history, names, ndcg, print_header, print_row

from activmetal import CofiRank

GRIDS = {
    "squared": (0.5, 1, 2, 5, 10, 20),
    "ordinal": (1, 2, 5, 10, 20, 50),
    "ndcg": (0.01, 0.1, 0.5, 1, 2, 5),
}


def main() -> None:
    splits = [[history(name, hidden) for hidden in (0.3, 0.7)] for name in names()]

    def quality(predict) -> np.ndarray:
        return np.mean([[ndcg(test, predict(train)) for train, test in each] for each in splits], 1)

    def column_means(train: np.ndarray) -> np.ndarray:
        means = np.nansum(train, axis=0) / np.maximum((~np.isnan(train)).sum(axis=0), 1)
        return np.broadcast_to(means, train.shape)

    columns = {"column means": quality(column_means)}
    print_header("Loss", "λ", "Mean held-out NDCG@10")
    for loss, grid in GRIDS.items():
        for reg in grid:
            model = CofiRank(loss, reg=reg)
            values = quality(lambda train, model=model: model.fit(train).predict())
            print_row(loss, reg, f"{values.mean():.4f}")
        columns[loss] = quality(lambda train, loss=loss: CofiRank(loss).fit(train).predict())
        print_row(loss, "default", f"{columns[loss].mean():.4f}")

    print_header("History", *columns)
    table = np.transpose(list(columns.values()))
    for name, row in zip([*names(), "mean"], [*table, table.mean(axis=0)], strict=True):
        print_row(name, *(f"{value:.3f}" for value in row))


if __name__ == "__main__":
    main()
