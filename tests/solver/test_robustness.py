"""Awkward matrices, among them those that crash or hang the original program."""

import os
import signal
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from activmetal import CofiRank, InputError

LOSSES = ["squared", "ordinal", "ndcg"]


@pytest.fixture(
    params=[(loss, solver) for loss in LOSSES for solver in ("auto", "bundle")], ids="-".join
)
def model(request):
    loss, solver = request.param
    return CofiRank(loss, solver=solver)


def test_ndcg_follows_the_scores_and_not_the_column_order(reference, low_rank):
    scores = low_rank() + np.linspace(-1, 1, 17)  # the later a column, the better
    predictions = CofiRank("ndcg", reg=0.1).fit(scores).predict()
    means = np.broadcast_to(scores.mean(axis=0), scores.shape)
    assert reference.mean_ndcg(scores, predictions) > reference.mean_ndcg(scores, means) + 0.1


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_a_row_with_fewer_scores_than_k(reference, low_rank, model, count):
    scores = low_rank()
    scores[-1, count:] = np.nan
    assert model.fit(scores).objective_ == pytest.approx(reference.objective(model, scores)[0])
    if count > 1:
        assert np.corrcoef(model.predict()[-1, :count], scores[-1, :count])[0, 1] > 0.8


@pytest.mark.parametrize("constant", [0.0, 3.0])
def test_a_constant_row(reference, low_rank, model, constant):
    scores = low_rank()
    scores[4] = constant
    assert model.fit(scores).objective_ == pytest.approx(reference.objective(model, scores)[0])
    if model.loss != "squared" or constant == 0:
        assert not model.predict()[4].any()


def test_empty_rows_and_columns_cost_nothing_and_predict_zero(low_rank, model):
    plain = model.fit(low_rank()).objective_
    predictions = model.fit(np.pad(low_rank(), 2, constant_values=np.nan)).predict()
    assert model.objective_ == pytest.approx(plain, rel=0.1 if model.loss == "ndcg" else 0.02)
    assert not predictions[[0, 1, -2, -1]].any()
    assert not predictions[:, [0, 1, -2, -1]].any()
    assert not model.fold_in(np.full(21, np.nan)).any()


def test_a_single_row_with_a_rank_above_its_size(model):
    scores = np.array([[10.0, 40.0, 20.0, 30.0]])
    assert model.set_params(reg=0.1).fit(scores).predict()[0].argsort().tolist() == [0, 2, 3, 1]


def test_ties(reference, low_rank, model):
    scores = low_rank().round()
    assert model.fit(scores).objective_ == pytest.approx(reference.objective(model, scores)[0])
    assert reference.mean_ndcg(scores, model.predict()) > 0.97


@pytest.mark.parametrize("scale", [1e-9, 1e-3, 1e3, 1e6, 1e14])
def test_scores_of_any_size(reference, low_rank, model, scale):
    scores = low_rank() * scale
    model.reg = 0.5 if model.loss == "ndcg" else 5.0
    assert model.fit(scores).objective_ == pytest.approx(
        reference.objective(model, scores)[0], rel=1e-6
    )
    if model.loss == "squared":
        best = reference.squared_optimum(scores, 10, model.reg_)[0]
        assert model.objective_ == pytest.approx(best, rel=1e-3 if model.solver == "auto" else 0.15)
    if scale > 1 or model.loss == "ndcg":
        assert reference.mean_ndcg(scores, model.predict()) > 0.98


@pytest.mark.parametrize("scale", [1e-9, 1e14])
@pytest.mark.parametrize("loss", ["squared", "ordinal"])
def test_scaling_reg_with_the_scores_gives_the_same_fit(low_rank, loss, scale):
    plain = CofiRank(loss, reg=5.0).fit(low_rank(holes=0.3)).objective_
    scaled = CofiRank(loss, reg=5.0 * scale).fit(low_rank(holes=0.3) * scale).objective_
    assert scaled / scale ** (2 if loss == "squared" else 1) == pytest.approx(plain, rel=0.005)


@pytest.mark.parametrize("level", [1e3, 1e6])
def test_scores_far_from_zero(reference, low_rank, level):
    scores = low_rank() + level
    predictions = reference.squared_optimum(scores, 10, 5.0)[1]
    np.testing.assert_allclose(CofiRank(reg=5.0).fit(scores).predict(), predictions, atol=0.05)


@pytest.mark.parametrize("wild", [1e6, 1e14])
def test_one_wild_score_is_fitted(reference, low_rank, wild):
    scores = low_rank()
    scores[3, 5] = wild
    model = CofiRank().fit(scores)
    assert model.reg_ < 15
    best, predictions = reference.squared_optimum(scores, 10, model.reg_)
    assert model.objective_ == pytest.approx(best, rel=1e-3)
    errors = np.abs(model.predict() - predictions)
    assert errors[3].max() < 0.01 + 1e-12 * wild
    assert np.delete(errors, 3, axis=0).mean() < 0.05


