import numpy as np
import pytest

import activmetal as am


@pytest.fixture(scope="session")
def realistic():
    def scores(rows=60, columns=40, seed=0):
        """Some algorithms are better everywhere, some suit some datasets, and levels differ."""
        rng = np.random.default_rng(seed)
        fit = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns)) / 2
        noise = 0.2 * rng.normal(size=(rows, columns))
        return rng.normal(size=columns) + fit + noise + 3 * rng.normal(size=(rows, 1))

    return scores


@pytest.fixture(scope="session")
def search_row():
    def search(past, row, count, direction="maximize", **options):
        """A search that has been told the row's scores for its first picks."""
        history = past if isinstance(past, am.History) else am.History(past, direction)
        search = am.Search(history, **options)
        for _ in range(count):
            name = search.ask()
            search.tell(name, row[name])
        return search

    return search
