"""What the sections share: the parameters, the chosen result, and the running task."""

from collections.abc import Callable
from typing import Any

import slicer
from slicer.i18n import tr as _

from ..logic import SimilarityEnsembleLogic
from ..operations import segmenting
from ..scene import views
from ..scene.result_nodes import ResultNodes
from ..scene.voxels import stamp
from ..tasks import News, Task
from .controls import Controls
from .parameters import Parameters
from .runner import Runner, show_error

WEIGHT_SETTINGS = ("similarity", "direction", "power", "local")


class Section:
    """A part of the panel. It overrides the notices that it cares about."""

    def refresh(self) -> None:
        """Show the present state."""

    def changed(self, name: str) -> None:
        """The user has changed a parameter."""

    def heard(self, news: News) -> None:
        """The running task has told something."""


class State:
    def __init__(self, logic: SimilarityEnsembleLogic) -> None:
        self.logic, self.child = logic, logic.child
        self.sections: list[Section] = []
        self.parameters = Parameters(logic.getParameterNode, self._changed)
        self.parameters.declare("member", "")  # the name of the member to show alone
        self.parameters.declare("disagreement", {})  # its share, by name, once it is known
        self.parameters.declare("comparison")  # the weights under both directions
        self.controls = Controls(self.parameters)
        self.runner = Runner(self._heard, self._ended)
        self.ensemble: dict[str, Any] | None = None
        """What the chosen folders hold, once it is known."""
        self.is_locked = False
        """Whether the running task must not be replaced by a change of the weights."""
        self.pending: dict[str, Any] = {}
        """Changes of the weighting that the result does not have yet."""
        self.early_weights: dict[str, Any] | None = None
        self.adopted: Any = None
        """The stamp of the newest result's segmentation, before anyone could edit it."""
        self.status = ""

    @property
    def result(self) -> ResultNodes | None:
        node = self.parameters["result"]
        return ResultNodes(node) if node else None

    def refresh(self) -> None:
        self.parameters.show()
        for section in self.sections:
            section.refresh()

    def _changed(self, name: str) -> None:
        for section in self.sections:
            section.changed(name)
        self.refresh()

    def _heard(self, news: News) -> None:
        self.early_weights = news.get("weights", self.early_weights)
        for section in self.sections:
            section.heard(news)

    def has_packages(self) -> bool:
        """Install what is missing, after one question."""
        if not (missing := self.logic.missing_dependencies()):
            return True
        question = _(
            "SimilarityEnsemble needs these Python packages:\n\n{names}\n\n"
            "Download and install them into Slicer now? No image leaves this computer."
        )
        if not slicer.util.confirmOkCancelDisplay(question.format(names=", ".join(missing))):
            return False
        try:
            self.logic.install_dependencies()
        except RuntimeError as error:
            # No dialog, because Slicer 5.12 has just shown its own.
            self.status = _("{cause} The Python console has the details.").format(cause=error)
            return False
        self._changed("packages")
        return True

    def run(self, work: Callable[[], Task[Any]], *, locks: bool = True) -> None:
        if self.child.process is None and not self.has_packages():
            self._give_up()
        else:
            self.is_locked, self.status = locks, ""
            self.runner.start(work())
        self.refresh()

    def cancel(self) -> None:
        if self.runner.is_busy:
            self.runner.drop()
            self.child.stop()
            self._give_up()
            self.status = _("Cancelled.")
            if not slicer.mrmlScene.IsBatchProcessing():
                self._changed("child")

    def _ended(self, error: Exception | None) -> None:
        was_locked, self.is_locked = self.is_locked, False
        if error:
            self._give_up()
        elif was_locked and self.parameters["overlay"] == "novelty":
            self.update()  # it may have been chosen in the meantime
        self.refresh()
        if error:
            show_error(error)

    def _give_up(self) -> None:
        """Put the controls back to what the result shows."""
        if self.pending:
            self.take_settings_from_result()
        self.is_locked, self.pending, self.early_weights = False, {}, None
        self.parameters["compare"], self.parameters["comparison"] = False, None
        if self.parameters["member"] not in ("", *self.parameters["disagreement"]):
            self.parameters["member"] = ""
            self.show_views()

    def take_settings_from_result(self) -> None:
        if nodes := self.result:
            settings = nodes.record["request"]["settings"]
            for name in WEIGHT_SETTINGS:
                self.parameters[name] = settings[name]

    def adopt(self, nodes: ResultNodes) -> None:
        """Make a new result the chosen one, and show it."""
        before = self.result
        if before and before != nodes and before.volume is nodes.volume:
            note = _("{name} is kept as it was, and can be chosen under Result.")
            self.status = note.format(name=before.segmentation.GetName())
        self.parameters["result"] = nodes.segmentation
        self.adopted = stamp(nodes.segmentation, nodes.segmentation)
        self.pending, self.early_weights, self.parameters["disagreement"] = {}, None, {}
        self.refresh()
        self.show_views()

    def show_views(self) -> None:
        if nodes := self.result:
            parameters = self.parameters
            if parameters["overlay"] not in ("", "uncertainty", "novelty", *nodes.classes.values()):
                parameters["overlay"] = list(nodes.classes.values())[-1]
            views.show(
                nodes,
                labels=parameters["labels"],
                overlay=parameters["overlay"] or None,
                opacity=parameters["opacity"],
                member=parameters["member"] in parameters["disagreement"],
            )

    def update(self, **changes: Any) -> None:
        """Bring the result and its views up to date with the controls, and with `changes`."""
        if self.result and not self.is_locked:
            self.pending |= changes
            self.run(self.catch_up, locks=False)

    async def catch_up(self) -> None:
        """Safe to restart at any point: each step is skipped once it has been done."""
        parameters, child, nodes = self.parameters, self.child, self.result
        if nodes is None:
            return
        if parameters["compare"]:
            both = await segmenting.compare_directions(child, nodes, **self.pending)
            parameters["comparison"] = both
            self.refresh()
        if self.pending:
            nodes = await segmenting.reweight(child, nodes, **self.pending)
            self.adopt(nodes)
        if parameters["overlay"] == "novelty" and nodes.node("novelty") is None:
            await segmenting.map_novelty(child, nodes)
            self.show_views()
        name = parameters["member"]
        if name and name not in parameters["disagreement"]:
            share = await segmenting.segment_with_member(child, nodes, name)
            parameters["disagreement"] = {name: share}
            self.show_views()
