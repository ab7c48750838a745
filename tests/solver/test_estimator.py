"""What `CofiRank` accepts, refuses and returns."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from activmetal import CofiRank, InputError, _cofirank


@pytest.fixture
def ratings(low_rank):
    """Small whole numbers, zeros among them, which every dtype holds exactly."""
    return np.abs(2 * low_rank(holes=0.3)).round()


def stored(scores):
    rows, columns = np.nonzero(~np.isnan(scores))
    return sparse.coo_array((scores[rows, columns], (rows, columns)), shape=scores.shape)


def unaligned(scores):
    records = np.zeros(scores.shape, [("flag", "u1"), ("score", "f8")])
    records["score"] = scores
    return records["score"]


FORMS = {
    "float32": lambda y: y.astype("f4"),
    "float16": lambda y: y.astype("f2"),
    "big-endian": lambda y: y.astype(">f8"),
    "column-major": np.asfortranarray,
    "strided": lambda y: np.repeat(np.repeat(y, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda y: y[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "lists with None": lambda y: np.where(np.isnan(y), None, y).tolist(),
    "masked integers": lambda y: np.ma.masked_array(np.nan_to_num(y).astype(int), np.isnan(y)),
    "frame": pd.DataFrame,
    "nullable frame": lambda y: pd.DataFrame(y).astype("Int64"),
    "coo": stored,
    "csc": lambda y: stored(y).tocsc(),
    "csr_matrix of integers": lambda y: sparse.csr_matrix(stored(y), dtype=np.int8),
    "sparse with stored NaN": lambda y: sparse.csr_array(
        (y[:, ::-1].ravel(), np.tile(np.arange(17)[::-1], 30), np.arange(31) * 17)
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_gives_the_same_fit(ratings, form):
    expected = CofiRank().fit(ratings).predict()
    assert np.array_equal(CofiRank().fit(FORMS[form](ratings)).predict(), expected)


def test_booleans_and_broadcast_rows_are_numbers():
    flags = np.broadcast_to(np.arange(9) % 2 == 0, (20, 9))
    assert CofiRank().fit(flags).objective_ == CofiRank().fit(flags.astype(float)).objective_


def test_labels_are_kept_and_new_rows_are_matched_by_name(ratings):
    frame = pd.DataFrame(ratings).add_prefix("model").rename(index="task{}".format)
    model = CofiRank().fit(frame)
    assert model.predict().index.equals(frame.index)
    assert model.predict().columns.equals(frame.columns)

    row = np.full(17, np.nan)
    row[[2, 9]] = 1, 4
    by_name = model.fold_in(pd.Series({"model9": 4, "model2": 1}, name="new"))
    pd.testing.assert_series_equal(
        by_name, pd.Series(model.fold_in(row), frame.columns, name="new")
    )
    pd.testing.assert_frame_equal(model.fold_in(frame.iloc[:, ::-1]), model.fold_in(frame))
    with pytest.raises(InputError, match="no column 'modl9'; did you mean 'model9'"):
        model.fold_in(pd.Series({"modl9": 4}))


def test_predictions_at_pairs_and_sparse_fold_in(ratings):
    model = CofiRank(row_offsets=True, col_offsets=True).fit(ratings)
    np.testing.assert_allclose(model.predict([0, 29], [16, 3]), model.predict()[[0, 29], [16, 3]])
    assert np.array_equal(model.fold_in(stored(ratings)), model.fold_in(ratings))
    with pytest.raises(InputError, match="out of bounds"):
        model.predict([30], [0])
    with pytest.raises(InputError, match="needs 17 entries, not 2"):
        model.fold_in([1, 2])


def test_pickling_keeps_the_fit(ratings):
    model = CofiRank("ordinal", graph_kernel=True, adaptive_exponent=1).fit(ratings)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict(), model.predict())
    assert np.array_equal(copy.fold_in(ratings[0]), model.fold_in(ratings[0]))


def test_scikit_learns_conventions(ratings):
    sklearn = pytest.importorskip("sklearn")
    from sklearn.utils import estimator_checks, validation

    model = CofiRank("ndcg", rank=3, ndcg_k=5).fit(ratings)
    validation.check_is_fitted(model)
    clone = sklearn.clone(model)
    assert repr(clone) == "CofiRank(loss='ndcg', rank=3, ndcg_k=5)"
    with pytest.raises(InputError, match="not fitted"):
        clone.predict()
    for check in ("no_attributes_set_in_init", "get_params_invariance", "set_params"):
        getattr(estimator_checks, f"check_{check}")("CofiRank", clone)
    with pytest.raises(InputError, match="did you mean 'rank'"):
        clone.set_params(rnak=2)


def test_changing_parameters_leaves_a_fitted_model_as_it_was(ratings):
    model = CofiRank().fit(ratings)
    before = model.fold_in(ratings[0])
    assert np.array_equal(model.set_params(loss="ndcg", rank=2).fold_in(ratings[0]), before)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"loss": "NDGC"}, "unknown loss 'NDGC'; did you mean 'ndcg'"),
        ({"solver": None}, "unknown solver None"),
        ({"rank": 0}, "rank must be between 1 and 1000, not 0"),
        ({"rank": 2.5}, "rank must be a whole number"),
        ({"rank": 10**12}, "rank must be a whole number in range"),
        ({"reg": 0}, "reg must be between"),
        ({"reg": "5"}, "reg must be a number"),
        ({"col_reg": np.nan}, "col_reg must be between"),
        ({"seed": -1}, "seed must be a whole number in range"),
        ({"n_threads": 0}, "n_threads must be at least 1"),
        ({"max_iter": 0}, "max_iter must be at least 1"),
        ({"ndcg_exponent": 0.25}, "ndcg_exponent must be between"),
        ({"graph_kernel": "no"}, "graph_kernel must be True or False"),
        ({"loss": "ndcg", "ndcg_rescale": False}, "a rating is negative"),
    ],
)
def test_bad_parameters(low_rank, params, message):
    with pytest.raises(InputError, match=message):
        CofiRank(**params).fit(low_rank())


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([1, 2, 3], "rows and columns"),
        ([[1, 2], [3]], "real numbers"),
        ([["a", "b"]], "real numbers"),
        ([[1j]], "real numbers"),
        (pd.DataFrame({"task": ["iris"], "svm": [0.9]}), "real numbers.*iris"),
        (np.empty((0, 3)), "no known score"),
        (np.full((2, 2), np.nan), "no known score"),
        (sparse.coo_array(([1.0, 2.0], ([0, 0], [1, 1]))), "stores an entry twice"),
        (sparse.coo_array((3, 5_000_000_000)), "at most 10,000,000"),
        (sparse.coo_array((5_000_000_000, 3)), "at most 10,000,000"),
    ],
)
def test_bad_scores(scores, message):
    with pytest.raises(InputError, match=message):
        CofiRank().fit(scores)


def test_work_past_the_limits_is_refused():
    with pytest.raises(InputError, match="lower the rank"):
        CofiRank(rank=1000).fit(sparse.eye_array(2, 1_000_000))
    with pytest.raises(InputError, match="lower ndcg_k"):
        CofiRank("ndcg", ndcg_k=None).fit(np.arange(5000.0)[None])


@pytest.mark.parametrize(
    ("starts", "columns"), [([0, 2], [1, 0]), ([0, 2], [0, 3]), ([0, 3], [0, 1]), ([-1, 2], [0, 1])]
)
def test_corrupt_sparse_indices_are_refused(starts, columns):
    with pytest.raises(InputError, match="invalid or unsorted"):
        _cofirank.Scores.from_sparse(3, starts, columns, [1.0, 2.0])


def test_bad_warm_starts(ratings):
    rows, cols = np.ones((30, 10)), np.ones((17, 10))
    for init in (rows, (cols, rows), (rows[:, :3], cols[:, :3])):
        with pytest.raises(InputError, match=r"shaped \(30, 10\) and \(17, 10\)"):
            CofiRank().fit(ratings, init=init)
    with pytest.raises(InputError, match="must be finite"):
        CofiRank().fit(ratings, init=(rows, cols * np.nan))


def test_a_callbacks_exception_ends_the_fit(ratings):
    with pytest.raises(ZeroDivisionError):
        CofiRank().fit(ratings, callback=lambda model: 1 / 0)
