"""Progress on standard error: a line per run, and on a terminal a bar that says what is running."""

import sys
from collections.abc import Iterable

from tqdm import tqdm

from activmetal.runners.run import Run
from activmetal.text import plain


class Display:
    def __init__(self, done: int, total: int, shown: bool) -> None:
        self._done, self._total, self._shown = done, total, shown
        self._bar = None
        if shown and sys.stderr.isatty():
            layout = "{n}/{total} |{bar:20}| running {desc}"
            self._bar = tqdm(
                total=total, initial=done, leave=False, dynamic_ncols=True, bar_format=layout
            )

    def running(self, algorithms: Iterable[object]) -> None:
        if self._bar is not None:
            self._bar.n = self._done
            self._bar.set_description_str(", ".join(map(plain, algorithms)))

    def finished(self, run: Run, best: Run | None) -> None:
        self._done += 1
        outcome = f"failed: {run.cause}" if run.score is None else f"{run.score:.6g}"
        took = "" if run.seconds is None else f" ({run.seconds:.1f} s)"
        lead = "" if best is None else f"; best so far {best.algorithm}, {best.score:.6g}"
        self.say(f"[{self._done}/{self._total}] {run.algorithm}{took}: {outcome}{lead}")

    def say(self, line: str) -> None:
        if self._bar is not None:
            self._bar.write(plain(line), sys.stderr)
        elif self._shown:
            print(plain(line), file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
