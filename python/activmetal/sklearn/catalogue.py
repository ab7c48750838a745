"""The configurations that `ActiveClassifier` and `ActiveRegressor` choose from.

The shipped histories have a column for each name. A changed configuration needs a new history.
"""

from dataclasses import dataclass

from activmetal.sklearn.features.blocks import ENCODINGS
from activmetal.sklearn.learners import Boosting, Forest, Kernel, Learner, Linear, Network
from activmetal.sklearn.losses import Target
from activmetal.sklearn.target import Task


@dataclass(frozen=True)
class Recipe:
    """A learner, the encoding of its features, and whether it learns the target's logarithm."""

    learner: Learner
    encoding: str
    log: bool = False

    @property
    def blocks(self) -> tuple[str, ...]:
        """The names of the blocks of features that it takes."""
        return ENCODINGS[self.encoding]


FIRST = "boosting-leaves20"
"""Fast and strong on nearly any table, so there is a good model from the start."""

_SHARED = {
    FIRST: Recipe(Boosting(0.07, 20, 5, 0.8, smoothing=10), "encoded"),
    "boosting-leaves3": Recipe(Boosting(0.15, 3, 10, 0.4, 0.7), "flags"),
    "boosting-leaves6": Recipe(Boosting(0.07, 6, 20, 0.3, 0.8, 5), "flags"),
    "boosting-leaves8-native": Recipe(Boosting(0.08, 8, 3, 0.9, 0.8, smoothing=10), "native"),
    "boosting-leaves16-text": Recipe(Boosting(0.06, 16, 10, 0.35), "text"),
    "boosting-leaves48-native": Recipe(Boosting(0.07, 48, 5, 0.55, smoothing=10), "native"),
    "boosting-leaves63-crossed": Recipe(Boosting(0.06, 63, 40, 0.5, l2=10), "crossed"),
    "boosting-leaves160": Recipe(Boosting(0.06, 160, 5, 0.65, l2=3, smoothing=10), "encoded"),
    "extra-boosting-leaves8": Recipe(Boosting(0.12, 8, 5, 0.6, 0.8, 3, extra=True), "flags"),
    "extra-boosting-leaves48": Recipe(Boosting(0.08, 48, 3, 0.8, extra=True), "flags"),
    "linear-boosting-leaves8": Recipe(Boosting(0.1, 8, 30, 0.7, l2=3, linear=True), "soft"),
    "extra-trees-leaf1": Recipe(Forest(True, 0.6, 1), "soft"),
    "forest-leaf3": Recipe(Forest(False, 0.25, 3), "soft"),
    "linear": Recipe(Linear(), "standard"),
    "linear-ranks": Recipe(Linear(), "ranks"),
    "linear-ramps": Recipe(Linear(), "ramps"),
    "linear-words": Recipe(Linear(30), "sparse-words"),
    "linear-characters": Recipe(Linear(10, squared=True), "sparse-characters"),
    "linear-crossed": Recipe(Linear(100), "sparse-crossed"),
    "kernel-laplace": Recipe(Kernel(False, 2, 0.6), "fine-ramps"),
    "kernel-laplace-columns": Recipe(Kernel(False, 2, 0.05, "columns"), "soft"),
    "kernel-laplace-directions": Recipe(Kernel(False, 3, 0.02, "directions"), "standard"),
    "kernel-gauss-narrow": Recipe(Kernel(True, 0.7, 3), "soft"),
    "kernel-gauss-wide": Recipe(Kernel(True, 2, 0.5), "standard"),
    "network-64": Recipe(Network(64, 1, 0.008, 0.3, 0.1), "soft"),
    "network-128x2": Recipe(Network(128, 2, 0.005, 0.05), "standard"),
    "network-96x2-ranks": Recipe(Network(96, 2, 0.004, 0.2, 0.2), "ranks"),
    "network-96x3-ramps": Recipe(Network(96, 3, 0.005, 0.1, 0.1), "ramps"),
    "network-64-fine-ramps": Recipe(Network(64, 1, 0.01, 0.3, 0.1), "soft-fine-ramps"),
    "network-64x2-fine-ramps": Recipe(Network(64, 2, 0.007, 0.2, 0.1), "soft-fine-ramps"),
}

CATALOGUES: dict[Task, dict[str, Recipe]] = {
    "classification": _SHARED,
    "regression": _SHARED
    | {
        "boosting-huber": Recipe(Boosting(0.1, 12, 10, 0.5, objective="huber"), "encoded"),
        "boosting-poisson": Recipe(Boosting(0.12, 20, 10, 0.5, objective="poisson"), "encoded"),
        "boosting-log": Recipe(Boosting(0.07, 20, 5, 0.7, smoothing=10), "native", log=True),
        "linear-ramps-log": Recipe(Linear(), "ramps", log=True),
        "kernel-laplace-columns-log": Recipe(Kernel(False, 2, 0.05, "columns"), "soft", log=True),
        "network-64x2-log": Recipe(Network(64, 2, 0.007, 0.1, 0.05), "soft-fine-ramps", log=True),
    },
}


FOR_TEXT = ("linear-characters", "linear-words", "boosting-leaves16-text")
"""On a table without text, these only repeat other configurations."""


def catalogue(target: Target, rows: float, *, texts: bool = True) -> dict[str, Recipe]:
    """The configurations that suit this target, with that many training rows."""
    return {
        name: recipe
        for name, recipe in CATALOGUES[task_of(target)].items()
        if (target.skewed or not recipe.log)
        and (texts or name not in FOR_TEXT)
        and rows <= recipe.learner.most_rows
    }


def openers(*, large: bool) -> list[str]:
    """What to run first, as far as it suits the table, before the history is asked.

    The history says which configuration is likely to be best alone, and those are often alike.
    These err differently, so a few of them make most of an ensemble's gain. A large table has rows
    enough for large trees, and for combinations of its codes.
    """
    return [
        "boosting-leaves63-crossed" if large else FIRST,
        "linear-characters",
        "boosting-leaves16-text",
        "network-64x2-fine-ramps",
        "boosting-log",
        "boosting-leaves48-native",
        FIRST,
    ]


def task_of(target: Target) -> Task:
    """The name of the catalogue, and of the shipped history, for this target."""
    return "classification" if target.classes else "regression"
