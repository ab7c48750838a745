"""What a heading says about its column or row."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")


@lru_cache(maxsize=1 << 14, typed=True)  # Each heading is held against several vocabularies.
def words(name: object) -> tuple[str, ...]:
    """The words of a name, in lower case."""
    return tuple(map(str.lower, _WORD.findall(str(name)[:200])))


class Vocabulary:
    """Holds the names made of at least one `core` word, and otherwise only of `filler`.

    So "Avg. rank" is a summary, but "Mean Shift" and "svd(rank=10)" are not. The filler "0"
    stands for any number. Without `filler`, any other words may accompany a core word.
    """

    def __init__(self, core: str, filler: str | None = None) -> None:
        self.core = set(core.split())
        self.allowed = None if filler is None else self.core | set(filler.split())

    def __contains__(self, name: object) -> bool:
        if self.core.isdisjoint(found := words(name)):
            return False
        number = "of" if "datasets" in found else "0"  # As in "average of 38 datasets".
        return not self.allowed or {number if w.isdigit() else w for w in found} <= self.allowed


_DATASET = "dataset datasets data task tasks instance problem benchmark did datensatz"
_ALGORITHM = """algorithm algorithms algo alg model models method methods classifier regressor
    estimator learner solver flow pipeline"""
_METRIC = """score scores result results value values accuracy acc error errors err loss rmse mse
    mae auc perf performance metric"""
_NAMING = "name names id set tags params param config user attrs openml"
_FOLD = "fold folds split resample resamples repetition repeat rep replicate"
_NUMBERING = f"0 id no index idx number state cv params param config test outer {_METRIC}"

DATASET = Vocabulary(_DATASET, _NAMING)
ALGORITHM = Vocabulary(_ALGORITHM, _NAMING)
CORNER = Vocabulary(f"{_DATASET} {_ALGORITHM} name id folds resamples", _NAMING)
METRIC = Vocabulary(_METRIC, "test val valid validation cv mean balanced bal")
NOTES = Vocabulary("note notes comment comments remark remarks", "")
COUNTER = Vocabulary("unnamed index no nr", "0")

# The columns of a table with a row per run.
FOLD = Vocabulary(_FOLD, _NUMBERING)
REPEAT = Vocabulary(f"{_FOLD} seed random run trial", _NUMBERING)
STATUS = Vocabulary("status runstatus state failed crashed success ok", "run trial job info is")
EXIT_CODE = Vocabulary("exit exitcode returncode", "code status")
FINISHED = Vocabulary("ok finished complete completed success successful succeeded done terminated")
UNFINISHED = Vocabulary("running pending scheduled waiting queued pruned paused skipped")
FAILED = Vocabulary(
    """failed fail failure killed crashed crash error errored timeout timed memout oom memory
    aborted cancelled canceled diverged not"""
)
SETTING = Vocabulary(
    """param params parameters hyperparameters config configuration setup setting settings metric
    measure budget limit max"""
)
MEASUREMENT = Vocabulary(
    f"""{_METRIC} metrics f precision recall roc auroc logloss kappa mcc brier r mape ndcg rank std
    seconds secs runtime duration elapsed memory"""
)
BOOKKEEPING = Vocabulary(
    """uuid uri url path mlflow host hostname node worker user date datetime time timestamp started
    finished created updated note notes comment comments message exception traceback unnamed"""
)
IDENTIFIER = Vocabulary("id number index run job trial", "name experiment")
TRACKING = Vocabulary("name duration pid logdir checkpoint tag system wandb")
COUNT = Vocabulary("samples features components df")

# The columns and rows that hold numbers, but no scores.
SUMMARY = Vocabulary(
    """mean means average averages avg median std stdev stddev sd deviation variance rank ranks
    ranking total totals sum overall all min max minimum maximum best worst wins count oracle vbs
    geomean subtotal mittelwert durchschnitt summe gesamt moyenne promedio ø""",
    f"""{_METRIC} of on over across datasets tasks algorithms models methods standard dev grand
    geometric weighted row column""",
)
DESCRIPTION = Vocabulary(
    """rows columns cols samples instances examples features attributes classes size params
    parameters flops flo id index unnamed seed fold repetition seconds runtime dimensions dims dim
    dimensionality length outlier outliers anomaly anomalies missing imbalance sparsity year""",
    "n nr no num number of train test m b k ps perc percent percentage pct ratio rate class values",
)
SPREAD = Vocabulary("std stdev stddev sd se sem stderr ci rank time")
