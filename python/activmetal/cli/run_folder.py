"""Where `activmetal run` keeps a search that was given no journal, and when it resumes one."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from activmetal.history import History
from activmetal.journal import Journal
from activmetal.runners.inputs import Fingerprints, changed, digest, find_inputs
from activmetal.runners.run import Run

ROOT = Path("activmetal-runs")
JOURNAL = "journal.jsonl"
INPUTS = "inputs.json"


class DefaultJournal(Journal):
    """The journal of this command on these very inputs, or else a new one.

    The inputs are noted with the first score. Whatever has changed by then is the command's own
    output. A search without a score is never resumed: the fault was likely in the set-up.
    """

    def __init__(self, command: list[str], history: History, names: list[object], fresh: bool):
        key = digest([command, str(Path.cwd()), history.direction, sorted(map(repr, names))])
        self.passed_over: tuple[Path, list[str]] | None = None
        """The latest journal of this command, if other inputs rule it out, and those inputs."""
        self._unnoted: Fingerprints | None = None
        for folder, inputs in () if fresh else _earlier(key):
            if not (others := changed(inputs)):
                self.passed_over = None
                break
            self.passed_over = self.passed_over or (folder / JOURNAL, others)
        else:
            self._unnoted = find_inputs(command)
            folder = _new_folder(key)
        super().__init__(folder / JOURNAL, subject=command)

    def append(self, run: Run | None, elapsed: float) -> None:
        if self._unnoted is not None and run is not None and run.score is not None:
            outputs = changed(self._unnoted)
            inputs = {key: value for key, value in self._unnoted.items() if key not in outputs}
            with self.path.with_name(INPUTS).open("w") as file:
                json.dump(inputs, file, indent=1)
                file.flush()
                os.fsync(file)
            self._unnoted = None
        super().append(run, elapsed)


def _earlier(key: str) -> Iterator[tuple[Path, Fingerprints]]:
    """The latest first."""
    for file in sorted(ROOT.glob(f"{key}-*/{INPUTS}"), key=_number, reverse=True):
        with suppress(ValueError):
            yield file.parent, json.loads(file.read_text())


def _new_folder(key: str) -> Path:
    ROOT.mkdir(exist_ok=True)
    for number in count(max(map(_number, ROOT.glob(f"{key}-*/{JOURNAL}")), default=0) + 1):
        folder = ROOT / f"{key}-{number}"
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _number(file: Path) -> int:
    ending = file.parent.name.rpartition("-")[2]
    return int(ending) if ending.isdecimal() else 0
