"""The one error that users are meant to see, and any other in their words."""

import os


class InputError(ValueError):
    """Input that is refused. The message names the file, the cause and the remedy."""


def lacks_memory(error: BaseException) -> bool:
    """ITK reports it as a RuntimeError."""
    by_itk = any(words in str(error) for words in ("Failed to allocate memory", "bad_alloc"))
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and by_itk)


def explain(error: BaseException) -> str:
    if lacks_memory(error):
        return "There was not enough memory. Close other programs, or crop or resample the scan."
    if isinstance(error, OSError) and error.errno:
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{os.strerror(error.errno)}."
    if isinstance(error, InputError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"
