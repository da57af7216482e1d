"""How long work tells its caller where it is."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, float], None]
"""Called with the name of the stage that starts, and the share of the job done so far."""


def silent(stage: str, fraction: float) -> None:
    """The progress callback of a caller that does not listen."""


class Stages:
    """Announces each stage of a job and records its seconds."""

    def __init__(self, progress: Progress = silent) -> None:
        self.seconds: dict[str, float] = {}
        self._progress = progress

    @contextmanager
    def __call__(self, stage: str, fraction: float) -> Iterator[None]:
        self._progress(stage, fraction)
        start = time.perf_counter()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0.0) + time.perf_counter() - start
