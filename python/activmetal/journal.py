"""A search's results on disk: a header, then a line of JSON for each, only ever appended."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Any
from weakref import WeakSet

from activmetal.errors import InputError
from activmetal.runners.run import Run, finite

FORMAT = 1
MARK = "activmetal_journal"
OPENING = f'{{"{MARK}": '.encode()

_locked: WeakSet[FileIO] = WeakSet()


def _close_inherited() -> None:
    """A forked child that outlived a killed search would otherwise keep it from resuming."""
    for file in list(_locked):
        file.close()


os.register_at_fork(after_in_child=_close_inherited)


class OtherSubject(InputError):
    """The journal would fit this search, but says that it is about something else."""


class Journal:
    """Anyone may read the file. A writer takes a lock, and must have read all that is there.

    Args:
        path: The file, which is made if it is missing.
        subject: Anything that JSON can hold and that says what is being searched, such as the
            dataset's name. A file with another subject is refused.
    """

    def __init__(self, path: str | os.PathLike[str], subject: Any = None) -> None:
        self.path = Path(path).expanduser().absolute()
        self.subject = _plain(subject)
        self._file: FileIO | None = None
        self._end = 0  # Of the last whole line, short of its line break.
        self._last = b""

    def open(self, direction: str, candidates: Collection[Any]) -> tuple[list[Run], float]:
        """Start the file or check that it is this search's. Gives its runs and seconds so far."""
        names = {_key(name): name for name in candidates}
        if len(names) < len(candidates):
            raise InputError("a journal cannot tell these candidates apart; name them with text")
        header = {MARK: FORMAT, "direction": direction, "subject": self.subject}
        header["candidates"] = [json.loads(key) for key in names]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        entries = self._read()
        if not entries:
            self._write(header)
            _sync_folder(self.path.parent)
            return [], 0.0
        self._check(entries[0][1], direction, names)
        runs: dict[Any, Run] = {}
        elapsed = 0.0
        for number, entry in entries[1:]:
            try:
                elapsed = max(elapsed, float(entry.get("elapsed", 0)))
                if entry.keys() != {"elapsed"}:
                    run = _run(entry, names)
                    if runs.setdefault(run.algorithm, run) is not run:
                        raise ValueError("a second result")
            except (KeyError, TypeError, ValueError):
                raise self._damaged(number) from None
        return list(runs.values()), elapsed

    def append(self, run: Run | None, elapsed: float) -> None:
        """Put a run on disk, or only the time. If that fails, the file is as it was."""
        fields = {} if run is None else vars(run)
        entry = {key: _plain(value) for key, value in fields.items() if value is not None}
        try:
            self._write(entry | {"elapsed": elapsed})
        except OSError as error:
            lost = "" if run is None else f" {run.algorithm!r} (score {run.score})"
            message = f"cannot record{lost} in the journal: {error.strerror or error}"
            raise OSError(error.errno, message, str(self.path)) from error

    @contextmanager
    def locked(self) -> Iterator[FileIO]:
        """Be the only writer."""
        if self._file is not None:
            self._require_unchanged(self._file)  # An editor takes no lock.
            yield self._file
            return
        with FileIO(self.path, "a+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"another search is writing to {self.path}; "
                    "wait for it to end, or choose another journal"
                ) from None
            self._require_unchanged(file)
            _locked.add(file)
            self._file = file
            try:
                yield file
            finally:
                self._file = None

    def _require_unchanged(self, file: FileIO) -> None:
        file.seek(self._end - len(self._last))
        tail = file.readall()
        same = self.path.exists() and os.path.samestat(self.path.stat(), os.fstat(file.fileno()))
        if not same or not tail.startswith(self._last) or _has_entry(tail[len(self._last) :]):
            raise InputError(
                f"{self.path} has changed since this search read it; "
                "open it again to go on from what it holds now"
            )

    def _write(self, entry: dict[str, Any]) -> None:
        line = json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace")
        with self.locked() as file:
            try:
                self._drop_torn_tail(file)
                rest = memoryview(line + b"\n")
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file)
            except OSError:
                with suppress(OSError):
                    self._drop_torn_tail(file)
                raise
            self._end, self._last = file.tell() - 1, line

    def _drop_torn_tail(self, file: FileIO) -> None:
        ending = b"\n" if self._end else b""
        if os.pread(file.fileno(), 2, self._end) != ending:
            file.truncate(self._end)
            file.write(ending)

    def _read(self) -> list[tuple[int, dict[str, Any]]]:
        """Each whole entry with its line number. A crash may have torn the last line."""
        self._end, self._last = 0, b""
        if not self.path.exists():
            return []
        with self.path.open("rb") as file:
            start = file.read(len(OPENING))
            if not OPENING.startswith(start):
                raise InputError(f"{self.path} is not a journal; choose another path")
            lines = (start + file.read()).split(b"\n")
        entries, offset = [], 0
        for number, line in enumerate(lines, 1):
            if (entry := _parse(line)) is not None:
                entries.append((number, entry))
                self._end, self._last = offset + len(line), line
            elif line.strip() and number < len(lines):
                raise self._damaged(number)
            offset += len(line) + 1
        return entries

    def _check(self, header: dict[str, Any], direction: str, names: dict[str, Any]) -> None:
        if header[MARK] != FORMAT:
            raise InputError(
                f"{self.path} has format {header[MARK]!r}, which needs a newer activmetal"
            )
        if not isinstance(header.get("candidates"), list):
            raise self._damaged(1)
        theirs = set(map(_key, header["candidates"]))
        if header.get("direction") != direction:
            other = f"whose direction is to {header.get('direction')}"
        elif strays := sorted(theirs - names.keys()):
            other = f"whose candidates include {strays[0]}"
        elif strays := sorted(names.keys() - theirs):
            other = f"whose candidates lack {strays[0]}"
        elif self.subject is not None and header.get("subject") not in (None, self.subject):
            raise OtherSubject(
                f"{self.path} belongs to another search, of {header['subject']!r:.200}; "
                "choose another journal"
            )
        else:
            return
        raise InputError(f"{self.path} belongs to another search, {other}; choose another journal")

    def _damaged(self, number: int) -> InputError:
        return InputError(f"line {number} of {self.path} is damaged; mend or delete that line")


def _run(entry: dict[str, Any], names: dict[str, Any]) -> Run:
    algorithm, seconds = names[_key(entry["algorithm"])], finite(entry.get("seconds"))
    score = finite(entry.get("score"))
    cause = str(entry["cause"]) if score is None else None
    return Run(algorithm, score, seconds, cause, entry.get("details"))


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line)
    except ValueError:
        return None
    return entry if isinstance(entry, dict) else None


def _has_entry(text: bytes) -> bool:
    return any(_parse(line) is not None for line in text.split(b"\n"))


def _plain(value: Any) -> Any:
    """As JSON holds it: arrays and tuples are lists, and other objects are their repr."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else repr(value)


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
