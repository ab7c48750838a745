"""Figures. They use no global pyplot state, so they also draw without a display."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from activmetal.errors import InputError
from activmetal.text import plain


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches."""
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def figure_of(axes: Axes) -> Figure:
    """The whole figure that holds these axes."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def label(name: object, width: int = 48) -> str:
    """A user's name as Matplotlib text: short, and never read as mathematics."""
    text = plain(name)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return text.replace("$", r"\$")


def check_format(path: str | Path) -> None:
    """Refuse a file name that no figure can be saved to, before the work is done."""
    formats = Figure().canvas.get_supported_filetypes()
    if Path(path).suffix[1:].lower() not in formats:
        raise InputError(f"cannot draw into {str(path)!r}; end its name in .png, .svg or .pdf")


def save(figure: Figure, path: str | Path) -> None:
    """Write a figure in the format that the file's name ends in."""
    check_format(path)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
