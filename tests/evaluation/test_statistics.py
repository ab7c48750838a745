from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata, ttest_1samp

from activmetal.evaluation import statistics


def test_the_interval_is_students_and_copies_add_nothing():
    values = np.random.default_rng(0).normal(size=(15, 2))
    expected = (values.mean(axis=0), *ttest_1samp(values, 0).confidence_interval(0.9))
    with_gap = np.vstack([values, [np.nan, np.nan]])
    np.testing.assert_allclose(statistics.mean_interval(with_gap, np.arange(16), 0.9), expected)
    copies = statistics.mean_interval(values.repeat(3, axis=0), np.arange(15).repeat(3), 0.9)
    np.testing.assert_allclose(copies, expected)


def test_ranks_by_hand():
    losses = pd.DataFrame([[0.1, 0.2, 0.3], [0.1 + 0.2, 0.3, 0.0]], columns=list("abc"))
    assert statistics.mean_ranks(losses).tolist() == [1.75, 2.25, 2]


def test_wilcoxon_and_holm_by_hand():
    base = np.zeros(6)
    losses = pd.DataFrame(
        {"a": base, "better": -np.arange(1.0, 7), "mixed": [-1, 2, 3, 4, 5, 6.0], "same": base}
    )
    table = statistics.wilcoxon_holm(losses, [(name, "a") for name in ("better", "mixed", "same")])
    # Of 64 patterns of signs, one has a rank sum of 0 on each side, and one more a sum of 1.
    assert table.p.tolist() == pytest.approx([2 / 64, 4 / 64, 1])
    assert table.p_holm.tolist() == pytest.approx([6 / 64, 8 / 64, 1])
    assert table[["wins", "ties", "losses"]].to_numpy().tolist() == [
        [6, 0, 0],
        [1, 0, 5],
        [0, 6, 0],
    ]


@pytest.mark.parametrize("gaps", [[1], [0, 2], [1, 1, -1, 2, 0, 3, 3], [-2, -2, -2, 0, 0, 1, -5]])
def test_few_observations_with_ties_match_every_pattern_of_signs(gaps):
    differing = np.array([gap for gap in gaps if gap])
    ranks = rankdata(abs(differing))
    sums = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
    expected = np.mean(abs(sums) >= abs(np.sign(differing) @ ranks))
    assert statistics.signed_rank_test(np.array(gaps, float)) == pytest.approx(expected)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holm_is_the_closure_of_bonferroni(p):
    subsets = [s for size in range(len(p)) for s in combinations(range(len(p)), size + 1)]
    expected = [
        max(min(1, len(s) * min(p[j] for j in s)) for s in subsets if i in s) for i in range(len(p))
    ]
    assert statistics.holm(np.array(p)).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("different", "expected"),
    [
        ("", ["abcd"]),
        ("ac ad db", ["ab", "bc", "cd"]),
        ("ab ac ad", ["bcd"]),
        ("bc", ["ab", "cd"]),
        ("ab bc cd", []),
    ],
)
def test_no_bar_joins_two_that_differ(different, expected):
    found = statistics.cliques(list("abcd"), map(tuple, different.split()))
    assert ["".join(each) for each in found] == expected
