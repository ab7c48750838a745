"""Every block by name, and the sets of them that configurations take."""

from collections.abc import Callable
from functools import partial

from activmetal.sklearn.features.categories import Codes, Counts, Effects, Flags, Means, SparseFlags
from activmetal.sklearn.features.levels import FEW_LEVELS, Crosses, Levels, Wholes
from activmetal.sklearn.features.numbers import Holes, Numbers, Ramps, Ranks, Soft, Standard
from activmetal.sklearn.features.table import Encoder
from activmetal.sklearn.features.texts import CommonWords, Topics, Weights, characters, words

BLOCKS: dict[str, Callable[[], Encoder]] = {
    "numbers": Numbers,
    "holes": Holes,
    "standard": Standard,
    "soft": Soft,
    "ranks": Ranks,
    "ramps": partial(Ramps, 6),
    "fine ramps": partial(Ramps, 16),
    "levels": Levels,
    "wholes": Wholes,
    "crosses": Crosses,
    "codes": partial(Codes, float("inf")),
    "few codes": partial(Codes, FEW_LEVELS),
    "flags": Flags,
    "level flags": partial(SparseFlags, "levels"),
    "many flags": partial(SparseFlags, "levels", FEW_LEVELS),
    "whole flags": partial(SparseFlags, "wholes"),
    "cross flags": partial(SparseFlags, "crosses"),
    "counts": partial(Counts, "levels", FEW_LEVELS),
    "whole counts": partial(Counts, "wholes"),
    "means": partial(Means, "levels", FEW_LEVELS),
    "whole means": partial(Means, "wholes"),
    "cross means": partial(Means, "crosses"),
    "level effects": partial(Effects, ("many flags", "whole flags"), 8),
    "words": partial(Weights, words),
    "characters": partial(Weights, characters, 4),
    "common words": CommonWords,
    "topics": Topics,
    "word effects": partial(Effects, ("words",), 1.5),
    "character effects": partial(Effects, ("characters",), 1.5),
}

CODE_BLOCKS = ("codes", "few codes")
"""The blocks that hold numbers of categories. Such a block comes first."""

_ENCODED = ("means", "counts", "whole means", "whole counts", "word effects")
_DENSE = ("holes", "flags", *_ENCODED, "level effects", "topics")
_SPARSE = ("holes", "level flags", "whole flags")

ENCODINGS: dict[str, tuple[str, ...]] = {
    # For boosting, which takes holes and codes.
    "native": ("codes", "numbers", "word effects"),
    "encoded": ("few codes", "numbers", *_ENCODED),
    "crossed": ("few codes", "numbers", *_ENCODED, "level effects", "cross means"),
    "flags": ("numbers", "flags", *_ENCODED, "level effects", "topics"),
    "text": ("few codes", "numbers", *_ENCODED, "character effects", "common words"),
    # Dense, scaled and without holes.
    "standard": ("standard", *_DENSE),
    "soft": ("soft", *_DENSE),
    "ranks": ("ranks", *_DENSE, "cross means"),
    "ramps": ("soft", "ramps", *_DENSE),
    "fine-ramps": ("fine ramps", *_DENSE),
    "soft-fine-ramps": ("soft", "fine ramps", *_DENSE),
    # For linear models, which take any number of sparse columns.
    "sparse-words": ("ramps", *_SPARSE, "words"),
    "sparse-characters": ("ramps", *_SPARSE, "words", "characters"),
    "sparse-crossed": ("ramps", *_SPARSE, "cross flags", "words"),
}
"""Saved models name their encodings, so one that is here must keep its blocks."""
