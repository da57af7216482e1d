"""Slicer's handle on the child process."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from SimilarityEnsembleLib.errors import InputError

from ..tasks import pause
from . import entry
from .exchange import Job

FOLDER_PREFIX = "SimilarityEnsemble-child-"
LOG = "child-output.log"
FULL_BELOW_BYTES = 2**16


class EngineError(RuntimeError):
    """A failure that is not the input's fault. `details` has the child's traceback or output."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details
        if details:
            self.add_note(details)  # so that a script's traceback shows them


def launch(module: str, *arguments: str, **streams: Any) -> subprocess.Popen[bytes]:
    """Call a module's `main` in Slicer's Python, in a process tree that can be ended together."""
    python = shutil.which("PythonSlicer")
    if python is None:
        raise EngineError("PythonSlicer was not found. Start Slicer by its usual launcher.")
    return subprocess.Popen(
        # -P keeps the entry's own folder off the path.
        [python, "-P", entry.__file__, module, *arguments],
        env=os.environ | {"PYTHONUTF8": "1"},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        **streams,
    )


def kill_tree(process: subprocess.Popen[bytes]) -> None:
    """PythonSlicer is only a launcher, so killing it alone would leave the engine running."""
    if sys.platform == "win32":
        if process.poll() is None:
            command = ["taskkill", "/T", "/F", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _end(process: subprocess.Popen[bytes], folder: Path, log: IO[bytes]) -> None:
    kill_tree(process)
    log.close()
    with suppress(OSError):
        process.stdin.close()  # type: ignore[union-attr]
    shutil.rmtree(folder, ignore_errors=True)


def _lock(file: IO[bytes]) -> None:
    """Raises OSError if another holds the lock. The system frees it when its holder dies."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def remove_leftovers() -> None:
    """Remove the folders of sessions in which Slicer and the child died together."""
    for log in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*/{LOG}"):
        with suppress(OSError):
            with log.open("rb") as file:
                _lock(file)
            log.unlink()  # Windows needs no lock: it refuses this while the file is open
            shutil.rmtree(log.parent)


class Child:
    """Started by the first job, and again by the first one after `stop` or a crash."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.holds: dict[str, Any] = {}
        """What the child has in memory, so that it is not sent again."""

    def _start(self) -> None:
        remove_leftovers()
        self.folder = Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX))  # for this user's eyes only
        log = (self.folder / LOG).open("wb")
        _lock(log)
        self.process = launch(
            f"{__package__}.serve", str(self.folder), stdin=subprocess.PIPE, stdout=log, stderr=log
        )
        self._end = weakref.finalize(self, _end, self.process, self.folder, log)

    def stop(self) -> None:
        """End the whole process tree, and remove every temporary file."""
        if self.process:
            # Kept for every job under way, whichever of them noticed the end.
            status = self.process.poll()
            self._why_ended = (
                EngineError("The engine was stopped during the job. Try again.")
                if status is None
                else _death(self.folder, status)
            )
            self._end()
        self.process = None
        self.holds.clear()

    def revive(self) -> None:
        if self.process is None or self.process.poll() is not None:
            self.stop()
            self._start()

    @contextmanager
    def job(self) -> Iterator[Job]:
        self.revive()
        job, process = Job.create(self.folder), self.process
        try:
            yield job
        except FileNotFoundError:
            if self.process is process:
                raise
            raise self._why_ended from None
        finally:
            job.remove()

    async def ask(self, job: Job, action: str, /, **arguments: Any) -> Any:
        """Run one of the worker's actions, passing on its news, and return its reply."""
        process = self.process
        job.write_request({"action": action, "arguments": arguments})
        assert process is not None and process.stdin is not None  # noqa: PT018
        with suppress(OSError):  # a child that has died is reported below
            os.write(process.stdin.fileno(), f"{job.folder.name}\n".encode())
        while self.process is process:
            has_ended = process.poll() is not None
            news = job.news()
            for event in news:
                if "reply" in event:
                    return event["reply"]
                if "error" in event:
                    raise _error(**event)
                if "weights" in event or event is news[-1]:
                    await pause(**event)
            if has_ended:
                self.stop()
            elif not news:
                await pause()
        raise self._why_ended

    async def call(self, action: str, /, **arguments: Any) -> Any:
        """`ask`, for an action that neither takes nor gives arrays."""
        with self.job() as job:
            return await self.ask(job, action, **arguments)


def _death(folder: Path, status: int) -> EngineError:
    log = folder / LOG  # which a child that ended in good order has removed
    output = log.read_text("utf-8", "replace").strip() if log.exists() else ""
    # The second is what faulthandler writes for a crash on Windows, which has no signals.
    if told := re.findall(f"^(?:{entry.LAST_WORDS}|Windows fatal exception: )(.+)", output, re.M):
        cause = told[-1]
    elif shutil.disk_usage(folder.parent).free < FULL_BELOW_BYTES:  # it could not even write why
        cause = f"the disk of the temporary folder {folder.parent} is full"
    else:
        cause = f"it gave no reason, and PythonSlicer ended with status {status}"
    return EngineError(
        f"{entry.LAST_WORDS}{cause.rstrip('.')}.\n\nNothing in the scene was changed. If it "
        "happens again, send the details to the extension's maintainers.",
        output[-100_000:] or "It printed nothing.",
    )


def _error(error: str, refused: bool, details: str) -> Exception:
    if refused:
        return InputError(error)
    return EngineError(
        f"{error}\n\nCheck the folders, the free disk space and the memory, then try again. "
        "If it fails again, send the details to the extension's maintainers.",
        details,
    )
