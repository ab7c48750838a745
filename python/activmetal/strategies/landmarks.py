"""Algorithm 5 of the paper."""

from dataclasses import dataclass

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.strategies.base import Policy, Strategy
from activmetal.strategies.cofirank import StackedFit, UsesCofiRank
from activmetal.strategies.registry import resolve
from activmetal.surrogates.task import Progress, Task


@dataclass(frozen=True)
class Landmarks(UsesCofiRank):
    """Score `count` landmarks, fit CofiRank once, and follow its ranking.

    Where `ActiveCofiRank` would not yet refit, as on a large history, the landmarks' row is folded
    into a fit of the history.

    Args:
        loss: "squared", "ordinal" or "ndcg".
        rank: The number of factors.
        reg: λ. By default the paper's 5, or 0.5 for "ndcg".
        count: The number of landmarks.
        chosen_by: The strategy whose first picks they are, such as "median" or "portfolio".
    """

    count: int = 3
    chosen_by: str | Strategy = "median"

    def start(self, task: Task) -> Policy:
        """The policy for one search."""
        if self.count < 1:
            raise InputError(f"the count of landmarks must be at least 1, not {self.count!r}")
        choose = resolve(self.chosen_by).start(task)
        fit = StackedFit(task, self, first=self.count)
        ranking: Floats | None = None

        def policy(progress: Progress) -> Floats:
            nonlocal ranking
            if ranking is None:
                landmarks = progress.scored[: self.count]
                if len(landmarks) < self.count:
                    return choose(progress)
                ranking = fit.predict(landmarks, progress.scores[landmarks])
            return ranking

        return policy
