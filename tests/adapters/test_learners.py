"""The learner's parts, each against an independent reference."""

from itertools import combinations_with_replacement, islice

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse, stats
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import d2_absolute_error_score, d2_log_loss_score, log_loss, r2_score

from activmetal.sklearn.features.blocks import BLOCKS
from activmetal.sklearn.features.table import Table, TrainingTable
from activmetal.sklearn.folds import make_parts
from activmetal.sklearn.learners import Batch, Effort, Kernel
from activmetal.sklearn.learners.linear import Solver
from activmetal.sklearn.learners.network import Perceptron, backpropagate
from activmetal.sklearn.losses import Target, link_for, probabilities
from activmetal.sklearn.selection import blend, greedy, select
from activmetal.sklearn.stretch import TRUSTED_ROWS, Stretch

RNG = np.random.default_rng(0)
X = (RNG.normal(size=(200, 4)) * [1, 3, 0.3, 1] + 1).astype(np.float32)
AMOUNT = X[:, 0] - 0.3 * X[:, 1] + RNG.normal(size=200)
WEIGHTS = RNG.uniform(0.2, 2, 200).astype(np.float32)


def target_with(classes):
    values = pd.qcut(AMOUNT, classes, labels=False) if classes else AMOUNT
    return Target(values, WEIGHTS, classes)


def batch_of(target, features=X):
    return Batch(features, link_for(target).encode(target.values), WEIGHTS, target.classes > 0)


def table_of(frame, y, maybe_codes=()):
    """All but the last hundred rows are for training."""
    target, parts = Target(y, np.ones(len(y))), make_parts(len(y), None, 0)
    return TrainingTable(frame, {}, BLOCKS, target, [np.arange(len(y) - 100)], parts, maybe_codes)


def test_skill_is_the_share_of_the_loss_explained():
    chances, guesses = RNG.dirichlet([1, 1, 1], 200), X[:, :1].astype(float)
    classes, weighted = target_with(3), {"sample_weight": WEIGHTS}
    expected = d2_log_loss_score(classes.values, chances, **weighted)
    assert classes.skill(chances) == pytest.approx(expected, abs=1e-4)
    assert target_with(0).skill(guesses) == pytest.approx(r2_score(AMOUNT, guesses, **weighted))
    expected = d2_absolute_error_score(AMOUNT, guesses, **weighted)
    assert Target(AMOUNT, WEIGHTS, absolute=True).skill(guesses) == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("wrong_by", [0.3, 1, 8])
def test_calibration_finds_the_least_log_loss(classes, wrong_by):
    target = Target(np.minimum(target_with(5).values, classes - 1), WEIGHTS, classes)
    logits = LogisticRegression().fit(X, target.values).decision_function(X).reshape(200, -1)
    link, outputs = link_for(target), wrong_by * logits

    def loss(point):
        chances = probabilities(point[0] * outputs + point[1] * link.prior)
        return log_loss(target.values, chances, sample_weight=WEIGHTS)

    least = optimize.minimize(loss, [1 / wrong_by, 0], tol=1e-3).fun
    assert target.loss(link.calibrated(outputs, target)(outputs)) == pytest.approx(least, rel=0.015)


@pytest.mark.parametrize("classes", [3, 12, 60])
@pytest.mark.parametrize("scale", [0.3, 1, 6, 100])
def test_calibration_holds_with_many_classes_and_sure_predictions(classes, scale):
    rng = np.random.default_rng(0)
    target = Target(np.arange(600) % classes, np.ones(600), classes)
    logits = scale * (rng.normal(size=(600, classes)) + 4.5 * np.eye(classes)[target.values])
    slopes = np.geomspace(0.5, 10, 40) / scale
    least = min(target.loss(probabilities(slope * logits)) for slope in slopes)
    assert target.loss(link_for(target).calibrated(logits, target)(logits)) < least + 0.15


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_stretch_undoes_caution_as_far_as_the_rows_can_be_trusted(classes):
    rng, rows = np.random.default_rng(0), 20 * TRUSTED_ROWS
    signal = rng.normal(size=(rows, classes or 1))
    if classes:
        values = (signal + rng.gumbel(size=signal.shape)).argmax(axis=1)
        right, cautious = probabilities(signal), probabilities(0.7 * signal)
    else:
        values, right, cautious = signal[:, 0] + rng.normal(size=rows), signal, 0.7 * signal
    target = Target(values, np.ones(rows), classes)
    error = np.abs(cautious - right).mean()
    assert np.abs(Stretch.of(cautious, target, target)(cautious) - right).mean() < error / 5
    few = Stretch.of(cautious[:30], target[np.arange(30)], target)
    assert np.abs(few(cautious) - cautious).mean() < error / 5


