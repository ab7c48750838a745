"""Texts as TF-IDF weights of words or of runs of characters, in any script.

All texts of a column are hashed at once, as one array of code points, which is many times
faster than a tokeniser that visits each in Python.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from activmetal.sklearn.features.table import (
    Encoder,
    Table,
    TrainingTable,
    columns_of,
    no_columns,
)
from activmetal.sklearn.learners import Matrix
from activmetal.sklearn.losses import Array, Rows

BITS = 20
MIX = np.uint64(0x9E3779B97F4A7C15)
UNSPACED = 0x2E80
"""From here on are the scripts, such as Chinese, in which a character is taken as a word."""
MOST_TERMS, COMMON_TERMS, TOPICS = 60_000, 600, 32
SHORTEST_CUT, LONGEST_CUT = 30, 20_000
TEXTS_AT_ONCE = 5000

Terms = Iterator[tuple[Array, Array]]
"""Arrays of hashes, each with the row of every hash."""


def words(texts: list[str]) -> Terms:
    """Words and marks in lower case, alone and in pairs."""
    points, rows = _code_points([text.lower() for text in texts])
    characters = points.view("U1")
    joins = np.strings.isalnum(characters) & (points < UNSPACED)
    visible = ~np.strings.isspace(characters)
    first = ~(joins & np.roll(joins, 1))[visible]
    if not len(starts := np.flatnonzero(first)):
        return
    places = np.arange(len(first)) - starts[np.cumsum(first) - 1]
    letters = _mixed(points[visible] + (places.astype(np.uint64) << np.uint64(32)))
    yield from _runs(np.add.reduceat(letters, starts), rows[visible][starts], (1, 2))


def characters(texts: list[str]) -> Terms:
    """Runs of two to four characters, as they are written."""
    points, rows = _code_points(texts)
    return _runs(points.astype(np.uint64), rows, (2, 3, 4))


class Weights(Encoder):
    """The TF-IDF weights of the terms that occur in two texts or more.

    Args:
        terms: `words` or `characters`.
        cost: The time that a character takes, relative to `words`. Texts are cut to fit the time.
    """

    def __init__(self, terms: Callable[[list[str]], Terms], cost: float = 1) -> None:
        self.terms, self.cost = terms, cost

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        names = columns_of(table, "text")
        self.columns, blocks = {}, []
        for name in names:
            texts = table.frame[name].tolist()
            cut = _cut(texts, table.characters / self.cost / len(names))
            counts = self._counts(texts, cut)
            found = np.bincount(counts.indices, minlength=1)
            kept = np.flatnonzero(found >= 2)
            kept = np.sort(kept[np.argsort(-found[kept], kind="stable")[:MOST_TERMS]])
            rarity = (1 + np.log(len(texts) / found[kept])).astype(np.float32)
            self.columns[name] = cut, kept.astype(np.int32), rarity
            blocks.append(_weighted(counts[:, kept], rarity))
        return sparse.hstack(blocks, "csr") if blocks else no_columns(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        blocks = [
            _weighted(self._counts(table.frame[name].tolist(), cut)[:, kept], rarity)
            for name, (cut, kept, rarity) in self.columns.items()
        ]
        return sparse.hstack(blocks, "csr") if blocks else no_columns(table)

    def _counts(self, texts: list[str], cut: int) -> Matrix:
        chunks = []
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            chunk = [text[:cut] for text in texts[start : start + TEXTS_AT_ONCE]]
            cells = [rows << BITS | _bucket(hashes) for hashes, rows in self.terms(chunk)]
            cell, count = np.unique(np.concatenate([np.empty(0, int), *cells]), return_counts=True)
            ends = np.searchsorted(cell, np.arange(len(chunk) + 1) << BITS).astype(np.int32)
            parts = count.astype(np.float32), (cell % 2**BITS).astype(np.int32), ends
            chunks.append(sparse.csr_array(parts, (len(chunk), 2**BITS)))
        return sparse.vstack(chunks, "csr")


class CommonWords(Encoder):
    """The weights of the commonest words, which are few enough for trees."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        weights = sparse.csr_array(table.block("words"))
        found = np.bincount(weights.indices, minlength=weights.shape[1])
        self.columns = np.sort(np.argsort(-found, kind="stable")[:COMMON_TERMS])
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        return table.block("words")[:, self.columns]


class Topics(Encoder):
    """The main directions of the words' weights."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        weights = table.block("words")[:: 1 + len(table) // 10_000]
        self.directions = np.empty((weights.shape[1], 0), np.float32)
        if count := min(TOPICS, *weights.shape):
            _, sizes, directions = randomized_svd(weights, count, n_iter=1, random_state=0)
            scale = 0.5 * weights.shape[0] ** 0.5 / (np.median(sizes) + 0.1 * sizes[0] + 1e-9)
            self.directions = np.ascontiguousarray(scale * directions.T, np.float32)
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        return table.block("words") @ self.directions


def _code_points(texts: list[str]) -> tuple[Array, Array]:
    """All the texts, each between two spaces, and the row of each code point."""
    joined = " " + "  ".join(texts) + " "
    rows = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
    return np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4"), rows


def _runs(items: Array, rows: Array, lengths: tuple[int, ...]) -> Terms:
    hashes = items
    for length in range(1, min(max(lengths), len(items)) + 1):
        if length > 1:
            hashes = _mixed(hashes[:-1]) + items[length - 1 :]
        if length in lengths:
            within = rows[: len(hashes)] == rows[length - 1 :]
            yield hashes[within], rows[length - 1 :][within]


def _mixed(values: Array) -> Array:
    values = values * MIX
    return np.asarray((values ^ values >> np.uint64(32)) * MIX)


def _bucket(hashes: Array) -> Array:
    return np.asarray((hashes * MIX >> np.uint64(64 - BITS)).astype(np.int64))


def _cut(texts: list[str], most: float) -> int:
    """The length at which to cut each text, so that `most` characters are left in all."""
    lengths, cut = np.array([len(text) for text in texts]), LONGEST_CUT
    while cut > SHORTEST_CUT and np.minimum(lengths, cut).sum() > most:
        cut = int(0.8 * cut)
    return cut


def _weighted(counts: Matrix, rarity: Array) -> Matrix:
    counts.data = (1 + np.log(counts.data)) * rarity[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    counts.data /= np.sqrt(np.bincount(rows, counts.data**2)).astype(np.float32)[rows]
    return counts
