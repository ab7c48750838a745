"""The published files behind the named histories: pinned, checked and cached."""

import hashlib
import os
from pathlib import Path

from activmetal.errors import InputError

# Sun-Hosoya, Guyon and Sebag (2018). StatLog is from the UCI repository, the OpenML runs are from
# Misir and Sebag (2017), and AutoML is the challenge of 2015-2016. No licence is stated.
PAPER = (
    "https://raw.githubusercontent.com/LishengSun/ActiveMetaLearn/"
    "1b2f3d025158382c64419ebdbf17cfe4982ba0e1/DATASETS"
)
# Yang, Akimoto, Kim and Udell (2019), BSD-3-Clause.
OBOE = (
    "https://raw.githubusercontent.com/udellgroup/oboe/"
    "9c5b47d890bfa88ce4c67ee1450d89961d55fa9f/oboe/defaults/Oboe"
)

FILES = {
    "paper/artificial.data": (
        f"{PAPER}/artificial/artificial.data",
        "8483f1fe55febbe0fd6463ec9c1c2cfd7094fa4970ee3bb798735fdbf61499e8",
    ),
    "paper/statlog.data": (
        f"{PAPER}/statlog/statlog.data",
        "fb7346ccd4f37c6cd67e952d4af5a68c2544d091a16113cbb9d26f883345c723",
    ),
    "paper/statlog_feat.name": (
        f"{PAPER}/statlog/statlog_feat.name",
        "a49ac0a3289c86e2394352fc0d5799cc38911c49c5af4d92e6ffb059fb6a3f2d",
    ),
    "paper/statlog_sample.name": (
        f"{PAPER}/statlog/statlog_sample.name",
        "35d92e532f208ed509f8f910cfb9bf7cfc186030e8b5ec026bcd72f4d5323303",
    ),
    "paper/AutoML.data": (
        f"{PAPER}/AutoML_sameLoss/AutoML.data",
        "e80ee86ecb5db7e9cf6a63677bbf2387fbe54b753320171becc1fb31f401e925",
    ),
    "paper/openml-ai-accuracy.csv": (
        f"{PAPER}/OpenML-Alors/openml-ai-accuracy.csv",
        "7800bcb7df15a92ef407e648078f1e8302beff02be3faa33c3d3d6d94f137b9f",
    ),
    "oboe/error_matrix.csv": (
        f"{OBOE}/error_matrix.csv",
        "d8c67fa3f8a01aa10cbe6711bed31f85653262e081eebe53f9e259f6a88c3f2e",
    ),
    "oboe/runtime_matrix.csv": (
        f"{OBOE}/runtime_matrix.csv",
        "f6c59a13bfbf2e56ae388f943b3960c205329b8a5cebb32510409d20d2611578",
    ),
}
"""Each file's place in a data folder, with its address and SHA-256."""


def fetch(name: str) -> Path:
    """A checked copy of the file: in ACTIVMETAL_DATA if that is set, or else in the cache."""
    url, sha256 = FILES[name]
    if folder := os.environ.get("ACTIVMETAL_DATA"):
        path = Path(folder).expanduser() / name
        if not path.is_file():
            raise InputError(f"ACTIVMETAL_DATA is set, but {path} is missing; get it from {url}")
        if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
            raise InputError(f"{path} is not the published file (wrong SHA-256); get it from {url}")
        return path

    import pooch

    cached = Path(os.environ.get("ACTIVMETAL_CACHE") or pooch.os_cache("activmetal")) / name
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", cached.name, cached.parent))
    except PermissionError as error:
        raise InputError(
            f"cannot write to {cached.parent}; set ACTIVMETAL_CACHE to a folder that you can"
        ) from error
    except (OSError, ValueError) as error:
        cause = type(error).__name__ if isinstance(error, OSError) else "wrong SHA-256"
        raise InputError(
            f"cannot download {url} ({cause}); try again online, or save it as FOLDER/{name} "
            "and set ACTIVMETAL_DATA=FOLDER (docs/input-files.md lists the other files)"
        ) from error
