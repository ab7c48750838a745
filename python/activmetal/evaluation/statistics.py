"""Statistics of paired observations: a table has a row for each, and a column per strategy."""

from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.arrays import Floats

DECIMALS = 12
"""Metrics that agree this far are tied: the rest is the order in which sums were taken."""
ENUMERATED = 13
"""Up to this many observations, SciPy tries every pattern of signs, so ties are exact too."""


def mean_interval(
    values: Floats, groups: npt.ArrayLike, confidence: float
) -> tuple[Floats, Floats, Floats]:
    """Each column's mean, and the ends of its Student interval.

    The rows of a group count as one observation, by the cluster-robust standard error. A row
    with a NaN is left out.
    """
    from scipy.special import stdtrit

    known = ~np.isnan(values).any(axis=1)
    unknown = np.full(values.shape[1], np.nan)
    if not known.any():
        return unknown, unknown, unknown
    mean = values[known].mean(axis=0)
    totals = pd.DataFrame(values[known] - mean).groupby(np.asarray(groups)[known]).sum().to_numpy()
    if (count := len(totals)) < 2:
        return mean, unknown, unknown
    error = np.sqrt((totals**2).sum(axis=0) * count / (count - 1)) / known.sum()
    half = stdtrit(count - 1, 0.5 + confidence / 2) * error
    return mean, mean - half, mean + half


def mean_ranks(losses: pd.DataFrame) -> "pd.Series[float]":
    """The least loss of a row has rank 1, and equal ones share the mean of their ranks."""
    return losses.round(DECIMALS).rank(axis=1).mean().rename("rank")


def wilcoxon_holm(losses: pd.DataFrame, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """A two-sided signed-rank test of each pair of columns, corrected over these pairs."""
    rows = []
    for one, other in pairs:
        gaps = (losses[one] - losses[other]).to_numpy().round(DECIMALS)
        p = signed_rank_test(gaps)
        rows.append((one, other, (gaps < 0).sum(), (gaps == 0).sum(), (gaps > 0).sum(), p))
    table = pd.DataFrame(rows, columns=["strategy", "against", "wins", "ties", "losses", "p"])
    return table.assign(p_holm=holm(table["p"].to_numpy(float))).set_index(["strategy", "against"])


def signed_rank_test(gaps: Floats) -> float:
    """The two-sided p-value of `scipy.stats.wilcoxon`, which leaves out gaps of zero."""
    from scipy import stats

    differing = gaps[gaps != 0]
    if len(differing) < 2:
        return 1.0
    if len(gaps) > ENUMERATED:
        return float(stats.wilcoxon(gaps).pvalue)
    # `wilcoxon` would rank each pattern of signs anew, which takes seconds for one test.
    signed = np.sign(differing) * stats.rankdata(np.abs(differing))
    return float(stats.permutation_test([signed], np.sum, permutation_type="samples").pvalue)


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment, which bounds the chance of any false finding among them."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def cliques(ordered: list[str], different: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The longest stretches of two or more neighbours, of which no two are different."""
    apart = set(map(frozenset, different))
    found: list[list[str]] = []
    for start, first in enumerate(ordered):
        members = [first]
        for name in ordered[start + 1 :]:
            if any({name, member} in apart for member in members):
                break
            members.append(name)
        if len(members) > 1 and not (found and members[-1] == found[-1][-1]):
            found.append(members)
    return found


def geometric_mean(table: pd.DataFrame) -> "pd.Series[float]":
    """Of each column's known values."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return table.astype(float).apply(np.log).mean().apply(np.exp)
