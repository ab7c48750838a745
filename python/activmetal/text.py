"""Users' text in our messages."""

from collections.abc import Iterable
from difflib import get_close_matches


def plain(value: object) -> str:
    """One line that a terminal shows as it is: control characters are spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def nearest(name: object, known: Iterable[object]) -> str:
    """The end of a message about an unknown name: the closest known one, or the first few."""
    names = [str(label) for label in known]
    by_folded = {label.casefold(): label for label in names}
    if close := get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5):
        return f"did you mean {by_folded[close[0]]!r}?"
    more = ", ..." if len(names) > 8 else ""
    return f"choose from {', '.join(map(repr, names[:8]))}{more}" if names else "there are none"
