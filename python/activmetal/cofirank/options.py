"""Turning `CofiRank`'s parameters into the solver's options."""

import os
from collections.abc import Mapping
from typing import Any

from activmetal._cofirank import Loss, Options, Scores, Solver
from activmetal.errors import InputError
from activmetal.text import nearest

DEFAULT_REG = {"squared": 5.0, "ordinal": 5.0, "ndcg": 0.5}
"""For standardised scores. Chosen by held-out quality; see benchmarks/solver_quality.py."""

_CHOICES: dict[str, Mapping[str, object]] = {"loss": Loss.__members__, "solver": Solver.__members__}
_KINDS = {bool: "True or False", int: "a whole number in range", float: "a number"}


def require_choice(name: str, value: object) -> None:
    """Raise `InputError` unless `value` names a "loss" or a "solver", as `name` says."""
    if not isinstance(value, str) or value not in _CHOICES[name]:
        raise InputError(f"unknown {name} {value!r}; {nearest(value, _CHOICES[name])}")


def default_reg(loss: str, scores: Scores) -> float:
    """The λ at which scores in any unit give the same fit."""
    require_choice("loss", loss)
    # NDCG maps each row onto relevances, so it has no unit.
    reg = DEFAULT_REG[loss] * (1 if loss == "ndcg" else scores.spread)
    return min(max(reg, 1e-30), 1e30)


def solver_options(params: Mapping[str, Any], warm: bool = False) -> Options:
    """Checked options, with each None replaced by its default."""
    values = dict(params)
    for name, choices in _CHOICES.items():
        require_choice(name, params[name])
        values[name] = choices[params[name]]
    if values["reg"] is None:
        values["reg"] = DEFAULT_REG[params["loss"]]
    if values["col_reg"] is None:
        values["col_reg"] = values["reg"]
    if values["tol"] is None:
        values["tol"] = _default_tol(params, warm)
    if values["ndcg_k"] is None:
        values["ndcg_k"] = 0
    if values["n_threads"] is None:
        values["n_threads"] = _usable_cores()

    options = Options()
    for name, value in values.items():
        try:
            setattr(options, name, value)
        except TypeError:
            kind = _KINDS[type(getattr(options, name))]
            raise InputError(f"{name} must be {kind}, not {value!r}") from None
    options.validate()
    return options


def _default_tol(params: Mapping[str, Any], warm: bool) -> float:
    if params["solver"] == "bundle" or params["loss"] != "squared":
        return 1e-3
    # A warm start follows a small change, whose effect a coarse tolerance would miss.
    return 1e-8 if warm else 2e-5


def _usable_cores() -> int:
    """This process's cores, or fewer if a pool such as joblib's has limited its workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores or 1, int(limit)) if limit.isdecimal() and int(limit) > 0 else cores or 1
