import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activmetal.sklearn.folds import group_codes, make_folds, make_parts
from activmetal.sklearn.losses import Target
from activmetal.sklearn.sample import sample_rows


def classes(values):
    return Target(np.asarray(values), np.ones(len(values)), max(values) + 1)


@settings(max_examples=40)
@given(st.lists(st.integers(0, 5), min_size=4, max_size=60), st.booleans())
def test_folds_and_parts_never_split_a_group(labels, grouped):
    groups = np.arange(len(labels)) // (2 if grouped else 1)
    given_groups = groups if grouped else None
    folds = make_folds(None, classes(labels), given_groups, 100, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(labels)))
    for train, test in folds:
        assert len(test)
        assert not set(groups[train]) & set(groups[test])
    parts = make_parts(len(labels), given_groups, 0)
    assert len(set(zip(groups, parts, strict=True))) == len(set(groups))


def test_a_row_without_a_group_is_its_own():
    assert group_codes(["a", None, "a", None, 1]).tolist() == [0, 3, 0, 5, 1]


@pytest.mark.parametrize(("every", "sizes"), [(2, [6250]), (500, [20_000] * 3)])
def test_a_large_table_holds_out_few_rows_unless_a_class_is_rare(every, sizes):
    target = classes((np.arange(100_000) % every == 0).astype(int))
    assert [len(test) for _, test in make_folds(None, target, None, 30, 0)] == sizes


@pytest.mark.parametrize(
    ("rows", "fits", "folds"),
    [(200, 100, 5), (200, 8, 2), (200, 0.1, 1), (4000, 8, 1), (4000, 500, 5), (30_000, 1e6, 1)],
)
def test_there_are_more_folds_for_fewer_rows_and_more_time(rows, fits, folds):
    assert len(make_folds(None, classes(np.arange(rows) % 2), None, fits, 0)) == folds


def test_a_sample_keeps_the_rare_rows_and_the_shares_of_the_classes():
    counts = [90_000, 9799, 200, 1]
    target = classes(np.repeat(range(4), counts))
    rows, stands_for = sample_rows(target, 4201, seed=0)
    assert np.bincount(target.values[rows]).tolist() == [2000, 2000, 200, 1]
    np.testing.assert_allclose(np.bincount(target.values[rows], stands_for), counts)
    assert (np.diff(rows) > 0).all()
