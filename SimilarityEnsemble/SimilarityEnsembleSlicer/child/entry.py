"""Where every child starts: PythonSlicer entry.py MODULE [ARGUMENTS], to call `MODULE.main`.

PythonSlicer has neither this package nor the engine on its path. So this file imports only the
standard library, and the package, which finds the engine, is loaded before MODULE is.
"""

import faulthandler
import importlib
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

LAST_WORDS = "The engine died: "


def _end(cause: str, details: str = "") -> NoReturn:
    try:
        sys.stdout.flush()
        print(f"{details}\n{LAST_WORDS}{cause}", file=sys.stderr, flush=True)
    finally:  # even on a full disk, or Slicer would wait for ever
        os._exit(1)


def _die_of(error: BaseException) -> NoReturn:
    first_line = str(error).strip().partition("\n")[0]
    cause = ": ".join(filter(None, [type(error).__name__, first_line]))
    _end(cause, "".join(traceback.format_exception(error)))


def _go_on_under_watch() -> None:
    """Slicer's launcher turns every signal into status 1, so a parent stays behind to name it."""
    if sys.platform != "win32" and (engine := os.fork()):
        status = os.waitstatus_to_exitcode(os.waitpid(engine, 0)[1])
        if status == -signal.SIGKILL:
            _end("it was killed, which is what the system does when memory runs out")
        if status < 0:
            _end(f"{signal.strsignal(-status)} (signal {-status})")
        os._exit(status)


def _run(module: str, *arguments: str) -> int:
    _go_on_under_watch()
    faulthandler.enable()
    sys.excepthook = lambda _kind, error, _frames: _die_of(error)
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    importlib.import_module("SimilarityEnsembleSlicer")
    return importlib.import_module(module).main(arguments)


if __name__ == "__main__":
    sys.exit(_run(*sys.argv[1:]))
