"""How much cost should count against gain, as a replay of the history tells."""

from collections.abc import Callable

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.strategies.acquisition import TWIN_DISTANCE, Acquisition

WEIGHTS = np.array([0.38, 0.5, 0.7, 1.0, 1.5, 2.5])
"""The powers of cost that are tried. The last is nearly cheapest first."""
BUDGETS = np.geomspace(0.004, 0.3, 12)
"""When a search might end, as shares of what all candidates cost."""
MOST_ROWS, MOST_COLUMNS, MOST_PICKS = 256, 400, 48


def weight_of_cost(
    gain: Acquisition, candidates: Indices, log_costs: Callable[[Indices, Indices], Floats]
) -> float:
    """The heaviest weight that does about as well as the best one on the past datasets.

    Each weight gives one order of the candidates, by votes and novelty, which every dataset then
    follows. Fitted to those same datasets, votes look better than they are, and costs do not. So
    a lighter weight has to win by more than its standard error.

    Args:
        gain: The acquisition function.
        candidates: The columns to order.
        log_costs: From datasets and columns to a table of them, or to one row for all datasets.
    """
    past, constants, rng = gain.past, gain.constants, np.random.default_rng(0)
    rows = rng.permutation(len(past))[:MOST_ROWS]
    columns = np.sort(rng.permutation(candidates)[:MOST_COLUMNS])
    cells = np.ix_(rows, past.position[columns])
    utility, worth = past.utility[cells], gain.worth[cells]
    logs = np.broadcast_to(log_costs(past.datasets[rows], columns), utility.shape)
    products = utility.T @ utility / len(rows)
    squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    novelties = constants.novelty * np.log(np.sqrt(squares.clip(0)) + TWIN_DISTANCE)
    np.fill_diagonal(novelties, -np.inf)
    shares = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)

    penalty = -np.outer(WEIGHTS, logs.mean(axis=0))
    novelty = np.full(penalty.shape, novelties.max(initial=0))
    reached, spent = np.full((len(WEIGHTS), len(rows)), -1.0), np.zeros((len(WEIGHTS), len(rows)))
    in_time = np.full((len(BUDGETS), *reached.shape), -1.0)
    for _ in range(min(MOST_PICKS, len(columns))):
        votes = np.log(np.exp(-constants.need * reached).astype(np.float32) @ worth)
        picks = (votes + novelty + penalty).argmax(axis=1)
        novelty = np.minimum(novelty, novelties[picks])
        reached = np.maximum(reached, utility.T[picks])
        spent += shares.T[picks]
        np.copyto(in_time, reached, where=spent <= BUDGETS[:, None, None])
    regrets = -in_time.mean(axis=0)
    excess = regrets - regrets[regrets.mean(axis=1).argmin()]
    error = excess.std(axis=1) / np.sqrt(max(len(rows) - 1, 1))
    return float(WEIGHTS[excess.mean(axis=1) <= error][-1])
