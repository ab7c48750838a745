"""A search's results on disk: a header, then a line of JSON for each, only ever appended."""

import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from copy import copy
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from activmetal.atomic import exclusive
from activmetal.errors import InputError
from activmetal.history import Configuration
from activmetal.runners.run import Run, finite

MARK = "activmetal_journal"
OPENING = f'{{"{MARK}": '.encode()
STORED = ("algorithm", "score", "seconds", "cause", "details")
PATIENCE_SECONDS = 3600

Event = Literal["ask", "cancel", "reopen"]


class Entry(NamedTuple):
    """The search's seconds so far, with a result, with an event about a run, or alone."""

    elapsed: float
    run: Run | None = None
    event: Event | None = None


class Journal:
    """Anyone may read the file. A writer takes a lock, and must have read all that is there.

    Args:
        path: The file, which is made if it is missing.
        subject: Anything that JSON can hold and that says what is being searched, such as the
            dataset's name. A file with another subject is refused.
        shared: Whether several searches take turns with the file. Each then records its asks,
            waits for the lock, and learns what the others did, so no two make the same pick.
    """

    def __init__(
        self, path: str | os.PathLike[str], subject: Any = None, shared: bool = False
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self.subject = _plain(subject)
        self.shared, self._held = shared, False
        self._count, self._end, self._last = 0, 0, b""  # The lines read, their size, the last.

    def open(
        self,
        direction: str,
        candidates: Collection[Any],
        known: Collection[Any],
        label: Callable[[Configuration], Any],
    ) -> list[Entry]:
        """Start the file or check that it is this search's, and give its entries.

        The runs of algorithms that are no longer `known` stay in the file, and are left out.
        `label` gives the search's own form of a configuration.
        """
        candidates, known = (
            [n for n in each if not isinstance(n, Configuration)] for each in (candidates, known)
        )
        names = {_key(name): name for name in known}
        if len(names) < len(known):
            raise InputError("a journal cannot tell these candidates apart; name them with text")
        self._count, self._end, self._last = 0, 0, b""
        self._decode = partial(_entry, names=names, label=label, finished=set())
        with self._lock() if self.shared else nullcontext():
            if (header := next(self.read(), None)) is None:
                header = {MARK: 1, "direction": direction, "subject": self.subject}
                self._write(header | {"candidates": _plain(list(candidates))})
                _sync_folder(self.path.parent)
                return []
        self._check(header, direction, names if candidates else {})
        return self._news()

    def outline(self) -> tuple[Any, list[Any]]:
        """The direction and every algorithm that the file names."""
        if not (lines := list(Journal(self.path).read())):
            raise InputError(f"there is no journal {self.path}; activmetal ask starts one")
        header = lines.pop(0)
        try:
            lines += [{"algorithm": name} for name in header["candidates"]]
            names = [_hashable(line["algorithm"]) for line in lines if "algorithm" in line]
            stored = [line["configuration"] for line in lines if "configuration" in line]
            return header["direction"], [*names, *map(Configuration.from_stored, stored)]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError(
                f"{self.path} is damaged; open it with its history to see where"
            ) from None

    def read(self) -> Iterator[dict[str, Any]]:
        """The lines that this object has not read or written yet. A crash may tear the last."""
        if not self._end and not self.path.exists():
            return
        with self.path.open("rb") as file:
            if not OPENING.startswith(file.read(len(OPENING))):
                raise InputError(f"{self.path} is not a journal; choose another path")
            file.seek(self._end - len(self._last))
            if file.read(len(self._last)) != self._last:
                raise self._changed()
            for text in file:
                if (line := _parse(text)) is None and not text.endswith(b"\n"):
                    return
                self._passed(text)
                if line is not None:
                    yield line
                elif text.strip():
                    raise self._damaged(self._count)

    def append(self, entry: Entry) -> None:
        """Put an entry on disk. If that fails, the file holds what it held."""
        elapsed, run, event = entry
        fields = {"event": event} | {key: getattr(run, key, None) for key in STORED}
        if run is not None and isinstance(run.algorithm, Configuration):
            fields = {"configuration": run.algorithm.stored()} | fields | {"algorithm": None}
        line = {key: _plain(value) for key, value in fields.items() if value is not None}
        try:
            self._write(line := line | {"elapsed": elapsed})
        except OSError as error:
            lost = "" if run is None else f" {run.algorithm!r} (score {run.score})"
            message = f"cannot record{lost} in the journal: {error.strerror or error}"
            raise OSError(error.errno, message, str(self.path)) from error
        self._decode(line)  # It keeps track of what has a result.

    @contextmanager
    def locked(self) -> Iterator[list[Entry]]:
        """Be the only writer, and get what others added to a shared file. Blocks may nest."""
        with self._lock():
            news = self._news() if self.shared else []
            self._require_unchanged()
            yield news

    @contextmanager
    def _lock(self) -> Iterator[None]:
        wait = PATIENCE_SECONDS if self.shared else 0
        with nullcontext() if (held := self._held) else exclusive(self.path, wait):
            self._held = True
            try:
                yield
            finally:
                self._held = held

    def _news(self) -> list[Entry]:
        try:
            return [self._decode(line) for line in self.read()]
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError):
            raise self._damaged(self._count) from None

    def _require_unchanged(self) -> None:
        if next(copy(self).read(), None) is not None:  # An editor takes no lock.
            raise self._changed()

    def _write(self, line: dict[str, Any]) -> None:
        text = json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
        if self._last and not self._last.endswith(b"\n"):
            text = b"\n" + text
        with self._lock():
            self._require_unchanged()
            self._put(text, "event" in line or "configuration" in line)

    def _put(self, text: bytes, needs_format_2: bool) -> None:
        with FileIO(self.path, "r+" if self._end else "w") as file:
            if needs_format_2:
                file.write(OPENING + b"2")
            try:
                file.truncate(file.seek(self._end))
                rest = memoryview(text)
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file)
            except OSError:
                file.truncate(self._end)
                raise
            self._passed(text)

    def _passed(self, text: bytes) -> None:
        # Another writer may change the header's digit.
        self._last = text if self._count else text[len(OPENING) + 1 :]
        self._count, self._end = self._count + 1, self._end + len(text)

    def _check(self, header: dict[str, Any], direction: str, names: dict[str, Any]) -> None:
        if header[MARK] not in (1, 2):
            raise InputError(f"{self.path} has format {header[MARK]!r}; use a newer activmetal")
        if not isinstance(header.get("candidates"), list):
            raise self._damaged(1)
        if header.get("direction") != direction:
            other = f"whose direction is to {header.get('direction')}"
        elif (names or header["candidates"]) and names.keys().isdisjoint(
            map(_key, header["candidates"])
        ):
            other = "with none of these algorithms"
        elif self.subject is not None and header.get("subject") not in (None, self.subject):
            other = f"of {header['subject']!r:.200}"
        else:
            return
        raise InputError(f"{self.path} belongs to another search, {other}; choose another journal")

    def _damaged(self, number: int) -> InputError:
        return InputError(f"line {number} of {self.path} is damaged; mend or delete that line")

    def _changed(self) -> InputError:
        return InputError(f"{self.path} has changed since this search read it; open it again")


