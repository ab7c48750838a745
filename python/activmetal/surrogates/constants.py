"""The default strategy's constants."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """One setting for every history. `benchmarks/tune.py` chooses it."""

    order: float = 1.09
    """How fast a past row loses weight when it orders the algorithms seen unlike the new row."""
    level: float = 1.24
    """How fast it loses weight when its scores lie at another level."""
    sharpness: float = 1.99
    """How much a row's vote favours its very best algorithms over its good ones."""
    need: float = 1.7
    """How much louder a row votes while the algorithms tried are poor on it."""
    novelty: float = 0.58
    """The weight of differing from every algorithm tried."""
    lead: float = 0.52
    """The weight of the predicted lead over the best so far."""
    cost_weight: float = 0.6
    """The weight of the predicted time, when the cost is seconds."""
