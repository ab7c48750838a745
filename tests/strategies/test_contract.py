"""What every strategy promises, whoever wrote it."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import activmetal as am
from activmetal.strategies import BY_NAME, ActiveCofiRank, Landmarks, Portfolio


class BestMean:
    def start(self, task):
        means = np.nan_to_num(task.scores).sum(axis=0)
        return lambda progress: means


STRATEGIES = [
    *BY_NAME,
    *(kind(loss) for kind in (ActiveCofiRank, Landmarks) for loss in ("ordinal", "ndcg")),
    Landmarks(chosen_by="portfolio"),
    Portfolio("range"),
]
pytestmark = pytest.mark.filterwarnings("ignore:the score of")
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES, ids=str)


@pytest.fixture(scope="module")
def scores():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(16, 3)) @ rng.normal(size=(3, 12)) + 0.3 * rng.normal(size=(16, 12))
    values[1:][rng.random((15, 12)) < 0.15] = np.nan
    return values


def picks(past, row, strategy, direction="maximize", **options):
    search = am.Search(am.History(past, direction), strategy, **options)
    while (name := search.ask()) is not None:
        search.tell(name, row[name])
    return [run.algorithm for run in search.runs]


@pytest.mark.parametrize(
    "strategy", [*STRATEGIES, BestMean()], ids=lambda s: str(s).split(" at")[0]
)
def test_each_candidate_is_picked_once(strategy, scores):
    assert sorted(picks(scores[1:], scores[0], strategy)) == list(range(12))
    assert sorted(picks(scores[1:], scores[0], strategy, candidates=[7, 2, 5])) == [2, 5, 7]


@every_strategy
def test_pending_and_failed_runs_are_not_offered_again(strategy, scores):
    search = am.Search(am.History(scores[1:], "maximize"), strategy)
    batch = [search.ask() for _ in range(5)]
    search.fail(batch[0])
    search.tell(batch[3], -5.0)
    rest = list(iter(search.ask, None))
    assert sorted(batch + rest) == list(range(12))
    assert (search.best.algorithm, search.best.score) == (batch[3], -5.0)


@every_strategy
def test_picks_ignore_units_and_direction(strategy, scores):
    expected = picks(scores[1:], scores[0], strategy)
    assert picks(-scores[1:], -scores[0], strategy, "minimize") == expected
    # A ranking loss has kinks, at which rounding decides; a power of two does not round.
    ranking_loss = getattr(strategy, "loss", "squared") != "squared"
    for scale, shift in [(1024, 0)] if ranking_loss else [(1e-9, 0), (37.0, -5.0), (1e9, 1e11)]:
        moved = scale * scores + shift
        assert picks(moved[1:], moved[0], strategy) == expected


@every_strategy
def test_telling_results_again_resumes_the_same_search(strategy, scores):
    order = picks(scores[1:], scores[0], strategy)
    for count in (1, 4, 8):
        resumed = am.Search(am.History(scores[1:], "maximize"), strategy)
        for name in order[:count]:
            resumed.tell(name, scores[0, name])
        assert resumed.ask() == order[count]


@every_strategy
@pytest.mark.parametrize(
    "past",
    [np.empty((0, 4)), np.empty((0, 0)), [[1, 4, 2, 3]], np.ones((3, 4)), np.full((3, 4), np.nan)],
    ids=["no rows", "nothing", "one row", "constant", "all missing"],
)
def test_a_thin_history_still_gives_a_whole_search(strategy, past):
    assert sorted(picks(past, [3, 1, 1, 2, 0, 9], strategy, candidates=range(6))) == list(range(6))


@every_strategy
@settings(max_examples=15)
@given(
    table=arrays(
        float,
        st.tuples(st.integers(1, 6), st.integers(1, 6)),
        elements=st.sampled_from([np.nan, 0.0, 1.0, 0.5, -3.0, 1e-9, 1e14, -1e90]),
    )
)
def test_any_history_gives_a_whole_search(strategy, table):
    order = picks(table[1:], np.nan_to_num(table[0]), strategy)
    assert sorted(order) == list(range(table.shape[1]))


@pytest.mark.slow
def test_a_seed_gives_the_same_picks_in_another_process():
    program = (
        "import activmetal as am\n"
        "history = am.make_artificial(seed=3)\n"
        "result = am.leave_one_out(history, datasets=history.scores.index[:3], hide=0.3)\n"
        "search = am.Search(history, 'random', seed=5)\n"
        "print(result.curves.algorithm.tolist(), list(iter(search.ask, None)))"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", program]) for _ in range(2))
    assert first == second


def test_a_strategy_sees_only_what_was_told(scores):
    seen = []

    class Spy:
        def start(self, task):
            assert np.array_equal(task.scores, scores[1:], equal_nan=True)

            def policy(progress):
                seen.append(np.count_nonzero(~np.isnan(progress.scores)))
                return -scores[0]

            return policy

    am.leave_one_out(am.History(scores, "maximize"), [Spy()], datasets=[0])
    assert seen == list(range(12))


@pytest.mark.parametrize(("strategy", "message"), [("cofirnk", "cofirank"), (BestMean, "object")])
def test_an_unusable_strategy_is_refused(strategy, message):
    with pytest.raises(am.InputError, match=message):
        am.Search(am.make_artificial(), strategy)
