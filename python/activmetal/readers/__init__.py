"""Reading results files."""

from pathlib import Path
from typing import Any

import pandas as pd

from activmetal.history import History


def read_table(path: Any) -> pd.DataFrame:
    return pd.read_csv(path)


def read_history(
    source: Any, direction: Any = None, *, seconds: Any = None, transpose: bool = False
) -> History:
    def wide(path: Any) -> pd.DataFrame:
        if Path(path).suffix == ".data":
            frame = pd.read_csv(path, sep=r"\s+", header=None)
        else:
            frame = pd.read_csv(path, index_col=0, dtype={0: str})
        return frame.T if transpose else frame

    return History(wide(source), direction, None if seconds is None else wide(seconds))
