"""What a command appears to read, so that new data under an old name makes a new search.

That is each file or folder that its arguments name, and each file, folder or environment variable
that a script or configuration among those names in turn.
"""

import hashlib
import os
import re
import shutil
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import gettempdir

WORD = re.compile(r"[\w./~+-]+")
QUOTED = re.compile(r"""["']([^"'\n]+)["']""")
MAX_SCRIPT_BYTES = 200_000
MAX_HASHED_BYTES = 100_000_000
MAX_FOLDER_ENTRIES = 10_000
SYSTEM = ("/proc/", "/sys/", "/dev/")
SHELL_STATE = {"_", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "TERM"}

Fingerprints = dict[str, str | None]
"""By path, or by $ and a variable's name. None stands for an unset variable."""


def find_inputs(arguments: list[str]) -> Fingerprints:
    named = {shutil.which(arguments[0]) or arguments[0], *arguments[1:]}
    named |= {each.partition("=")[2] for each in arguments}
    words = _words(" ".join(arguments))
    for script in map(_script, _files(named | words)):
        words |= _words(script)
        named |= set(QUOTED.findall(script))
    paths = _files(named | words) | _folders(named)
    variables = {word for word in words if word.isidentifier() and word.isupper()}
    variables |= words & os.environ.keys()
    keys = paths | {f"${name}" for name in variables - SHELL_STATE}
    return {key: fingerprint(key) for key in sorted(keys)}


def changed(inputs: Fingerprints) -> list[str]:
    return [key for key, before in inputs.items() if fingerprint(key) != before]


def fingerprint(key: str) -> str | None:
    if key.startswith("$"):
        value = os.environ.get(key[1:])
        return None if value is None else digest(value)
    path = Path(key)
    with suppress(OSError):
        if path.is_dir():
            entries = sorted(islice(path.rglob("*"), MAX_FOLDER_ENTRIES))
            return digest([str(path.resolve()), *map(_stamp, entries)])
        if path.stat().st_size > MAX_HASHED_BYTES:
            return digest(_stamp(path))
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    return None


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def _stamp(path: Path) -> tuple[str, int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return path.name, status.st_size, status.st_mtime_ns
    return None


def _words(text: str) -> set[str]:
    return {*WORD.findall(text), *QUOTED.findall(text), *re.findall(r"\w+", text)}


def _files(words: set[str]) -> set[str]:
    """The words that name a file, or a Python module in this folder."""
    modules = {word.replace(".", "/") + ".py" for word in words}
    # Unlike pathlib, os.path takes any text without complaint.
    paths = map(os.path.expanduser, words | modules)
    return {path for path in filter(os.path.isfile, paths) if not path.startswith(SYSTEM)}


def _folders(words: set[str]) -> set[str]:
    """Leaves out such folders as . and /tmp, which hold more than a command's data."""
    paths = filter(os.path.isdir, map(os.path.expanduser, words - {""}))
    general = {Path.cwd(), *Path.cwd().parents, Path.home(), Path(gettempdir()), Path("/tmp")}
    return {
        path
        for path in paths
        if Path(path).resolve() not in general and not f"{path}/".startswith(SYSTEM)
    }


def _script(path: str) -> str:
    """The text of a file that is small enough to be a script or a configuration."""
    with suppress(OSError, UnicodeError):
        if Path(path).stat().st_size <= MAX_SCRIPT_BYTES:
            return Path(path).read_text("utf-8")
    return ""