@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e200])
def test_an_infinite_score_is_refused_with_its_place(low_rank, model, value):
    scores = low_rank()
    scores[3, 5] = value
    for layout in (scores, np.asfortranarray(scores)):
        with pytest.raises(InputError, match=r"score at \[3, 5\]"):
            model.fit(layout)
    with pytest.raises(InputError, match=r"score at \[0, 5\]"):
        model.fit(low_rank()).fold_in(scores[3])


@settings(max_examples=150)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=7),
        elements=st.floats(-1e50, 1e50) | st.floats(-3, 3) | st.just(np.nan),
    ).filter(lambda scores: not np.isnan(scores).all()),
    st.fixed_dictionaries(
        {
            "loss": st.sampled_from(LOSSES),
            "solver": st.sampled_from(["auto", "bundle"]),
            "rank": st.integers(1, 9),
            "reg": st.sampled_from([1e-30, 1e-6, 1, 1e30]),
            "col_reg": st.sampled_from([None, 1e-30, 1, 1e30]),
            "row_offsets": st.booleans(),
            "col_offsets": st.booleans(),
            "graph_kernel": st.booleans(),
            "adaptive_exponent": st.sampled_from([0, -4, 4]),
        }
    ),
)
def test_any_matrix_gives_a_finite_fit(scores, params):
    model = CofiRank(**params, max_iter=5).fit(scores)
    assert 0 <= model.objective_ < np.inf
    assert np.isfinite(model.predict()).all()
    assert np.isfinite(model.fold_in(scores[0])).all()


@pytest.mark.parametrize("graph_kernel", [False, True])
def test_a_seed_fixes_the_result_at_any_thread_count(low_rank, model, graph_kernel):
    scores = low_rank(500, 400, holes=0.5) if model.loss == "squared" else low_rank(150, 150, 0.4)
    if model.loss == "ndcg":  # which is slow enough to start threads on a smaller matrix
        scores = scores[:70, :110]
    model.set_params(max_iter=2, bundle_max_iter=5, graph_kernel=graph_kernel)
    fits = [model.set_params(n_threads=n).fit(scores).predict() for n in (1, 2, 5)]
    assert np.array_equal(fits[0], fits[1])
    assert np.array_equal(fits[0], fits[2])
    assert not np.array_equal(fits[0], model.set_params(seed=1).fit(scores).predict())


def test_concurrent_fits_from_python_threads(low_rank):
    def fit(seed):
        scores = low_rank(60, 80, holes=0.2, seed=seed)
        return CofiRank(LOSSES[seed % 3], max_iter=3, n_threads=2).fit(scores).objective_

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(12))) == list(map(fit, range(12)))


def test_threads_share_one_fitted_model(low_rank):
    model, rows = CofiRank("ordinal").fit(low_rank()), low_rank(40, holes=0.5, seed=1)
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(model.fold_in, rows)), list(map(model.fold_in, rows)))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has a GIL")
def test_free_threaded_python_keeps_the_gil_off():
    script = "import sys, activmetal._cofirank; print(sys._is_gil_enabled())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


ENDLESS = """
import signal, threading, time, numpy as np
from activmetal import CofiRank
signal.signal(signal.SIGINT, signal.default_int_handler)
model = CofiRank({params}, min_iter=2**31 - 1, max_iter=2**31 - 1, n_threads=2)
threading.Timer(0.3, lambda: print("running", flush=True)).start()  # needs the GIL
try:
    model.fit(np.random.default_rng(0).normal(size=(200, 200)))
except KeyboardInterrupt:
    print("interrupted", hasattr(model, "col_factors_"))
"""


@pytest.mark.parametrize("params", ["'squared'", "'ndcg'", "'ordinal', solver='bundle'"])
def test_a_fit_releases_the_gil_and_answers_ctrl_c(params):
    command = [sys.executable, "-c", ENDLESS.format(params=params)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "interrupted False\n"
        finally:
            process.kill()


def test_the_portable_build_gives_the_same_fit_without_pandas_scipy_or_sklearn():
    script = """
import sys, numpy as np
from activmetal import CofiRank, _cofirank
scores = np.random.default_rng(0).normal(size=(20, 9))
print(_cofirank.instruction_set, CofiRank(tol=1e-12).fit(scores).objective_)
assert not {"pandas", "scipy", "sklearn"} & sys.modules.keys()
"""
    environment = os.environ | {"ACTIVMETAL_PORTABLE": "1"}
    build, value = subprocess.check_output(
        [sys.executable, "-c", script], env=environment, text=True
    ).split()
    scores = np.random.default_rng(0).normal(size=(20, 9))
    assert build == "portable"
    assert float(value) == pytest.approx(CofiRank(tol=1e-12).fit(scores).objective_, rel=1e-9)