def test_a_stretch_leaves_the_small_values_of_a_skewed_amount_alone():
    amounts = np.random.default_rng(0).lognormal(0, 2, 5000)
    target, cautious = Target(amounts, np.ones(5000)), 0.8 * amounts[:, None]
    factors = Stretch.of(cautious, target, target)(cautious)[:, 0] / amounts
    np.testing.assert_allclose(factors, 0.8 + 0.2 * 5000 / (5000 + TRUSTED_ROWS))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_linear_solver_agrees_with_scikit_learn(classes, form):
    target = target_with(classes)
    batch = batch_of(target, form(X))
    found = batch.expected(Solver(batch).solve(5, 300)(X))
    if classes:
        model = LogisticRegression(C=1 / 5, tol=1e-8).fit(X, target.values, WEIGHTS)
        expected = model.predict_proba(X)[:, -found.shape[1] :]
    else:
        expected = Ridge(5).fit(X, batch.y, WEIGHTS).predict(X).reshape(-1, 1)
    np.testing.assert_allclose(found, expected, atol=5e-3)


@pytest.mark.parametrize("gaussian", [False, True])
def test_kernel_ridge_agrees_with_scikit_learn(gaussian):
    batch, new = batch_of(target_with(0)), X[:20] + np.float32(0.1)
    steps = Kernel(gaussian, width=1.5, penalty=0.6).steps(batch, new, Effort())
    found, make = next(islice(steps, 1, None))
    width = 1.5 * np.sqrt(cdist(X, X, "sqeuclidean").mean())

    def kernel(rows):
        return np.exp(-((cdist(rows, X) / width) ** (1 + gaussian)))

    model = KernelRidge(0.1, kernel="precomputed").fit(kernel(X), batch.y - batch.mean, WEIGHTS)
    np.testing.assert_allclose(found, model.predict(kernel(new)) + batch.mean, atol=5e-3)
    np.testing.assert_allclose(make()(new), found, atol=5e-3)


@pytest.mark.parametrize("stretch", ["columns", "directions"])
def test_a_kernel_learns_to_ignore_useless_columns(stretch):
    features = RNG.normal(size=(400, 12)).astype(np.float32)
    y = np.sin(2 * features[:, :1]) + np.abs(features[:, 1:2])
    batch = Batch(features[:300], y[:300], np.ones(300, np.float32))
    steps = Kernel(penalty=0.02, stretch=stretch).steps(batch, features[300:], Effort())
    errors = [np.mean((found - y[300:]) ** 2) for found, _ in steps]
    assert errors[-1] < errors[0] / 3


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_backpropagation_agrees_with_finite_differences(classes):
    target = target_with(classes)
    batch, rows = batch_of(target, X.astype(float)), np.arange(200)
    sizes = 4, 3, 3, batch.y.shape[1]
    values = RNG.normal(0, 0.5, len(Perceptron(sizes).values))
    masks = list(RNG.integers(2, size=(2, 200, 3)) * 2.0)

    def loss(values):
        net = Perceptron(sizes, values)
        outputs = net.activations(batch.X, masks)[-1] @ net.weights[-1] + net.biases[-1]
        if not classes:
            return np.mean(WEIGHTS * (outputs - batch.y)[:, 0] ** 2) / 2
        return -np.mean(WEIGHTS * np.log(probabilities(outputs)[rows, target.values]))

    slope = Perceptron(sizes, np.zeros_like(values))
    backpropagate(Perceptron(sizes, values), slope, batch, rows, masks)
    np.testing.assert_allclose(slope.values, optimize.approx_fprime(values, loss), atol=1e-4)


def test_greedy_selection_is_about_as_good_as_trying_every_mixture():
    errors = RNG.normal(size=(4, 200)) * np.array([[1], [1.2], [1.5], [4]]) + RNG.normal(size=200)
    mixtures = combinations_with_replacement(range(4), 10)
    least = min(errors[list(picks)].mean(axis=0) ** 2 @ WEIGHTS for picks in mixtures)
    assert (greedy(errors, target_with(0)) @ errors) ** 2 @ WEIGHTS < 1.005 * least


