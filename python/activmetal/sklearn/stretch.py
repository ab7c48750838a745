"""A last calibration. Models that stop early are cautious, and their mean is more so."""

from dataclasses import dataclass, replace
from typing import Self

from activmetal.sklearn.losses import Array, ClassLink, Link, Target, as_logits, link_for

TRUSTED_ROWS = 1000
"""What so many rows ask for is half followed. Far fewer would ask for noise."""


@dataclass(frozen=True)
class Stretch:
    """Moves predictions away from the constant one, or towards it, and keeps their order."""

    link: Link

    @classmethod
    def of(cls, predictions: Array, target: Target, whole: Target) -> Self:
        """The stretch that suits predictions of `target`, which is a part of the `whole` one."""
        link, trust = link_for(whole), len(target) / (len(target) + TRUSTED_ROWS)
        if isinstance(link, ClassLink):
            best = link.calibrated(as_logits(predictions), target)
            return cls(replace(link, slope=1 + trust * (best.slope - 1), pull=trust * best.pull))
        # The many small values of a skewed amount must not be pushed down to zero.
        pivot = 0 if whole.skewed else whole.constant[0]
        found, true = predictions[:, 0] - pivot, target.values - pivot
        spread = found**2 @ target.weights
        fitted = max(0, found * true @ target.weights / spread) if spread else 1
        slope = 1 + trust * (fitted - 1)
        return cls(replace(link, centre=pivot * (1 - slope), scale=slope))

    def __call__(self, predictions: Array) -> Array:
        """The stretched probabilities or quantities."""
        classes = isinstance(self.link, ClassLink)
        return self.link(as_logits(predictions) if classes else predictions)
