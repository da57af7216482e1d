"""Steps through tasks from a timer, so that the window never waits for one."""

import traceback
from collections.abc import Callable
from typing import Any

import qt
import slicer

from SimilarityEnsembleLib.errors import InputError

from ..child.process import EngineError
from ..tasks import POLL_SECONDS, News, Task


def show_error(error: Exception) -> None:
    options = {"textFormat": qt.Qt.PlainText}  # a node's name may look like markup
    if isinstance(error, EngineError):
        options["detailedText"] = error.details
    elif not isinstance(error, InputError):
        options["detailedText"] = "".join(traceback.format_exception(error))
    slicer.util.errorDisplay(str(error), **options)


class Runner:
    """One task at a time: a new one replaces the old."""

    def __init__(
        self,
        on_news: Callable[[News], None] = lambda news: None,
        on_end: Callable[[Exception | None], None] = lambda error: None,
    ) -> None:
        self._on_news, self._on_end = on_news, on_end
        self._task: Task[Any] | None = None
        self._is_stepping = False
        self._timer = qt.QTimer()
        self._timer.setInterval(round(1000 * POLL_SECONDS))
        self._timer.timeout.connect(self._step)

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    def start(self, task: Task[Any]) -> None:
        self.drop()
        self._task = task
        self._timer.start()

    def drop(self) -> None:
        task, self._task = self._task, None
        self._timer.stop()
        if task and not self._is_stepping:
            task.close()

    def _step(self) -> None:
        task = self._task
        if task is None or self._is_stepping:  # Slicer may process events inside a step
            return
        self._is_stepping, error = True, None
        try:
            news = task.send(None)
        except StopIteration:
            news = None
        except Exception as caught:  # noqa: BLE001 (shown by `on_end`)
            news, error = None, caught
        finally:
            self._is_stepping = False
        if task is not self._task:  # it was dropped from within its own step
            task.close()
        elif news is None:
            self.drop()
            self._on_end(error)
        elif news:
            self._on_news(news)