@pytest.mark.parametrize("classes", [2, 5])
def test_a_blend_of_probabilities_is_their_geometric_mean(classes):
    chances, weights = RNG.dirichlet([2] * classes, (3, 40)), np.array([0.5, 0.3, 0.2])
    expected = stats.gmean(chances, weights=weights[:, None, None])
    np.testing.assert_allclose(blend(weights, list(chances)), expected / expected.sum(1)[:, None])


def test_an_ensemble_of_noise_is_not_reported_as_skill():
    honest, flattered = [], []
    for _ in range(10):
        target = Target(RNG.normal(size=60), np.ones(60))
        noise = list(RNG.normal(size=(50, 60, 1)))
        weights, predictions = select(noise, target, np.arange(60) % 5)
        honest.append(target.skill(predictions))
        flattered.append(target.skill(np.tensordot(weights, noise, 1)))
    assert np.mean(honest) < 0 < 0.1 < np.mean(flattered)


@pytest.mark.parametrize(
    ("block", "options"),
    [
        (
            "words",
            {"token_pattern": r"[\u2e80-\uffff]|[^\W\u2e80-\uffff]+|\S", "ngram_range": (1, 2)},
        ),
        (
            "characters",
            {
                "analyzer": lambda s: [
                    f" {s} "[i : i + n] for n in (2, 3, 4) for i in range(len(s) + 3 - n)
                ]
            },
        ),
    ],
)
def test_text_weights_agree_with_scikit_learn(block, options):
    vocabulary = ["good", "Good", "doog", "bad!", "café", "很好", "不好", "x1", "🙂", ""]
    texts = [" ".join(RNG.choice(vocabulary, RNG.integers(4))) for _ in range(120)]
    table = table_of(pd.DataFrame({"note": texts}, dtype=object), np.zeros(120))
    found = table.block(block)
    reference = TfidfVectorizer(min_df=2, sublinear_tf=True, smooth_idf=False, **options)
    expected = reference.fit_transform(texts)
    np.testing.assert_allclose(
        (found @ found.T).toarray(), (expected @ expected.T).toarray(), atol=1e-5
    )
    for row in range(5):
        alone = Table(table.frame[row : row + 1], table.encoders).block(block)
        np.testing.assert_array_equal(alone.toarray(), found[[row]].toarray())


@pytest.mark.parametrize("block", ["means", "level effects", "word effects"])
def test_an_encoding_sees_neither_the_validation_target_nor_a_rows_own(block):
    codes = RNG.integers(400, size=1000)
    frame = pd.DataFrame({"code": pd.Categorical(codes), "note": [f"w{code}" for code in codes]})
    noise = RNG.normal(size=1000)
    found = table_of(frame, noise).block(block, 0)
    assert abs(np.corrcoef(found[:900, 0], noise[:900])[0, 1]) < 0.12
    changed = np.r_[noise[:900], noise[900:] + 50]
    np.testing.assert_array_equal(table_of(frame, changed).block(block, 0), found)
    effect = RNG.normal(size=400)[codes]
    assert np.corrcoef(table_of(frame, effect).block(block, 0)[900:, 0], effect[900:])[0, 1] > 0.7


def test_a_common_level_has_one_mean_for_all_its_rows():
    codes = np.arange(2100) % 20
    frame = pd.DataFrame({"code": pd.Categorical(codes)})
    means = table_of(frame, codes + RNG.normal(size=2100)).block("means", 0)
    assert len(np.unique(means)) == 20


def test_a_groups_own_level_never_shows_its_target_however_common():
    groups = np.arange(2000) % 20
    frame, y = pd.DataFrame({"code": pd.Categorical(groups)}), Target(1.0 * groups, np.ones(2000))
    table = TrainingTable(frame, {}, BLOCKS, y, [np.arange(2000)], make_parts(2000, groups, 0))
    assert not table.block("means", 0).any()


def test_whole_numbers_and_pairs_become_categories_only_on_evidence():
    sizes = {"person": 200, "age": 60, "day": 7, "shop": 9, "noise": 100}
    frame = pd.DataFrame({name: RNG.integers(size, size=4000) for name, size in sizes.items()})
    y = RNG.normal(size=200)[frame.person] + RNG.normal(size=(7, 9))[frame.day, frame.shop]
    table = table_of(frame.astype(float), (y + frame.age / 30).to_numpy(), list(sizes))
    table.matrix(["wholes", "crosses"])
    assert table.encoders["wholes", None].keys == [("person",)]
    assert set(table.encoders["crosses", None].keys[0]) == {"day", "shop"}