def _entry(
    line: dict[str, Any],
    names: dict[str, Any],
    label: Callable[[Configuration], Any],
    finished: set[Any],
) -> Entry:
    elapsed, event = float(line.get("elapsed", 0)), line.get("event")
    if line.keys() == {"elapsed"}:
        return Entry(elapsed)
    key: Any
    if "configuration" in line:
        key = label(Configuration.from_stored(line["configuration"]))
        algorithm = key
    else:
        key = _key(line["algorithm"])
        algorithm = names.get(key)
    score = finite(line.get("score"))
    if event not in (None, *get_args(Event)) or (event is None and key in finished):
        raise ValueError("an unknown event, or a second result")
    if event in (None, "reopen"):
        (finished.discard if event else finished.add)(key)
    cause = str(line["cause"]) if score is None and not event else None
    run = Run(algorithm, score, finite(line.get("seconds")), cause, line.get("details"))
    return Entry(elapsed, run, event) if algorithm is not None else Entry(elapsed)


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line)
    except ValueError:
        return None
    return entry if isinstance(entry, dict) else None


def _plain(value: Any) -> Any:
    """As JSON holds it: arrays and tuples are lists, and other objects are their repr."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else repr(value)


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def _key(name: Any) -> str:
    return json.dumps(_plain(name), ensure_ascii=False)


def _sync_folder(folder: Path) -> None:
    """Make a new file's name survive a power cut, where the file system allows."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
