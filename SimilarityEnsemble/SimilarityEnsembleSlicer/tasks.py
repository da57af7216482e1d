"""Long work, written once as a coroutine: scripts wait for it, and the panel steps through it.

Python threads starve in Slicer, so a task runs on the main thread and hands control back at
every `await`. Closing the coroutine cancels it, and runs its `finally` blocks.
"""

import time
import types
from collections.abc import Coroutine, Generator
from contextlib import closing
from typing import Any, TypeVar

from SimilarityEnsembleLib.progress import Progress

Answer = TypeVar("Answer")
News = dict[str, Any]
"""What a task tells its driver: `stage` and `fraction`, or `weights`, or nothing."""
Task = Coroutine[News, None, Answer]

POLL_SECONDS = 0.005


@types.coroutine
def pause(**news: Any) -> Generator[News, None, None]:
    yield news


def wait_for(task: Task[Answer], progress: Progress) -> Answer:
    with closing(task):
        try:
            while True:
                news = task.send(None)
                if "stage" in news:
                    progress(news["stage"], news["fraction"])
                elif not news:
                    time.sleep(POLL_SECONDS)
        except StopIteration as end:
            return end.value
