"""The error that every layer raises for a user's mistake."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the cause and the way out."""
