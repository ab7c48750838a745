"""Judging a history: what it holds, its flaws, its structure, and whether it helps a search."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.evaluation.contents import contents, scored_pairs, singular_values
from activmetal.evaluation.trial import Trial, sample, trials
from activmetal.history import History
from activmetal.text import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERDICTS = {
    "better": "yes",
    "worse": "no, it does worse",
    "unclear": "not clearly; more datasets would tell",
    "too few": "too few datasets to tell",
    "unshared": "a replay cannot tell, since the datasets ran different algorithms; "
    "if those are configurations, name their parameters with --params (params=)",
}
MOST_BRANCHES = 12


def inspect_history(history: History, seed: int = 0) -> Inspection:
    """What a history holds, and whether it helps a search. Print the result, or plot it.

    A large history is judged on a sample, so the replay's time is bounded.

    Args:
        history: A matrix or a log.
        seed: Fixes the sample and the searches.
    """
    if not isinstance(history, History):
        raise InputError("inspect_history needs a History: History(scores, direction=...)")
    facts, part = contents(history), sample(history, seed)
    against_random, against_no_history = trials(part, seed)
    return Inspection(
        history=history,
        sample=part,
        singular_values=np.empty(0) if history.is_log else singular_values(part),
        against_random=against_random,
        against_no_history=against_no_history,
        **facts,
    )


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """The result of `inspect_history`. As text, it is what `activmetal inspect` prints.

    Attributes:
        history: The one inspected.
        sample: The part of it that the singular values, the trials and the plot come from.
        datasets: Their names.
        algorithms: Their names, or the configurations.
        direction: "maximize" or "minimize".
        runs: How many there are, repeats and failures included.
        scores: How many pairs of a dataset and an algorithm have one.
        holes: How many have none.
        lowest: The lowest score.
        highest: The highest.
        scores_with_seconds: How many have a time, or None if the history has no times.
        failures: How many runs failed.
        most_failures: The three algorithms that failed most, each with its count.
        shared: The share of the scores whose algorithm has one on another dataset too.
        space: For each branch of the inferred space, its parameters' values in words.
        features: For each feature, the number of datasets that have it.
        best_medians: The three algorithms with the best median score.
        empty_datasets: Those without a score.
        empty_algorithms: The same.
        constant_datasets: Those whose scores are all equal.
        duplicate_datasets: Groups with the same scores and holes.
        duplicate_algorithms: The same.
        singular_values: Of the standardised scores. A log has none.
        against_random: The default strategy beside random search, or None with too few datasets.
        against_no_history: The same beside itself without the history, if there are parameters.
    """

    history: History
    sample: History
    datasets: pd.Index[Any]
    algorithms: pd.Index[Any]
    direction: str
    runs: int
    scores: int
    holes: int
    lowest: float
    highest: float
    scores_with_seconds: int | None
    failures: int
    most_failures: list[tuple[Any, int]]
    shared: float
    space: list[dict[str, str]] | None
    features: dict[str, int]
    best_medians: pd.Index[Any]
    empty_datasets: pd.Index[Any]
    empty_algorithms: pd.Index[Any]
    constant_datasets: pd.Index[Any]
    duplicate_datasets: list[list[Any]]
    duplicate_algorithms: list[list[Any]]
    singular_values: Floats
    against_random: Trial | None
    against_no_history: Trial | None

    @property
    def verdict(self) -> str:
        """How the search does with the history, beside the same search without it.

        One of "better", "worse", "unclear", "too few" datasets, and "unshared": most algorithms
        ran on one dataset alone and have no parameters, so a replay cannot tell.
        """
        trial = self.against_no_history or self.against_random
        verdict = "too few" if trial is None else trial.verdict
        blind = not self.history.has_params and self.shared < 0.5 and len(self.datasets) > 2
        return "unshared" if blind and self.scores and verdict != "better" else verdict

    def to_dict(self) -> dict[str, Any]:
        """The attributes but the two histories, with the `verdict` and the sample's size."""
        report = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        for name in ("against_random", "against_no_history"):
            if (trial := report[name]) is not None:
                report[name] = asdict(trial) | {"verdict": trial.verdict}
        if random := report["against_random"]:
            random["random_regret"] = random.pop("baseline_regret")
        size = dict(zip(("datasets", "algorithms"), self.sample.arrays.shape, strict=True))
        return report | {"judged_on": size, "verdict": self.verdict}

    def plot(self) -> Figure:
        """The clustered heat map and the singular values or, for a log, scores by parameter."""
        from activmetal.plots.parameters import plot_parameters  # Matplotlib is slow to load.
        from activmetal.plots.structure import plot_structure

        part, pairs = self.sample, scored_pairs(self.sample)
        if not len(pairs):
            raise InputError("the history has no scores, so there is nothing to draw")
        if part.is_log and (params := part.params) is not None:
            return plot_parameters(params.take(pairs.column), pairs.row, part.sign * pairs.score)
        scores = part.scores.dropna(how="all").dropna(how="all", axis=1)
        return plot_structure(part.sign * scores, self.singular_values)

    def __repr__(self) -> str:
        return "\n".join(f"{heading:<22}{plain(text)}" for heading, text in self._lines())

    def _lines(self) -> Iterator[tuple[str, str]]:
        log = self.history.is_log
        yield "datasets", _counted(self.datasets)
        if log:
            yield "configurations", f"{len(self.algorithms):,}, in {self.runs:,} runs"
        else:
            yield "algorithms", _counted(self.algorithms)
        better = "larger" if self.direction == "maximize" else "smaller"
        yield "direction", f"{self.direction} ({better} is better)"
        yield from _block("space", self._space())
        if self.features:
            counts = [f"{name} ({count:,})" for name, count in self.features.items()]
            yield "features", f"{_counted(counts)}; in brackets, the datasets that have each"
        if self.failures:
            most = ", ".join(f"{name} ({n:,})" for name, n in self.most_failures if n > 1)
            share = f"{self.failures:,} ({100 * self.failures / self.runs:.3g} % of the runs)"
            yield "failures", f"{share}; most often {most}" if most else share
        if not self.scores:
            yield "scores", "none"
            return
        yield "scores", f"{self.scores:,}, from {self.lowest:.6g} to {self.highest:.6g}"
        if not log:
            percent = 100 * self.holes / (self.scores + self.holes)
            yield "holes", f"{self.holes:,} ({percent:.3g} %)" if self.holes else "none"
        timed = self.scores_with_seconds
        yield "seconds", "none" if timed is None else f"for {timed:,} of the scores"
        if not log:
            yield "best medians", ", ".join(map(str, self.best_medians))
        yield from self._flaws(("datasets",) if log else ("datasets", "algorithms"))
        yield from self._judgement()

    def _space(self) -> list[str]:
        branches = self.space or []
        lines = [
            f"{'' if len(branches) == 1 else '  ' if place else '- '}{name}: {values}"
            for branch in branches[:MOST_BRANCHES]
            for place, (name, values) in enumerate(branch.items())
        ]
        more = len(branches) - MOST_BRANCHES
        return lines + ([f"and {more} more branches; --json has all"] if more > 0 else [])

    def _flaws(self, kinds: Sequence[str]) -> Iterator[tuple[str, str]]:
        for key in (*(f"empty_{kind}" for kind in kinds), "constant_datasets"):
            if len(names := getattr(self, key)):
                yield key.replace("_", " "), _counted(names)
        for kind in kinds:
            groups = getattr(self, f"duplicate_{kind}")
            lines = [_listed(group, " = ") for group in groups[:3]] or ["none"]
            lines += [f"and {len(groups) - 3} more groups"] if len(groups) > 3 else []
            yield from _block(f"duplicate {kind}", lines)

    def _judgement(self) -> Iterator[tuple[str, str]]:
        rows, columns = self.sample.arrays.shape
        if self.history.has_params and (runs := len(self.sample.arrays)) < self.runs:
            yield "judged below on", f"a sample of {runs:,} runs on {rows} datasets"
        elif (rows, columns) != self.history.arrays.shape:
            yield "judged below on", f"a sample of {rows} datasets × {columns} algorithms"
        if len(self.singular_values) and self.verdict != "unshared":
            yield "singular values", _listed([f"{v:.3g}" for v in self.singular_values], most=8)
        heading = "helps a search" if self.history.has_params else "beats random search"
        yield heading, VERDICTS[self.verdict]
        if self.against_random is None or self.verdict == "unshared":
            return
        baselines = {"": self.against_random}
        if self.against_no_history is not None:
            baselines = {" without it": self.against_no_history, " at random": self.against_random}
        lines = [
            f"{trial.regret:.3f} against {trial.baseline_regret:.3f}{how} on {trial.datasets} "
            f"held-out datasets (difference {trial.low:+.3f} to {trial.high:+.3f}, 95 %)"
            for how, trial in baselines.items()
        ]
        yield from _block(f"regret@{self.against_random.evaluations}", lines)


def _block(heading: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if place else heading, line) for place, line in enumerate(lines)]


def _counted(names: Any) -> str:
    return f"{len(names):,}: {_listed(names)}" if len(names) else "none"


def _listed(names: Any, separator: str = ", ", most: int = 6) -> str:
    """The first few names and the last, where stray rows and columns tend to be."""
    first = [str(name) for name in names[:most]]
    while len(first) > 2 and len(separator.join(first)) > 72:
        first.pop()
    return separator.join(
        first if len(first) == len(names) else [*first[:-1], "...", str(names[-1])]
    )
