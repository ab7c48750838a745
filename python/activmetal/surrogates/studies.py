"""Past tuning studies, filled in at configurations that they never tried."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from activmetal.arrays import Floats, Indices, Mask
from activmetal.history.runs import Runs
from activmetal.surrogates.hierarchy import Departures, Trend
from activmetal.surrogates.kernel import Embedding, Kernel, Sample
from activmetal.surrogates.warp import Unwarp, best_and_spread, warped

MOST_RUNS = 200
"""Of one study. More cost their cube in time, and tell little more about the next study."""
EMBEDDED = 5000


class PastStudies:
    """Models of a log's scores, times and failures, each fitted once and when first needed.

    Args:
        runs: Larger scores are better.
        points: A row for each column of `runs`, as `history/encoding.py` makes them.
        categorical: Which parameters are choices.
    """

    def __init__(self, runs: Runs, points: Floats, categorical: Mask) -> None:
        self.runs, self.points, self.categorical = runs.averaged(), points, categorical

    @cached_property
    def embedding(self) -> Embedding:
        """The coordinates of all models here."""
        some = self.runs.column[:: len(self.runs) // EMBEDDED + 1]
        return Embedding(self.points[some], self.categorical, by_rank=True)

    @cached_property
    def scores(self) -> StudyScoreModel | None:
        """None unless a study has two different scores."""
        studies = {row: s for row, s in self._studies(self.runs.score).items() if _varies(s)}
        return StudyScoreModel(studies, Kernel.default(self.embedding)) if studies else None

    @cached_property
    def log_seconds(self) -> StudyModel | None:
        """None without times. A failed run may have ended early, so its time is left out."""
        seconds = self.runs.seconds
        if seconds is None or not (seconds > 0).any():
            return None
        # A recorded zero means "too short to measure".
        logs = np.log(np.maximum(seconds, seconds[seconds > 0].min()))
        return StudyModel(self._studies(logs), Kernel.default(self.embedding))

    def failure_rate(self, coordinates: Floats) -> Floats:
        """The share of runs that should fail at each point."""
        if self._failures is None:
            return np.zeros(len(coordinates))
        mean, trend = self._failures
        return np.clip(mean + trend(coordinates) / 2, 0, 1)

    @cached_property
    def _failures(self) -> tuple[float, Trend] | None:
        ended = self.runs.failed | ~np.isnan(self.runs.score)
        studies = self._studies(np.where(ended, self.runs.failed, np.nan), best_first=False)
        # A study in which everything failed says nothing about its parameters.
        studies = {row: study for row, study in studies.items() if not study.values.all()}
        if not any(map(_varies, studies.values())):
            return None
        mean = float(np.mean([study.values.mean() for study in studies.values()]))
        centred = [study._replace(values=2 * (study.values - mean)) for study in studies.values()]
        return mean, Trend(centred, Kernel.default(self.embedding))

    def _studies(self, values: Floats, best_first: bool = True) -> dict[int, Sample]:
        """By dataset, in random order, as the models learn what is shared from the first ones."""
        known = np.flatnonzero(~np.isnan(values))
        rows, starts = np.unique(self.runs.row[known], return_index=True)
        groups, generator = np.split(known, starts[1:]), np.random.default_rng(0)
        chosen = {}
        for index in generator.permutation(len(rows)).tolist():
            runs = groups[index]
            worth = values[runs] if best_first else generator.random(len(runs))
            chosen[int(rows[index])] = runs[best_and_spread(worth, MOST_RUNS)]
        if not chosen:
            return {}
        points = self.points[self.runs.column[np.concatenate([*chosen.values()])]]
        parts = np.split(self.embedding(points), np.cumsum([*map(len, chosen.values())]))
        return {
            row: Sample(part, values[runs])
            for (row, runs), part in zip(chosen.items(), parts, strict=False)
        }


class StudyModel:
    """A level for each study, plus the trend, plus the study's departure from it.

    Attributes:
        rows: The dataset of each study, ascending.
    """

    def __init__(self, studies: dict[int, Sample], prior: Kernel) -> None:
        self.rows: Indices = np.sort([*studies])
        self._order = np.argsort([*studies])
        self._levels = np.array([study.values.mean() for study in studies.values()])
        centred = [s._replace(values=s.values - s.values.mean()) for s in studies.values()]
        self.trend = Trend(centred, prior)
        left = [s._replace(values=s.values - self.trend(s.coordinates)) for s in centred]
        self.departures = Departures(left, self.trend.kernel)

    def __call__(self, coordinates: Floats) -> Floats:
        """Studies × points."""
        values: Floats = self.trend(coordinates) + self.departures(coordinates)
        values += self._levels[:, None]
        return values[self._order]

    def variance(self, coordinates: Floats) -> Floats:
        """The same, of a new run."""
        return self.departures.variance(coordinates)[self._order]


class StudyScoreModel(StudyModel):
    """The same on warped scores, which makes studies of any scale comparable."""

    def __init__(self, studies: dict[int, Sample], prior: Kernel) -> None:
        normal = {
            row: study._replace(values=warped(study.values, np.zeros(len(study.values)), 1.0))
            for row, study in studies.items()
        }
        super().__init__(normal, prior)
        self._back = [Unwarp(normal[row].values, studies[row].values) for row in sorted(studies)]
        self._highest = max(study.values.max() for study in studies.values())

    def in_units(self, values: Floats) -> Floats:
        """Studies × points, as scores. None is above the log's best, which may be a limit."""
        scores = np.array([back(row) for back, row in zip(self._back, values, strict=True)])
        return np.asarray(np.minimum(scores, self._highest), float)


