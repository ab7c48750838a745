"""Configurations beyond the catalogue, for a budget that outlasts it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from scipy.stats import loguniform, uniform

from activmetal.history import Configuration
from activmetal.sklearn.catalogue import Recipe
from activmetal.sklearn.learners import Boosting, Kernel, Learner, Network

FAMILIES_TUNED = 2
ROWS_PER_RUN = 20
"""More runs than one for so many validation rows would only find the luckiest."""


def _wholes(low: int, high: int) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


SPACES: dict[type[Learner], dict[str, Any]] = {
    Boosting: {
        "encoding": ["native", "encoded", "crossed", "flags", "text"],
        "rate": loguniform(0.02, 0.15),
        "leaves": _wholes(3, 255),
        "leaf_rows": _wholes(2, 100),
        "column_share": uniform(0.15, 0.85),
        "row_share": uniform(0.6, 0.4),
        "l2": loguniform(0.01, 50),
        "extra": [False, True],
        "smoothing": uniform(0, 20),
    },
    Network: {
        "encoding": ["standard", "soft", "ranks", "ramps", "soft-fine-ramps"],
        "units": _wholes(48, 256),
        "layers": [1, 2, 3],
        "rate": loguniform(0.0015, 0.012),
        "decay": loguniform(0.01, 1),
        "dropout": uniform(0, 0.3),
    },
    Kernel: {
        "encoding": ["standard", "soft", "ranks", "ramps", "fine-ramps"],
        "gaussian": [False, True],
        "width": loguniform(0.4, 6),
        "penalty": loguniform(0.002, 3),
        "stretch": [None, "columns", "directions"],
    },
}
_BY_NAME = {family.__name__.lower(): family for family in SPACES}


def space_around(ranked: list[Recipe]) -> list[dict[str, Any]]:
    """A branch for each of the first families among these configurations, the best first."""
    families = dict.fromkeys(type(each.learner) for each in ranked if type(each.learner) in SPACES)
    return [
        {"family": family.__name__.lower(), **SPACES[family]}
        for family in list(families)[:FAMILIES_TUNED]
    ]


def recipe_of(configuration: Mapping[str, Any]) -> Recipe:
    """What a point of the space stands for."""
    parameters = dict(configuration)
    family, encoding = _BY_NAME[parameters.pop("family")], parameters.pop("encoding")
    return Recipe(family(**parameters), encoding)


def configuration_of(recipe: Recipe) -> Configuration | None:
    """The inverse of `recipe_of`, or None if the recipe has more to it than the space can say."""
    learner: Any = recipe.learner
    if type(learner) not in SPACES:
        return None
    values = asdict(learner) | {"encoding": recipe.encoding}
    point = {name: values[name] for name in SPACES[type(learner)]}
    configuration = Configuration({"family": type(learner).__name__.lower(), **point})
    return configuration if recipe_of(configuration) == recipe else None
