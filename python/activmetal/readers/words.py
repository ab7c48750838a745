"""What a heading says about its column or row."""

import re
from dataclasses import dataclass
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")


@lru_cache(maxsize=1 << 14, typed=True)  # Each heading is held against several vocabularies.
def words(name: object) -> tuple[str, ...]:
    return tuple(map(str.lower, _WORD.findall(str(name)[:200])))


@dataclass(frozen=True)
class Vocabulary:
    """Holds the names made of at least one `core` word, and otherwise only of `filler`.

    So "Avg. rank" is a summary, but "Mean Shift" and "svd(rank=10)" are not. The filler "0"
    stands for any number.
    """

    core: frozenset[str]
    filler: frozenset[str]

    def __contains__(self, name: object) -> bool:
        if self.core.isdisjoint(words(name)):
            return False
        found = {"0" if word.isdigit() else word for word in words(name)}
        if "datasets" in found:
            found.discard("0")  # As in "average of 38 datasets".
        return found - self.core <= self.filler


def _vocabulary(core: str, filler: str = "") -> Vocabulary:
    return Vocabulary(frozenset(core.split()), frozenset(filler.split()))


_DATASET = "dataset datasets data task tasks instance problem benchmark did datensatz"
_ALGORITHM = (
    "algorithm algorithms algo alg model models method methods classifier regressor estimator "
    "learner solver flow pipeline"
)
_METRIC = (
    "score scores result results value values accuracy acc error errors err loss rmse mse mae auc "
    "perf performance metric"
)
_NAMING = "name names id set tags params param openml"

DATASET = _vocabulary(_DATASET, _NAMING)
ALGORITHM = _vocabulary(_ALGORITHM, _NAMING)
CORNER = _vocabulary(f"{_DATASET} {_ALGORITHM} name id folds resamples", _NAMING)
"""What stands above a column of names."""
METRIC = _vocabulary(_METRIC, "test val valid validation cv mean balanced bal")
_REPEAT = "fold folds seed split resample resamples repetition repeat rep replicate run trial"
REPEAT = _vocabulary(
    f"{_REPEAT} random", f"0 id no index number state cv params param {_METRIC} test"
)
"""A column that numbers repeated runs, or that holds one of them."""
NOTES = _vocabulary("note notes comment comments remark remarks")
BOOKKEEPING = _vocabulary(
    "status runstatus state host node worker user date time timestamp seconds runtime duration "
    "note notes comment comments",
    "id name start end fit train run tags mlflow s",
)
SUMMARY = _vocabulary(
    "mean means average averages avg median std stdev stddev sd deviation variance rank ranks "
    "ranking total totals sum overall all min max minimum maximum best worst wins count oracle vbs "
    "geomean subtotal mittelwert durchschnitt summe gesamt moyenne promedio ø",
    f"{_METRIC} of on over across datasets tasks algorithms models methods standard dev grand "
    "geometric weighted row column",
)
DESCRIPTION = _vocabulary(
    "rows columns cols samples instances examples features attributes classes size params "
    "parameters flops flo id index unnamed seed fold repetition seconds runtime",
    "n nr no num number of train test m b k ps",
)
"""A column that describes a dataset, an algorithm or a run, and holds no scores."""
SETTING = frozenset(
    {"param", "params", "parameters", "hyperparameters", "config", "metric", "measure", "split"}
)
"""A word in a column that tells runs apart which must not be averaged."""
SPREAD = frozenset({"std", "stdev", "stddev", "sd", "se", "sem", "stderr", "ci", "rank", "time"})
"""The last word of a column that accompanies a score, as in svm_std."""
