"""The time and peak memory of a whole process. Needs Linux or macOS."""

import os
import sys
import time
from dataclasses import dataclass

PROGRAM = (sys.executable, "-m", "SimilarityEnsembleLib")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


def cost_of(*command: object) -> Cost:
    """Run a command quietly. Status 3, an unreliable result, is still a finished run."""
    words = [str(word) for word in command]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(words[0], words, os.environ, file_actions=quiet), 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        sys.exit(f"Failed: {' '.join(words)}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
