"""The factorisation and its options, against closed forms and the NumPy objective."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from activmetal import CofiRank

LOSSES = ["squared", "ordinal", "ndcg"]
EXACT = {"tol": 1e-14, "max_iter": 2000}
OPTIONS = [
    {},
    {"row_offsets": True},
    {"col_offsets": True},
    {"reg": 0.5, "col_reg": 3.0},
    {"adaptive_exponent": 1.5},
    {"graph_kernel": True},
    {"row_offsets": True, "col_offsets": True, "adaptive_exponent": 1.0, "reg": 0.5, "col_reg": 2},
    {"row_offsets": True, "col_offsets": True, "adaptive_exponent": 1.0, "graph_kernel": True},
]
each_option = pytest.mark.parametrize(
    "options", OPTIONS, ids=lambda each: "+".join(each) or "plain"
)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 30), st.sampled_from([0.1, 1, 5]))
def test_squared_loss_reaches_the_closed_form(reference, low_rank, rows, columns, rank, reg):
    scores = low_rank(rows, columns)
    best, predictions = reference.squared_optimum(scores, rank, reg)
    assert CofiRank(rank=rank, reg=reg).fit(scores).objective_ == pytest.approx(best, rel=1e-3)
    model = CofiRank(rank=rank, reg=reg, **EXACT).fit(scores)
    np.testing.assert_allclose(model.predict(), predictions, atol=1e-3)


def test_separate_regularisation_acts_as_its_geometric_mean(reference, low_rank):
    model = CofiRank(reg=1.0, col_reg=16.0, **EXACT).fit(low_rank())
    assert model.objective_ == pytest.approx(reference.squared_optimum(low_rank(), 10, 4.0)[0])
    assert np.linalg.norm(model.row_factors_) == pytest.approx(
        4 * np.linalg.norm(model.col_factors_), rel=1e-5
    )


@each_option
@pytest.mark.parametrize("holes", [0.2, 0.7])
def test_squared_loss_ends_where_the_numpy_gradient_vanishes(reference, low_rank, options, holes):
    scores = low_rank(holes=holes) + 1
    model = CofiRank(rank=4, **options, **EXACT).fit(scores)
    assert max(np.abs(part).max() for part in reference.objective(model, scores)[1]) < 1e-4
    assert np.abs(model.predict()).max() > 1


@each_option
@pytest.mark.parametrize("loss", LOSSES)
def test_both_solvers_report_the_numpy_objective_and_agree(reference, low_rank, loss, options):
    scores = low_rank(holes=0.3) + 1
    if loss == "ndcg":
        options = options | {
            name: options[name] / 100 for name in options.keys() & {"reg", "col_reg"}
        }
    auto = CofiRank(loss, 4, **options).fit(scores)
    bundle = CofiRank(loss, 4, solver="bundle", **options).fit(scores)
    for model in (auto, bundle):
        assert model.objective_ == pytest.approx(reference.objective(model, scores)[0], rel=1e-9)
        assert model.stop_reason_ == "converged"
    assert 0.97 * auto.objective_ < bundle.objective_ < 1.25 * auto.objective_


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("unit", [2.0**-30, 2.0**40])
def test_the_default_reg_makes_the_unit_immaterial(low_rank, loss, unit):
    scores = low_rank(holes=0.3)
    plain, scaled = CofiRank(loss).fit(scores), CofiRank(loss).fit(unit * scores)
    assert scaled.reg_ == pytest.approx(plain.reg_ * (1 if loss == "ndcg" else unit))
    factor = unit if loss == "squared" else 1
    np.testing.assert_allclose(scaled.predict() / factor, plain.predict(), atol=0.05)
    np.testing.assert_allclose(
        scaled.fold_in(unit * scores[0]) / factor, plain.fold_in(scores[0]), atol=0.05
    )


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("level", "by_row", "by_column"), [(0.2, 0, 0.1), (0.8, 0.15, 0.001)])
def test_the_default_reg_fits_error_rates_and_accuracies(loss, level, by_row, by_column):
    rng = np.random.default_rng(0)
    merits = np.linspace(-0.8, 0.8, 8) + rng.uniform(-0.2, 0.2, (10, 8))
    scores = level + by_row * rng.uniform(-1, 1, (10, 1)) + by_column * merits
    predictions = CofiRank(loss).fit(scores).predict()
    assert min(np.corrcoef(f, y)[0, 1] for f, y in zip(predictions, scores, strict=True)) > 0.8
    if loss == "squared":
        np.testing.assert_allclose(predictions, scores, atol=0.05)


def test_the_default_reg_is_five_deviations_and_a_given_one_is_kept(low_rank):
    scores = 0.01 * low_rank(holes=0.3)
    assert CofiRank().fit(scores).reg_ == pytest.approx(5 * np.nanstd(scores))
    given = CofiRank(reg=5.0).fit(scores)
    assert given.reg_ == 5
    np.testing.assert_allclose(given.predict(), 0, atol=1e-6)
    np.testing.assert_allclose(CofiRank().fit(np.full((4, 3), 0.1)).predict(), 0.1, rtol=0.02)


def test_offsets_explain_an_additive_matrix():
    rng = np.random.default_rng(0)
    by_row, by_column = rng.normal(size=(40, 1)), rng.normal(size=50)
    model = CofiRank(rank=1, reg=0.01, row_offsets=True, col_offsets=True, **EXACT)
    assert np.abs(model.fit(by_row + by_column).predict() - by_row - by_column).max() < 0.01
    assert (
        np.abs(
            CofiRank(rank=1, reg=0.01).fit(by_row + by_column).predict() - by_row - by_column
        ).max()
        > 1
    )


def test_the_graph_kernel_learns_from_which_entries_are_known():
    # Which of the first ten columns a row has tells the sign of its last score.
    scores = np.full((200, 11), np.nan)
    scores[:100, :5] = scores[100:, 5:10] = 0
    scores[:100, 10], scores[100:, 10] = 1, -1
    rows = scores[[0, -1]] * ([1] * 10 + [np.nan])
    model = CofiRank(rank=2, reg=0.1, graph_kernel=True).fit(scores)
    np.testing.assert_allclose(model.fold_in(rows)[:, 10], [1, -1], atol=0.15)
    np.testing.assert_allclose(
        CofiRank(rank=2, reg=0.1).fit(scores).fold_in(rows)[:, 10], 0, atol=1e-9
    )


@pytest.mark.parametrize("loss", LOSSES)
def test_shuffling_the_columns_gives_an_equally_good_fit(reference, low_rank, loss):
    scores = low_rank()
    shuffled = scores[:, np.random.default_rng(1).permutation(17)]
    first, second = CofiRank(loss).fit(scores), CofiRank(loss).fit(shuffled)
    assert first.objective_ == pytest.approx(
        second.objective_, rel=0.03 if loss == "ndcg" else 0.01
    )
    assert reference.mean_ndcg(scores, first.predict()) > 0.96
    assert reference.mean_ndcg(shuffled, second.predict()) > 0.96


@each_option
@pytest.mark.parametrize("solver", ["auto", "bundle"])
def test_fold_in_returns_a_converged_fits_own_rows(low_rank, options, solver):
    scores = low_rank(holes=0.3) + 1
    exact = EXACT if solver == "auto" else {"tol": 1e-9, "bundle_tol": 1e-9, "max_iter": 80}
    model = CofiRank(rank=3, solver=solver, **options, **exact).fit(scores)
    np.testing.assert_allclose(
        model.fold_in(scores), model.predict(), atol=1e-4 if solver == "auto" else 0.03
    )


def test_squared_fold_in_is_ridge_regression(low_rank):
    model, row = CofiRank(reg=5.0).fit(low_rank()), low_rank(1, holes=0.6, seed=1)[0]
    known = ~np.isnan(row)
    design = model.col_factors_[known]
    factors = np.linalg.solve(design.T @ design + 2.5 * np.eye(10), design.T @ row[known])
    np.testing.assert_allclose(model.fold_in(row), model.col_factors_ @ factors, atol=1e-12)


@pytest.mark.parametrize("loss", ["ordinal", "ndcg"])
def test_ranking_fold_in_is_as_good_as_a_general_solver(reference, low_rank, loss):
    model, row = CofiRank(loss, rank=3, reg=0.1).fit(low_rank()), low_rank(1, seed=1)[0]

    def value(factors):
        return (
            reference.row_loss(model, model.col_factors_ @ factors, row)[0]
            + 0.05 * factors @ factors
        )

    ours = value(model.factors_for([row])[0][0])
    theirs = minimize(
        value, np.ones(3), method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-12}
    )
    assert ours <= theirs.fun * (1 + 1e-8)


def test_warm_refits_track_a_growing_row(low_rank):
    full = low_rank(40, 60)
    scores, factors = full.copy(), None
    scores[-1] = np.nan
    for column in range(12):
        scores[-1, column] = full[-1, column]
        model = CofiRank().fit(scores, init=factors)
        factors = model.row_factors_, model.col_factors_
    exact = CofiRank(**EXACT).fit(scores)
    np.testing.assert_allclose(model.predict()[-1], exact.predict()[-1], atol=1e-3)


@pytest.mark.parametrize("loss", ["ordinal", "ndcg"])
def test_a_warm_refit_solves_for_a_new_row_with_few_scores(low_rank, loss):
    full = low_rank(40, 60)
    scores = full.copy()
    scores[-1, 1:] = np.nan
    model = CofiRank(loss).fit(scores)
    assert not model.row_factors_[-1].any()  # one score orders nothing
    scores[-1, :3] = full[-1, :3]
    model.fit(scores, init=(model.row_factors_, model.col_factors_))
    np.testing.assert_allclose(model.predict()[-1], model.fold_in(scores[-1]), atol=1e-3)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("solver", ["auto", "bundle"])
def test_a_warm_start_goes_on_from_its_factors_and_a_second_fit_does_not(low_rank, loss, solver):
    scores = low_rank(holes=0.3)
    model = CofiRank(loss, rank=3, solver=solver, max_iter=2, tol=0).fit(scores)
    first, factors = model.objective_, (model.row_factors_, model.col_factors_)
    assert (model.n_iter_, model.stop_reason_) == (2, "max_iter")
    assert model.fit(scores, init=factors).objective_ < first
    assert model.fit(scores).objective_ == first


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("alive", [0, 1])
def test_a_warm_start_revives_dead_components(low_rank, loss, alive):
    scores = low_rank()
    cold = CofiRank(loss).fit(scores)
    keep = np.arange(10) < alive
    warm = CofiRank(loss).fit(scores, init=(cold.row_factors_ * keep, cold.col_factors_ * keep))
    assert warm.objective_ == pytest.approx(cold.objective_, rel=0.1 if loss == "ndcg" else 0.02)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("solver", ["auto", "bundle"])
def test_rounds_are_reported_and_never_go_up(low_rank, loss, solver):
    rounds = []
    model = CofiRank(loss, solver=solver, tol=0.5, min_iter=6)
    model.fit(low_rank(holes=0.3), callback=lambda m: rounds.append((m.n_iter_, m.objective_)))
    counts, values = np.transpose(rounds)
    assert counts.tolist() == list(range(1, model.n_iter_ + 1))
    assert model.n_iter_ >= 6
    assert values[-1] == model.objective_
    assert np.all(np.diff(values) <= 1e-12 * values[0])
