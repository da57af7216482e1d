"""A second process for the work on each scan, so that a crash ends only that scan.

multiprocessing would either fork a process that has threads, or run the user's script again.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as it; it.serve()"


class Isolated:
    """Started by the first call, and again by the first one after a crash."""

    def __init__(self) -> None:
        self._process: Any = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Raises ChildProcessError if the process dies. `function` must not raise."""
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        process: Any = self._process
        request = pickle.dumps((function, arguments))
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            raise ChildProcessError(_cause(process.returncode)) from None

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError):
                process.stdin.close()
            process.stdout.close()
            process.wait()


def _cause(status: int) -> str:
    if sys.platform != "win32" and status == -signal.SIGKILL:
        return "The work on this scan was killed, as the system does when memory runs out."
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    return f"The work on this scan crashed ({how}). Its file may be damaged: export it again."


def take_stdin() -> int:
    """On Windows, loading a compiled library hangs while another thread waits on descriptor 0."""
    descriptor = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return descriptor


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and ends this
    requests, answers = os.fdopen(take_stdin(), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print there
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:  # the parent is done or dead, and nothing may go on writing behind its back
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = pickle.loads(waiting.get())
        answers.write(pickle.dumps(function(*arguments)))
        answers.flush()
