import joblib
import numpy as np
import pandas as pd
import pytest

import activmetal as am
from activmetal import plots
from activmetal.strategies import BY_NAME

SCORES = pd.DataFrame(
    [[1, 2, 3, 9], [8, 7, 1, 2], [5, 6, np.nan, 4]], list("xyz"), list("abcd"), dtype=float
)


class InOrder:
    """Picks from left to right, and notes the histories that it was given."""

    def __init__(self):
        self.pasts = []

    def start(self, task):
        self.pasts.append(task.scores)
        return lambda progress: -np.arange(4.0)


@pytest.mark.parametrize(("sign", "direction"), [(1, "maximize"), (-1, "minimize")])
def test_curves_by_hand(sign, direction):
    result = am.leave_one_out(am.History(sign * SCORES, direction), [InOrder()])
    curves = result.curves.set_index(["strategy", "dataset", "evaluations"]).loc["InOrder"]
    assert (sign * curves.best).tolist() == [1, 2, 3, 9, 8, 8, 8, 8, 5, 6, 6, 6]
    assert curves.regret["x"].tolist() == pytest.approx([1, 1, 6 / 6.5, 0])
    assert curves.algorithm["z"].dropna().tolist() == ["a", "b"]
    assert result.metrics.evaluations_to_best.tolist() == [4, 1, 2]
    assert result.summary().regret.item() == pytest.approx((2 + 6 / 6.5 + 0 + 1) / 12)


def test_timed_regret_by_hand():
    seconds = pd.DataFrame([[1.5, 6, 2, 90.5]] * 3, SCORES.index, SCORES.columns)
    result = am.leave_one_out(am.History(SCORES, "maximize", seconds), [InOrder()])
    # Budgets of 0.5, 1, 2, 5, 10 and 20 seconds; a, b and c end at 1.5, 7.5 and 9.5.
    assert result.metrics.timed_regret.tolist()[:2] == pytest.approx([(4 + 12 / 6.5) / 6, 2 / 6])


@pytest.mark.parametrize(
    "groups", [[1, 2, 1], {"x": "g", "z": "g"}, lambda name: name != "y"], ids=type
)
def test_related_rows_are_held_out_together(groups):
    spy = InOrder()
    am.leave_one_out(am.History(SCORES, "maximize"), [spy], groups=groups)
    assert [past[:, 0].tolist() for past in spy.pasts] == [[8], [1, 5], [8]]


def test_hiding_touches_the_history_but_not_the_held_out_row():
    spy = InOrder()
    history = am.History(np.random.default_rng(0).random((200, 4)), "maximize")
    hidden = am.leave_one_out(history, [spy], hide=0.8, datasets=[0, 1])
    assert np.isnan(spy.pasts[0]).mean() == pytest.approx(0.8, abs=0.05)
    assert hidden.curves.equals(am.leave_one_out(history, [spy], datasets=[0, 1]).curves)


def test_a_search_cut_short_reports_only_what_it_measured():
    history = am.make_artificial()
    short, whole = (am.leave_one_out(history, ["median"], max_evals=n) for n in (5, None))
    assert list(short.summary()) == ["regret"]
    assert short.curves.best.tolist() == whole.curves.query("evaluations <= 5").best.tolist()


@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading"])
@pytest.mark.slow
def test_parallel_equals_serial(backend):
    history = am.make_artificial(rows=6)
    with joblib.parallel_config(backend):
        serial, parallel = (am.leave_one_out(history, n_jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(serial.curves, parallel.curves)


def test_strategies_that_share_a_folds_models_pick_as_they_do_alone():
    generator = np.random.default_rng(0)
    scores = am.make_artificial(12, 30).scores.reset_index(drop=True)
    scores = scores.mask(generator.random(scores.shape) < 0.2)
    history = am.History(scores, "minimize", generator.lognormal(size=scores.shape))
    strategies = {name: name for name in BY_NAME if name != "random"} | {"again": "auto"}
    result = am.leave_one_out(history, strategies, cost="seconds", datasets=[0])
    names = scores.loc[0].dropna().index
    for label, curve in result.curves.dropna().groupby("strategy"):
        search = am.Search(history.without([0]), strategies[label], names, "seconds")
        for name in curve.algorithm:
            assert search.ask() == name
            search.tell(name, scores.loc[0, name], history.seconds.loc[0, name])


@pytest.mark.parametrize("whole", [np.int64, np.uint8])
def test_numpy_integers_are_integers(whole):
    def curves(whole):
        options = {"datasets": 3, "max_evals": 4, "seed": 255, "seeds": 2, "n_jobs": 1}
        history = am.make_artificial(whole(20), whole(15), seed=whole(1))
        return am.leave_one_out(history, **{key: whole(n) for key, n in options.items()}).curves

    pd.testing.assert_frame_equal(curves(whole), curves(int))


def test_seconds_without_times_are_treated_as_by_a_search():
    history = am.make_artificial(5, 4)
    with pytest.warns(UserWarning, match="no times"):
        assert am.Search(history, cost="seconds").ask() == am.Search(history).ask()
    with pytest.warns(UserWarning, match="no times"):
        by_seconds = am.leave_one_out(history, ["auto"], cost="seconds")
    assert by_seconds.metrics.equals(am.leave_one_out(history, ["auto"]).metrics)


def test_differences_are_paired():
    result = am.leave_one_out(am.make_artificial(), {"a": "median", "b": "median", "c": "auto"})
    table = result.compare("a")
    assert table.loc["b"].tolist() == [0, 0, 0]
    assert table.low["c"] < table.difference["c"] < table.high["c"] < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": []}, "at least one"),
        ({"strategies": ["median", "median"]}, "same name"),
        ({"groups": [1]}, "1 entries for 3"),
        ({"groups": {"X": 1}}, "did you mean 'x'"),
        ({"datasets": []}, "nothing to replay"),
        ({"hide": 50}, "below 1"),
        ({"max_evals": 0}, "at least 1"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(am.InputError, match=message):
        am.leave_one_out(am.History(SCORES, "maximize"), **options)


def test_plots_show_the_mean_curves_and_names_as_text(tmp_path):
    history = am.History(SCORES, "maximize", SCORES)
    result = am.leave_one_out(history, {"$x^$": InOrder(), "_random": "random"})
    for kind, first in (("best", 14 / 3), ("regret", 2 / 3), ("seconds", 1)):
        figure = result.plot(kind)
        plots.save(figure, tmp_path / "figure.png")
        (axes,) = figure.axes
        assert axes.lines[0].get_ydata()[0] == pytest.approx(first)
        assert [text.get_text() for text in axes.get_legend().texts] == [r"\$x^\$", "_random"]
        assert len(axes.collections) == (2 if kind == "best" else 0)
