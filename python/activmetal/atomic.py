"""Writing files that a crash or a second writer cannot damage."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from activmetal.errors import InputError

NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP)
"""The errors of a file system that has no locks."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole and on disk."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.{path.name[-40:]}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def exclusive(path: Path, wait: float = 0) -> Iterator[None]:
    """Be the only writer of `path`, by a hidden lock file. Wait that many seconds for another."""
    from filelock import FileLock, SoftFileLock, Timeout

    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    for kind, ending in (FileLock, "lock"), (SoftFileLock, "held"):
        # Its own fallback shares one path, where an early version removes another's lock.
        file = target.with_name(f".{target.name}.{ending}")
        lock = kind(file, timeout=wait, fallback_to_soft=False)
        try:
            lock.acquire()
            break
        except Timeout:
            raise InputError(
                f"another search is writing to {path}; wait for it to end, "
                f"or if it was killed on another machine, delete {lock.lock_file}"
            ) from None
        except OSError as error:
            if kind is SoftFileLock or error.errno not in NO_LOCKS:
                raise
    try:
        yield
    finally:
        lock.release()
