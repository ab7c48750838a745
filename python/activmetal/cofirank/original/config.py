"""Configuration files: a `TYPE KEY VALUE` line per setting, and `//` for comments."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from activmetal.cofirank import CofiRank
from activmetal.cofirank.options import solver_options
from activmetal.cofirank.original.lsvm import NUMBER, numbered_lines, quoted
from activmetal.errors import InputError
from activmetal.text import nearest


class Key(NamedTuple):
    """A setting's type and default, and the values that it may take."""

    kind: type
    default: object = None
    parameter: str | None = None  # of CofiRank
    choices: tuple[str, ...] = ()


LOSSES = {"REGRESSION": "squared", "ORDINAL": "ordinal", "NDCG": "ndcg"}

KEYS = {
    "cofibmrm.DtrainFile": Key(str),
    "cofibmrm.DtestFile": Key(str),
    "cofibmrm.DtrainStrongFile": Key(str),
    "cofibmrm.DtestStrongFile": Key(str),
    "cofibmrm.evaluation": Key(str, "WEAK", choices=("WEAK", "STRONG")),
    "cofi.outfolder": Key(str),
    "cofi.loss": Key(str, "REGRESSION", choices=tuple(LOSSES)),
    "cofi.dimW": Key(int, 10, "rank"),
    "cofi.userphase.lambda": Key(float, 10.0, "reg"),
    "cofi.moviephase.lambda": Key(float, 10.0, "col_reg"),
    "cofi.minIterations": Key(int, 1, "min_iter"),
    "cofi.maxIterations": Key(int, 100, "max_iter"),
    "bmrm.maxNumberOfIterations": Key(int, 70, "bundle_max_iter"),
    "bmrm.minRelativeProgress": Key(float, 0.02, "bundle_tol"),
    "cofi.useUserOffset": Key(bool, False, "row_offsets"),
    "cofi.useMovieOffset": Key(bool, False, "col_offsets"),
    "cofi.useGraphKernel": Key(bool, False, "graph_kernel"),
    "cofi.useAdaptiveRegularization": Key(bool, False),
    "cofi.adaptiveRegularization.uExponent": Key(float, 1.0, "adaptive_exponent"),
    "loss.ndcg.trainK": Key(int, 10, "ndcg_k"),
    "loss.ndcg.c_exponent": Key(float, -0.25, "ndcg_exponent"),
    "cofi.storeModel": Key(bool, False),
    "cofi.storeF": Key(bool, False),
    "cofi.eval.evaluateOnTestSet": Key(bool, True),
    "cofi.eval.evaluateOnTrainSet": Key(bool, True),
    "cofi.eval.mse": Key(bool, True),
    "cofi.eval.ndcg": Key(bool, False),
    "cofi.eval.ndcg.k": Key(int, 10),
    "cofi.eval.norm": Key(bool, False),
    "cofi.eval.binary": Key(bool, False),
    # The original's other methods and measures, which must stay off.
    "cofi.codePath": Key(str, "default", choices=("default",)),
    "cofi.iterator": Key(str, "SPARSE", choices=("SPARSE",)),
    "cofi.regularizer": Key(str, "L2", choices=("L2",)),
    "cofi.useSigmaRegularizer": Key(int, 0, choices=("0",)),
    "cofi.kdd09.bmrmqueryphase": Key(int, 0, choices=("0",)),
    "cofi.eval.brmse": Key(int, 0, choices=("0",)),
    "cofi.eval.ir": Key(int, 0, choices=("0",)),
}

OTHER_STOPS = {
    "cofi.allowedDivergence": Key(float, 0.1),
    "bmrm.minProgress": Key(float, 0.01),
    "bmrm.minOptimProgress": Key(float, -1.0),
    "bmrm.minRelativeOptimProgress": Key(float, 0.02),
}
"""Stopping rules of the original that the solver here replaces with its own."""
KEYS |= OTHER_STOPS

WITHOUT_EFFECT = (
    "cofibmrm.format",
    "cofi.useOffset",
    "cofi.storeU",
    "cofi.storeM",
    "cofi.minProgress",
    "cofi.adaptiveRegularization.wExponent",
    "bmrm.gammaTol",
    "bmrm.epsilonTol",
    "bmrm.maxIter",
    "cofi.minRelativeProgress",
    # Other routes to the same objective.
    "cofi.solver",
    "cofi.sequentialuserphase",
    "bmrm.innerSolver",
    "sgd.initialStepSize",
    "sgd.maxNumberOfIterations",
    "sgd.minRelativeProgress",
    # These belong to a loss and an iterator that are refused.
    "loss.weightedSoftMargin.negativeWeight",
    "loss.weightedSoftMargin.positiveWeight",
    "cofi.iterator.dense.defaultvalue",
)

