"""The one error that users are meant to see."""


class InputError(ValueError):
    """Input that is refused. The message names the file, the cause and the remedy."""
