"""Users' text, made safe to show."""


def plain(value: object) -> str:
    """One line that a terminal shows as it is: control characters are spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))
