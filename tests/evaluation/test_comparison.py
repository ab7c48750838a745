import numpy as np
import pandas as pd
import pytest
from scipy import stats

import activmetal as am
from activmetal import plots


class Shuffled:
    """Random search that is really run, so that the seed matters."""

    def start(self, task):
        priority = np.random.default_rng(task.seed).random(len(task.candidates))
        return lambda progress: priority


STRATEGIES = {"random": "random", "median": "median", "shuffled": Shuffled()}


def made(rows, columns, direction, seed, timed=False):
    generator = np.random.default_rng(seed)
    scores = generator.normal(size=(rows, columns)) + np.linspace(-1.5, 1.5, columns)
    seconds = generator.lognormal(size=scores.shape) if timed else None
    return am.History(scores, direction, seconds)


HISTORIES = {"up": made(14, 25, "maximize", 0, timed=True), "down": made(9, 8, "minimize", 1)}


@pytest.fixture(scope="module")
def pooled():
    return am.leave_one_out(HISTORIES, STRATEGIES, seeds=2)


@pytest.fixture(scope="module")
def regrets():
    """Datasets × strategies, from a separate replay of each history with each seed."""

    def table(history, seed):
        metrics = am.leave_one_out(history, STRATEGIES, seed=seed).metrics
        return metrics.regret.unstack("strategy")[list(STRATEGIES)]

    return pd.concat({name: (table(h, 0) + table(h, 1)) / 2 for name, h in HISTORIES.items()})


def test_seeds_are_averaged_and_add_no_observation(pooled, regrets):
    np.testing.assert_allclose(pooled.observations(), regrets)
    assert pooled.observations().index.tolist() == regrets.index.tolist()
    assert pooled["up"].metrics_by_seed.regret["shuffled"].unstack().std(axis=1).max() > 0.05
    once, thrice = (am.leave_one_out(HISTORIES, ["random", "median"], seeds=n) for n in (1, 3))
    pd.testing.assert_frame_equal(once.tests(), thrice.tests())
    pd.testing.assert_frame_equal(once.bands(), thrice.bands())


def test_ranks_and_tests_are_scipys(pooled, regrets):
    assert pooled.summary()["rank"].tolist() == pytest.approx(
        stats.rankdata(regrets, axis=1).mean(0)
    )
    tests = pooled.tests()
    assert len(tests) == 3
    for (one, other), row in tests.iterrows():
        assert row.p == pytest.approx(stats.wilcoxon(regrets[one], regrets[other]).pvalue)
    assert tests.p_holm.min() == pytest.approx(3 * tests.p.min())
    assert pooled.tests("median").p_holm.min() == pytest.approx(2 * pooled.tests("median").p.min())


def test_a_larger_area_ranks_first(pooled):
    assert pooled.ranks("aumlc").idxmin() == pooled.summary().aumlc.idxmax() == "median"


def test_bands_are_students_at_each_step(pooled):
    curves = pooled.curves.query("strategy == 'shuffled' and evaluations == 3")
    values = curves.groupby(["history", "dataset"]).regret.mean()
    expected = [values.mean(), *stats.ttest_1samp(values, 0).confidence_interval(0.9)]
    bands = pooled.bands(confidence=0.9)
    assert bands.loc["shuffled", 3].tolist() == pytest.approx(expected)
    assert bands.loc["random", 25].tolist() == [0, 0, 0]
    pd.testing.assert_frame_equal(pooled.bands("seconds"), pooled["up"].bands("seconds"))


def test_histories_as_observations(pooled, regrets):
    result, means = am.Comparison(pooled, "history"), regrets.groupby(level=0, sort=False).mean()
    assert result.observations().index.tolist() == ["up", "down"]
    np.testing.assert_allclose(result.summary().regret, means.mean())
    np.testing.assert_allclose(result.by_history(), [*means.to_numpy(), stats.gmean(means)])
    gaps = means["median"] - means["random"]
    expected = [gaps.mean(), *stats.ttest_1samp(gaps, 0).confidence_interval()]
    assert result.compare().loc["median"].tolist() == pytest.approx(expected)
    assert result.tests().p.min() == 0.5


def test_a_group_is_one_observation_also_across_histories():
    history = HISTORIES["down"]
    once = am.leave_one_out(history, ["random", "median"])
    twice = am.leave_one_out([history, history], ["random", "median"], groups=str)
    pd.testing.assert_frame_equal(twice.tests(), once.tests())
    pd.testing.assert_frame_equal(twice.compare(), once.compare())


def test_only_regret_pools_if_a_search_was_cut_short():
    result = am.leave_one_out(HISTORIES, ["median"], max_evals=10, datasets=3)
    assert "aumlc" in result["down"].metrics
    assert list(result.summary()) == ["regret", "rank"]
    assert (len(result.bands()), len(result.observations()), len(result.tests())) == (10, 6, 0)


def test_the_plots_show_the_bands_and_the_ranks(pooled, tmp_path):
    (axes,) = pooled.plot().axes
    for name, line, band in zip(STRATEGIES, axes.lines, axes.collections, strict=True):
        assert line.get_ydata().tolist() == pooled.bands()["mean"][name].tolist()
        assert band.get_paths()[0].vertices[:, 1].max() == pooled.bands().high[name].max()
    figure = pooled.plot("ranks")
    plots.save(figure, tmp_path / "ranks.png")
    ranks, (*stems, bar) = pooled.ranks(), figure.axes[0].lines
    assert [stem.get_xdata()[0] for stem in stems] == sorted(ranks)
    assert bar.get_xdata().tolist() == sorted(ranks.drop("median"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [1] * 14}, "mapping or a function"),
        ({"datasets": [12]}, "nothing to replay in 'down'"),
        ({"datasets": 2.5}, "whole number"),
        ({"seeds": 0}, "at least 1"),
        ({"seeds": [1, 1]}, "each seed once"),
        ({"unit": "seed"}, "'dataset' or 'history'"),
        ({"past": HISTORIES["up"]}, "single"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(am.InputError, match=message):
        am.leave_one_out(HISTORIES, **options)


def test_only_like_evaluations_pool(pooled):
    other = am.leave_one_out(HISTORIES["down"], ["median"])
    with pytest.raises(am.InputError, match="same strategies"):
        am.Comparison({"a": pooled["up"], "b": other})
