"""One function over many scans, on this machine or on a Dask cluster."""

import errno
import itertools
import traceback
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..version import __version__
from .isolation import Isolated

_CONNECT_SECONDS = 10
_MAX_SUBMITTED = 1000  # bounds the scheduler's load, and is more than any cluster runs at once


@dataclass(frozen=True)
class Outcome:
    index: int
    value: Any = None
    error: Exception | None = None


def run_jobs(
    function: Callable[[Any], Any], items: Sequence[Any], scheduler: str | None = None
) -> Generator[Outcome, None, None]:
    """Yield each item's outcome as it finishes. Only a full disk stops the rest.

    Several items are done in another process, so `function` must be importable. For Dask, paths
    must also be absolute, on a shared file system.
    """
    outcomes = _here(function, items) if scheduler is None else _on_dask(function, items, scheduler)
    try:
        for outcome in outcomes:
            if getattr(outcome.error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise outcome.error
            yield outcome
    finally:
        outcomes.close()


def all_refused(errors: Sequence[Exception], count: int) -> InputError | None:
    """A batch in which no scan is usable is refused as a whole."""
    if not errors or len(errors) < count or not all(isinstance(e, InputError) for e in errors):
        return None
    return InputError(f"{f'All {count} scans were refused. The first: ' * (count > 1)}{errors[0]}")


def _here(function: Callable[[Any], Any], items: Sequence[Any]) -> Any:
    if len(items) == 1:  # with no other scan to protect, it need not wait for a process to start
        yield _attempt(function, 0, items[0], __version__)
        return
    with closing(Isolated()) as process:
        for index, item in enumerate(items):
            try:
                outcome = process.call(_attempt, function, index, item, __version__)
            except ChildProcessError as error:
                outcome = Outcome(index, error=error)
            yield outcome


def _attempt(function: Callable[[Any], Any], index: int, item: Any, version: str) -> Outcome:
    try:
        if version != __version__:
            raise InputError(f"A worker runs version {__version__}. Install {version} on all.")
        return Outcome(index, function(item))
    except Exception as error:  # noqa: BLE001 (reported with its scan, while the rest go on)
        _forget_variables(error)
        return Outcome(index, error=error)


def _forget_variables(error: BaseException | None) -> None:
    """A kept traceback would otherwise keep the images of every failed scan."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _on_dask(function: Callable[[Any], Any], items: Iterable[Any], scheduler: str) -> Any:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise InputError(
            'A scheduler needs the dask extra. In the checkout, run: pip install ".[dask]"'
        ) from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start one, or check the address."
        ) from error
    with client:
        jobs, indices = enumerate(items), {}
        running = as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for index, item in itertools.islice(jobs, count):
                future = client.submit(_attempt, function, index, item, __version__, pure=False)
                indices[future.key] = index
                running.add(future)

        submit(_MAX_SUBMITTED)
        for future in running:
            index = indices.pop(future.key)
            if future.cancelled():
                raise ConnectionError(
                    f"The scheduler at {scheduler} has gone. Run the command again to resume."
                )
            try:
                outcome = future.result()
            except KilledWorker:
                cause = "Every worker that tried this scan died, perhaps for lack of memory."
                outcome = Outcome(index, error=ChildProcessError(cause))
            future.release()
            submit(1)
            yield outcome