class Filled:
    """The past studies at some points.

    Args:
        past: The models.
        points: Configurations × parameters.
        exact: The past runs of these very points, which are kept as they are.

    Attributes:
        normal: Warped scores, for each study that has different ones × points.
    """

    def __init__(self, past: PastStudies, points: Floats, exact: Runs) -> None:
        self.past, self.points, self._exact = past, points, exact.averaged()
        self._coordinates = past.embedding(points)
        self.normal = past.scores(self._coordinates) if past.scores else np.empty((0, len(points)))

    @cached_property
    def placed(self) -> tuple[Embedding, Floats]:
        """The points' own embedding, with what the past never varied, and their coordinates."""
        embedding = Embedding(self.points, self.past.categorical, by_rank=False)
        return embedding, embedding(self.points)

    @cached_property
    def runs(self) -> Runs:
        """A run for each cell that is known or filled, without times."""
        scores, exact = np.full(self._exact.shape, np.nan), self._exact
        if model := self.past.scores:
            scores[model.rows] = model.in_units(self.normal)
        ended = exact.failed | ~np.isnan(exact.score)
        scores[exact.row[ended], exact.column[ended]] = exact.score[ended]
        filled = Runs.from_matrices(scores)
        failed = replace(exact, seconds=None).take(exact.failed)
        return filled.joined(failed) if len(failed) else filled

    @cached_property
    def times(self) -> Runs:
        """The same with seconds, if the log has any."""
        if not (model := self.past.log_seconds):
            return self.runs
        seconds = np.full(self._exact.shape, np.nan)
        seconds[model.rows] = np.exp(model(self._coordinates))
        if (exact := self._exact.seconds_matrix()) is not None:
            np.copyto(seconds, exact, where=~np.isnan(exact))
        return Runs.from_matrices(self.runs.score_matrix(), seconds)

    @cached_property
    def doubt(self) -> Floats:
        """Datasets × points: the share of a study's variance that is unknown. 0 for a real run."""
        doubt = np.ones(self._exact.shape)
        if model := self.past.scores:
            doubt[model.rows] = np.minimum(model.variance(self._coordinates), 1)
        scored = self._exact.take(~np.isnan(self._exact.score))
        doubt[scored.row, scored.column] = 0
        return doubt

    @cached_property
    def failure_rate(self) -> Floats:
        """The share of past runs that should have failed at each point."""
        return self.past.failure_rate(self._coordinates)


def _varies(study: Sample) -> bool:
    return bool(study.values.min() < study.values.max())
