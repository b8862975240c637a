"""The one exception that every front turns into a message for the user."""


class InputError(ValueError):
    """Input that cannot be used. The text names the cause and, where there is one, the remedy."""
