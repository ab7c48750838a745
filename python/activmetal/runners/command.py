"""Any program as an objective."""

import hashlib
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from activmetal.runners.run import RunFailed, SetupError, describe_exit, finite
from activmetal.runners.template import Template

TAIL_BYTES = 65_536
LABEL = re.compile(r"[^\W\d][\w @/()-]*[:=]")
COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


@dataclass(frozen=True)
class Command:
    """Runs a command line for each algorithm, and keeps the output in `folder`."""

    template: Template
    folder: Path

    def __call__(self, algorithm: object) -> float:
        """Run the program, and read its score."""
        stem = self.folder / _file_name(
            algorithm if isinstance(algorithm, str) else repr(algorithm)
        )
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)  # A program may print secrets.
            with (
                Path(f"{stem}.out").open("w+b", 0) as out,
                Path(f"{stem}.err").open("w+b", 0) as err,
            ):
                status = self._call(self.template.fill(algorithm), out, err)
                result, complaint = _last_line(out), _last_line(err)
        except OSError as error:
            raise SetupError(f"cannot write the output to {self.folder}: {error}") from error
        if status:
            raise RunFailed(describe_exit(status), (complaint or result)[:300])
        return read_score(result)

    def _call(self, arguments: list[str], out: IO[bytes], err: IO[bytes]) -> int:
        # Python would otherwise hold back what it prints, and lose it if the run is killed.
        environment = {"PYTHONUNBUFFERED": "1"} | dict(os.environ)
        try:
            return subprocess.call(
                arguments, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=environment
            )
        except OSError as error:
            raise RunFailed("could not be started", str(error)) from error


def read_score(line: str) -> float:
    """A number, alone or after one label, as in "accuracy: 0.93"."""
    label = LABEL.match(line)
    score = finite(line[label.end() :] if label else line)
    if score is None:
        printed = f"it is {line[:100]!r}" if line else "it printed nothing"
        raise RunFailed("the last line of standard output must be the score", printed)
    return score


def _last_line(file: IO[bytes]) -> str:
    size = file.seek(0, os.SEEK_END)
    file.write(b"\n")  # Fails if a full disk has cut the program's output short.
    file.truncate(size)
    file.seek(max(0, size - TAIL_BYTES))
    text = COLOUR.sub("", file.read().decode(errors="replace"))
    return next(reversed(text.strip().splitlines()), "").strip()


def _file_name(name: str) -> str:
    """Readable, inside its folder, and distinct even where letter case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,79}", name):
        return name
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
    return re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:70] + f"+{digest}"
