"""The child's loop: it answers each job whose name arrives on stdin."""

import os
import shutil
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from SimilarityEnsembleLib.cohort.isolation import take_stdin
from SimilarityEnsembleLib.errors import InputError, explain

from .exchange import Abandoned, Job
from .worker import Worker


def answer(worker: Worker, job: Job) -> None:
    try:
        request = job.read_request()
        job.tell(reply=getattr(worker, request["action"])(job, **request["arguments"]))
    except Exception as error:  # noqa: BLE001 (Slicer raises it again)
        with suppress(Abandoned, FileNotFoundError):
            refused = isinstance(error, InputError)
            job.tell(error=explain(error), refused=refused, details=traceback.format_exc())
    finally:
        if not job.is_wanted:
            job.remove()


def main(arguments: Sequence[str]) -> None:
    [folder] = map(Path, arguments)
    names = os.fdopen(take_stdin())
    # A job that cannot even report its failure, as on a full disk, must not leave Slicer waiting.
    threading.excepthook = lambda failure: sys.excepthook(*failure[:3])  # type: ignore[arg-type]
    worker = Worker()
    for name in names:
        threading.Thread(target=answer, args=(worker, Job(folder / name.strip()))).start()
    # The end of stdin means that Slicer is gone, perhaps by a crash. Renaming first keeps a job
    # that still runs from adding a file during the removal.
    with suppress(OSError):
        folder = folder.rename(f"{folder}-ended")
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
