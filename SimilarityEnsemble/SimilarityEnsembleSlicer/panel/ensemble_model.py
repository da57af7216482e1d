"""The folders that the user has chosen, and what they hold."""

from typing import Any

import qt
from slicer.i18n import tr as _

from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.options import STARTER

from ..logic import SimilarityEnsembleLogic
from ..operations import segmenting
from .events import Event
from .parameters import REMEMBERED, Parameters
from .runner import Runner

_CHOICE = Parameters.models, Parameters.folder


class EnsembleModel:
    def __init__(self, parameters: Parameters, logic: SimilarityEnsembleLogic) -> None:
        self._parameters, self._logic = parameters, logic
        self.changed = Event[[]]()
        self.contents: dict[str, Any] | None = None
        """What `describe` returns, once it is known."""
        self.error: Exception | None = None
        self.reader = Runner(on_end=self._ended)
        self._read_for: tuple[str, str] | None = None
        parameters.when_edited(self._follow_folder, Parameters.folder)
        parameters.when_edited(self._remember, *_CHOICE)
        parameters.changed.connect(self._read_if_another)

    @property
    def has_failed(self) -> bool:
        """Whether the engine is at fault, and not the folder."""
        return self.error is not None and not isinstance(self.error, InputError)

    def folders(self) -> list[str]:
        mode, folder = self._parameters.models, self._parameters.folder
        if mode != STARTER and not folder.strip():
            raise InputError(_("No folder is chosen. Choose one under My folder."))
        return {STARTER: [STARTER], "folder": [folder], "both": [STARTER, folder]}[mode]

    def use(self, folder: str, *, with_starter: bool) -> None:
        parameters = self._parameters
        parameters.folder, parameters.models = folder, "both" if with_starter else "folder"
        self._remember()
        self.read()

    def read(self) -> None:
        """This also starts the child, ahead of the first Apply, unless packages are missing."""
        self.contents = self.error = None
        self._read_for = self._parameters.models, self._parameters.folder
        if self._logic.child.process is None and self._logic.missing_dependencies():
            self.reader.drop()
        else:
            self.reader.start(self._describe())
        self.changed.emit()

    def read_if_failed(self) -> None:
        if self.has_failed:
            self.read()

    async def _describe(self) -> None:
        self.contents = await segmenting.describe(self._logic.child, self.folders())

    def _ended(self, error: Exception | None) -> None:
        self.error = error
        self.changed.emit()

    def _read_if_another(self) -> None:
        if self._read_for != (self._parameters.models, self._parameters.folder):
            self.read()

    def _follow_folder(self) -> None:
        parameters = self._parameters
        if not parameters.folder:
            parameters.models = STARTER
        elif parameters.models == STARTER:
            parameters.models = "folder"

    def _remember(self) -> None:
        for choice in _CHOICE:
            qt.QSettings().setValue(REMEMBERED.format(choice.name), choice.read(self._parameters))
