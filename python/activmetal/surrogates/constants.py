"""The default strategy's constants."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """One setting for every history. `benchmarks/tune.py` chooses it."""

    order: float = 1.09
    """How fast a past row loses weight when it orders the algorithms seen unlike the new row."""
    level: float = 1.55
    """How fast it loses weight when its scores lie at another level."""
    sharpness: float = 2.1
    """How much a row's vote favours its very best algorithms over its good ones."""
    need: float = 2.1
    """How much louder a row votes while the algorithms tried are poor on it."""
    novelty: float = 0.7
    """The weight of differing from every algorithm tried."""
    lead: float = 0.42
    """The weight of the predicted lead over the best so far."""
    growth: float = 0.2
    """The power of the number of scores by which that weight grows."""
