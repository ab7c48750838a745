import numpy as np
import pytest
from scipy.optimize import minimize

from activmetal import CofiRank, _cofirank


def hinge_problem(seed, size):
    """A support vector machine's risk, and its minimum from SciPy's solver for the box dual."""
    rng = np.random.default_rng(seed)
    examples = rng.normal(size=(60, size)) + 0.3

    def risk(x):
        margins = 1 - examples @ x
        return np.maximum(margins, 0).sum(), -examples[margins > 0].sum(axis=0)

    def minimum(reg):
        def dual(a):
            x = examples.T @ a / reg
            return reg / 2 * x @ x - a.sum(), examples @ x - 1

        options = {"ftol": 1e-16, "gtol": 1e-12, "maxcor": 60}
        return -minimize(dual, np.zeros(60), jac=True, bounds=[(0, 1)] * 60, options=options).fun

    return risk, minimum


@pytest.mark.parametrize("size", [1, 5, 20])
@pytest.mark.parametrize("reg", [0.1, 10])
def test_reaches_the_minimum_of_a_general_solver(size, reg):
    risk, minimum = hinge_problem(size, size)
    x, value, gap, _ = _cofirank.minimize_bundle(risk, np.zeros(size), reg, 1e-8, 2000)
    assert value == pytest.approx(minimum(reg), rel=1e-6)
    assert value == pytest.approx(risk(x)[0] + reg / 2 * x @ x, rel=1e-12)
    assert gap <= 1e-8 * value


@pytest.mark.parametrize("max_iter", [1, 2, 5, 20, 60])
def test_the_gap_is_certified_when_stopped_early(max_iter):
    risk, minimum = hinge_problem(0, 20)
    _, value, gap, iterations = _cofirank.minimize_bundle(risk, np.ones(20), 1.0, 0, max_iter)
    assert iterations == max_iter
    assert value - gap - 1e-7 <= minimum(1.0) <= value


def test_more_active_planes_than_the_bundle_holds():
    # The minimum of max(x) + 1 + |x|²/2 rests on all 150 planes, at x = −1/150.
    def risk(x):
        return x.max() + 1, np.eye(150)[x.argmax()]

    _, value, gap, _ = _cofirank.minimize_bundle(risk, np.linspace(0, 1, 150), 1.0, 1e-4, 600)
    assert value - gap <= 1 - 1 / 300 <= value
    assert gap < 1e-3


def test_smooth_risk_against_the_closed_form():
    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(40, 8)), rng.normal(size=40)

    def risk(x):
        return np.sum((design @ x - y) ** 2), 2 * design.T @ (design @ x - y)

    x, *_ = _cofirank.minimize_bundle(risk, np.zeros(8), 2.0, 1e-12, 1000)
    np.testing.assert_allclose(
        x, np.linalg.solve(design.T @ design + np.eye(8), design.T @ y), atol=1e-5
    )


def test_a_fits_gap_bounds_what_other_column_factors_could_gain(low_rank):
    scores = low_rank()
    model = CofiRank(reg=5.0, solver="bundle", max_iter=2, bundle_max_iter=4).fit(scores)
    rows = model.row_factors_
    cols = np.linalg.solve(rows.T @ rows + 2.5 * np.eye(10), rows.T @ scores).T
    best = np.sum((rows @ cols.T - scores) ** 2) + 2.5 * (np.sum(rows**2) + np.sum(cols**2))
    assert model.objective_ - model.gap_ <= best < model.objective_
    assert CofiRank().fit(scores).gap_ is None
