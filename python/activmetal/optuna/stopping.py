"""Ending a study whose objective makes one choice, once each choice has a trial."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from optuna import Study
from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from activmetal.optuna.trials import all_trials, as_choice, intended, stamp


class Stopper:
    """Counts this process's trials, as those that have not chosen yet will each take a choice.

    Args:
        expected: The parameters that the objective is thought to have, which may be none.
    """

    def __init__(self, expected: Collection[str]) -> None:
        self._expected = expected
        self._ended: dict[Any, bool] = {}

    def begin(self, study: Study, trial: FrozenTrial) -> None:
        """Let no further trial start, if this one will take the last choice beside others."""
        self._ended[stamp(trial)] = False
        self.stop_beside_others(study)

    def end(self, study: Study, trial: FrozenTrial) -> None:
        """Stop if nothing is left for another trial."""
        self._ended[stamp(trial)] = True
        if len(trial.params) < 2:
            self._stop_if_done(study)

    def stop_beside_others(self, study: Study) -> bool:
        """The same, but only while several trials are running. Returns whether it has stopped."""
        return list(self._ended.values()).count(False) > 1 and self._stop_if_done(study)

    def _stop_if_done(self, study: Study) -> bool:
        trials = all_trials(study)
        names = {name for trial in trials for name in trial.params}
        if len(names) != 1 or not names.issuperset(self._expected):
            return False
        [name] = names
        offered = [trial.distributions[name] for trial in trials if trial.params][-1]
        if not isinstance(offered, CategoricalDistribution):
            return False
        taken, undecided, ended = [], 0, 0
        for trial in trials:
            if trial.state == TrialState.WAITING:
                return False
            over = trial.state.is_finished() or self._ended.get(stamp(trial), False)
            if name in (params := trial.params if over else intended(trial)):
                taken.append(as_choice(params[name]))
                ended += over
            elif not over and stamp(trial) in self._ended:
                undecided += 1
        if sum(as_choice(choice) not in taken for choice in offered.choices) > undecided:
            return False
        # A running trial may yet ask for another parameter; one that did not is little evidence.
        if ended < min(2, len(offered.choices)):
            return False
        try:
            study.stop()
        except RuntimeError:  # Outside `optimize` nothing can stop.
            return False
        return True