_TYPE_NAMES = {bool: "int", int: "int", float: "double", str: "string"}
_COMMENT = re.compile(r"^\s*//.*|\s//(\s.*)?$")  # a path may start with two slashes


@dataclass(frozen=True)
class Config:
    """Every key's value, and the line of each one that the file sets."""

    path: Path
    values: dict[str, Any]
    lines: dict[str, int]

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def error(self, key: str, message: str) -> InputError:
        """An error about a key, with the file and the line that sets it."""
        line = f", line {self.lines[key]}" if key in self.lines else ""
        return InputError(f"{self.path}{line}: {key}: {message}")

    def required(self, key: str) -> str:
        """The path that a key gives. Raises `InputError` if the file does not set it."""
        if self[key] is None:
            raise self.error(key, f"it is needed; add the line 'string {key} PATH'")
        return str(self[key])

    def model(self) -> CofiRank:
        """The model that the settings describe."""
        unused = {
            "adaptive_exponent": not self["cofi.useAdaptiveRegularization"],
            "ndcg_k": self["cofi.loss"] != "NDCG",
            "ndcg_exponent": self["cofi.loss"] != "NDCG",
        }
        model = CofiRank(loss=LOSSES[self["cofi.loss"]])
        for name, key in KEYS.items():
            if key.parameter and not unused.get(key.parameter):
                try:
                    solver_options(model.set_params(**{key.parameter: self[name]}).get_params())
                except InputError as error:
                    raise self.error(name, str(error).partition(" ")[2]) from None
        return model

    def notes(self) -> list[str]:
        """A remark on each stopping rule that the file changes in vain."""
        remark = "not used, as the solver has stopping rules of its own; see cofi.maxIterations"
        changed = (name for name, key in OTHER_STOPS.items() if self[name] != key.default)
        return [str(self.error(name, remark)) for name in changed]

    def text(self) -> str:
        """A file with all the settings in force."""
        values = {k: int(v) if isinstance(v, bool) else v for k, v in self.values.items()}
        return "".join(
            f"{_TYPE_NAMES[KEYS[name].kind]} {name} {value}\n"
            for name, value in values.items()
            if value is not None and name not in OTHER_STOPS
        )


def read_config(path: str | Path) -> Config:
    """Read a configuration. If a key is set twice, the later line counts.

    Raises:
        InputError: For a malformed line, an unknown key or a bad value. The message names the line.
    """
    config = Config(Path(path), {name: key.default for name, key in KEYS.items()}, {})
    for number, line in numbered_lines(config.path):
        words = _COMMENT.sub("", line.strip()).split(maxsplit=2)
        if not words:
            continue
        if len(words) < 3 or words[0].lower() not in _TYPE_NAMES.values():
            raise InputError(
                f"{path}, line {number}: expected 'int', 'double' or 'string', a key and a value, "
                f"not {quoted(line.strip())}"
            )
        _, name, value = words
        if name in WITHOUT_EFFECT:
            continue
        if name not in KEYS:
            advice = nearest(name[:100], [*KEYS, *WITHOUT_EFFECT])
            raise InputError(f"{path}, line {number}: unknown key {quoted(name)}; {advice}")
        config.lines[name] = number
        try:
            config.values[name] = _parse(value.strip(), KEYS[name])
        except InputError as error:
            raise config.error(name, str(error)) from None
    return config


def _parse(text: str, key: Key) -> object:
    if key.kind is str and not key.choices:
        if "\0" in text:
            raise InputError("a path cannot hold a null character")
        return text
    text = text.partition("//")[0].rstrip()
    if key.choices:
        for choice in key.choices:
            if choice.upper() == text.upper():
                return key.kind(choice)
        raise InputError(f"must be {' or '.join(key.choices)}, not {quoted(text)}")
    if not re.fullmatch(NUMBER, text):
        raise InputError(f"must be a number, not {quoted(text)}")
    number = float(text)
    if key.kind is bool and number not in (0, 1):
        raise InputError(f"must be 0 or 1, not {quoted(text)}")
    if key.kind is int and not (number.is_integer() and 0 <= number < 2**31):
        raise InputError(f"must be a whole number from 0 to {2**31 - 1}, not {quoted(text)}")
    return key.kind(number)
