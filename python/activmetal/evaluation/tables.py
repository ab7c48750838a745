"""Tables to paste into a paper or open in a spreadsheet. Users' names in them stay text."""

import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from activmetal.arrays import Mask
from activmetal.atomic import replacing
from activmetal.errors import InputError
from activmetal.text import inert_table, table_cells

Format = Literal["csv", "markdown", "latex"]
FORMATS: dict[str, Format] = {".csv": "csv", ".md": "markdown", ".tex": "latex"}

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # At the start of a row, the line break before it would take these for its options.
    "[": "{[}",
    "*": "{*}",
}


def format_table(
    frame: pd.DataFrame,
    format: Format = "markdown",
    decimals: int = 3,
    bold: pd.DataFrame | None = None,
) -> str:
    """A table as text, with its index as the first columns unless that only counts the rows.

    Args:
        frame: Such as a summary.
        format: "csv" with every digit, "markdown" as on GitHub, or "latex" for `booktabs`.
        decimals: In Markdown and LaTeX. A p-value has two significant digits.
        bold: True for the cells to set in bold there, such as the best of each row.
    """
    frame = pd.DataFrame(frame)
    marked = np.zeros(frame.shape, bool)
    if bold is not None:
        marked = bold.reindex(frame.index, columns=frame.columns, fill_value=False).to_numpy(bool)
    if frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    if format == "csv":
        return inert_table(frame).to_csv(index=False, lineterminator="\n")
    if format == "markdown":
        rows, numeric = _escaped(frame, decimals, _markdown, str)
        _embolden(rows, marked, "**{}**")
        rows.insert(1, ["---:" if each else "---" for each in numeric])
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)
    if format == "latex":
        rows, numeric = _escaped(frame, decimals, _latex, _latex_number)
        _embolden(rows, marked, r"{{\bfseries\boldmath {}}}")
        head, *body = (" & ".join(row) + r" \\" for row in rows)
        begin = r"\begin{tabular}{" + "".join("r" if each else "l" for each in numeric) + "}"
        lines = [begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
        return "\n".join(lines) + "\n"
    raise InputError(f"format must be 'csv', 'markdown' or 'latex', not {format!r}")


def write_table(
    frame: pd.DataFrame,
    path: str | PathLike[str],
    decimals: int = 3,
    bold: pd.DataFrame | None = None,
) -> None:
    """Write `format_table`'s text to a file whose name ends in .csv, .md or .tex."""
    file = Path(path).expanduser()
    if file.suffix.lower() not in FORMATS:
        raise InputError(f"cannot write a table to {str(path)!r}; end it in .csv, .md or .tex")
    text = format_table(frame, FORMATS[file.suffix.lower()], decimals, bold)
    with replacing(file) as draft:
        draft.write_text(text, "utf-8")


def _escaped(
    frame: pd.DataFrame, decimals: int, text: Callable[[str], str], number: Callable[[str], str]
) -> tuple[list[list[str]], list[bool]]:
    """The rows, from the headings on, and which columns hold numbers."""
    columns = table_cells(frame, decimals)
    cells = [
        [text(heading), *map(number if numeric else text, rest)]
        for (heading, *rest), numeric in columns
    ]
    return [list(row) for row in zip(*cells, strict=True)], [numeric for _, numeric in columns]


def _embolden(rows: list[list[str]], marked: Mask, template: str) -> None:
    """Places count from the end, since the headings and the index come first."""
    for row, column in np.argwhere(marked) - marked.shape:
        rows[row][column] = template.format(rows[row][column])


def _markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis, and is easier to read as it is.
    return re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(str.maketrans(_LATEX)))


def _latex_number(text: str) -> str:
    if text == "-":
        return "--"
    text = re.sub(r"e([-+]\d+)", lambda power: rf" \times 10^{{{int(power[1])}}}", text)
    return f"${text}$"
