import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from activmetal.sklearn.folds import group_codes, make_folds, sample_rows


@given(st.lists(st.integers(0, 5), min_size=4, max_size=60), st.booleans())
def test_folds_never_leak_and_can_be_split_again(labels, grouped):
    y = np.array(labels)
    groups = np.arange(len(y)) // (2 if grouped else 1)
    folds = make_folds(None, y, groups if grouped else None, classify=True, enough_rows=99, seed=0)
    assert folds
    for train, test in folds:
        assert len(test)
        assert not set(groups[train]) & set(groups[test])
        assert np.unique(y[train], return_counts=True)[1].min() >= 2


def test_a_row_without_a_group_is_its_own():
    assert group_codes(["a", None, "a", None, 1]).tolist() == [0, 3, 0, 5, 1]


def test_large_data_gets_fewer_folds_and_a_sample_keeps_every_class():
    y = np.append(np.arange(9999) % 2, 2)
    assert len(make_folds(None, y, None, classify=True, enough_rows=3000, seed=0)) == 2
    rows = sample_rows(y, 100, classify=True, seed=0)
    assert len(rows) < 110
    assert set(y[rows]) == {0, 1, 2}
