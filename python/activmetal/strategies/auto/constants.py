"""The default strategy's few constants."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    order: float = 2.5
    dp: float = 0.7
    level: float = 1.1
    level_floor: float = 0.04
    sharpness: float = 2.3
    need: float = 2.0
    b0: float = 0.0
    novelty: float = 0.6
    regression: float = 0.6
    noise: float = 0.03
    thrift: float = 0.5
    overhead: float = 0.0005
    optimism: float = 0.3
    doubt: float = 0.5
