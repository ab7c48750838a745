"""Past scores, with their labels and direction."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Literal

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.text import nearest

Direction = Literal["maximize", "minimize"]


class History:
    """Past scores: a row per dataset, a column per algorithm, NaN where a pair has no score."""

    def __init__(
        self,
        scores: pd.DataFrame | npt.ArrayLike,
        direction: Direction,
        seconds: pd.DataFrame | npt.ArrayLike | None = None,
    ) -> None:
        if direction not in ("maximize", "minimize"):
            raise InputError(f"direction must be 'maximize' or 'minimize', not {direction!r}")
        self.direction = direction
        self.scores = pd.DataFrame(scores, dtype=float)
        self.seconds = (
            None
            if seconds is None
            else pd.DataFrame(seconds, dtype=float).reindex_like(self.scores)
        )

    @property
    def sign(self) -> int:
        """What to multiply a score by, so that larger is better."""
        return 1 if self.direction == "maximize" else -1

    def without(self, datasets: Iterable[Hashable]) -> History:
        """The history with the named rows left out."""
        names = list(datasets)
        for name in names:
            if name not in self.scores.index:
                raise InputError(f"no dataset {name!r}; {nearest(name, self.scores.index)}")
        keep = np.asarray(~self.scores.index.isin(names))
        return History(
            self.scores[keep], self.direction, None if self.seconds is None else self.seconds[keep]
        )
