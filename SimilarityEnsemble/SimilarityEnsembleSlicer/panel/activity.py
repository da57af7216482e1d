"""The one task that the panel is running, and what it last had to say."""

from collections.abc import Callable
from typing import Any

import slicer
from slicer.i18n import tr as _

from ..logic import SimilarityEnsembleLogic
from ..tasks import News, Task
from .events import Event
from .runner import Runner, show_error


class Activity:
    def __init__(self, logic: SimilarityEnsembleLogic) -> None:
        self._logic, self.child = logic, logic.child
        self.changed = Event[[]]()
        """A task has started or ended."""
        self.heard = Event[[News]]()
        self.abandoned = Event[[]]()
        """A task has failed, or was cancelled."""
        self.unlocked = Event[[]]()
        """A task that held the lock has succeeded."""
        self.engine_renewed = Event[[]]()
        """The child was ended, or its packages were installed."""
        self.is_locked = False
        """Whether the running task must not be replaced by a change of the weights."""
        self.status = ""
        self._runner = Runner(self.heard.emit, self._ended)

    @property
    def is_busy(self) -> bool:
        return self._runner.is_busy

    def run(self, work: Callable[[], Task[Any]], *, locks: bool = True) -> None:
        if self.child.process is None and not self._has_packages():
            self._abandon()
        else:
            self.is_locked, self.status = locks, ""
            self._runner.start(work())
        self.changed.emit()

    def drop(self) -> None:
        """End the task without a word, and keep the child."""
        self._runner.drop()

    def cancel(self) -> None:
        if self.is_busy:
            self.drop()
            self.child.stop()
            self._abandon()
            self.status = _("Cancelled.")
            if not slicer.mrmlScene.IsBatchProcessing():
                self.engine_renewed.emit()
                self.changed.emit()

    def _has_packages(self) -> bool:
        """Install what is missing, after one question."""
        if not (missing := self._logic.missing_dependencies()):
            return True
        question = _(
            "SimilarityEnsemble needs these Python packages:\n\n{names}\n\n"
            "Download and install them into Slicer now? No image leaves this computer."
        )
        if not slicer.util.confirmOkCancelDisplay(question.format(names=", ".join(missing))):
            return False
        try:
            self._logic.install_dependencies()
        except RuntimeError as error:
            # No dialog, because Slicer 5.12 has just shown its own.
            self.status = _("{cause} The Python console has the details.").format(cause=error)
            return False
        self.engine_renewed.emit()
        return True

    def _ended(self, error: Exception | None) -> None:
        was_locked, self.is_locked = self.is_locked, False
        if error:
            self._abandon()
        elif was_locked:
            self.unlocked.emit()
        self.changed.emit()
        if error:
            show_error(error)

    def _abandon(self) -> None:
        self.is_locked = False
        self.abandoned.emit()
