"""The chosen result: what the sections show of it, and the changes that it has yet to take."""

from typing import Any, Unpack

import slicer
from slicer.i18n import tr as _

from SimilarityEnsembleLib.options import Settings

from ..operations import segmenting
from ..scene import views
from ..scene.request import Changes
from ..scene.result_nodes import ResultNodes
from ..tasks import News
from .activity import Activity
from .edit_follower import EditFollower, Volumes
from .events import Event
from .parameters import Parameters


class ResultModel:
    def __init__(self, parameters: Parameters, activity: Activity) -> None:
        self._parameters, self._activity, self._child = parameters, activity, activity.child
        self.changed = Event[[]]()
        self.weighed = Event[[]]()
        """New weights are known, ahead of their labels."""
        self._pending = Changes()
        self._early_weights: dict[str, Any] | None = None
        self._edits = EditFollower()
        activity.heard.connect(self._heard)
        activity.abandoned.connect(self._give_up)
        activity.unlocked.connect(self._fetch_overlay)  # it may have been chosen in the meantime
        parameters.when_edited(self._chosen, Parameters.result)
        parameters.when_edited(self._overlay_chosen, Parameters.overlay)
        parameters.when_edited(self.show, Parameters.labels, Parameters.opacity)
        parameters.when_edited(self._compare, Parameters.compare)

    @property
    def nodes(self) -> ResultNodes | None:
        node = self._parameters.result
        return ResultNodes(node) if node else None

    @property
    def volumes(self) -> Volumes | None:
        return self._edits.volumes_of(nodes) if (nodes := self.nodes) else None

    @property
    def weights(self) -> dict[str, Any] | None:
        """The newest: `members`, `effective_members`, `study_shares` and `power`."""
        if self._early_weights or not (nodes := self.nodes):
            return self._early_weights
        record = nodes.record
        return record["weights"] | {"members": record["summary"]["members"]}

    @property
    def comparison(self) -> dict[str, Any] | None:
        """The weights under `t2s` and under `s2t`, if they were asked for."""
        return self._parameters.comparison if self.nodes and not self._activity.is_locked else None

    @property
    def disabled(self) -> list[str]:
        nodes = self.nodes
        if nodes is None or (self._activity.is_locked and self._early_weights):
            return []
        return list(self._pending.get("disabled", nodes.record["request"]["disabled"]))

    @property
    def disagreement(self) -> float | None:
        """Of the member that the views show alone, if they show one."""
        return self._parameters.disagreement.get(self._parameters.member)

    def follow_scene(self) -> None:
        self._edits.follow()
        self.changed.emit()

    async def segment(self, folders: list[str], **options: Unpack[Changes]) -> None:
        volume, before = self._parameters.volume, self.nodes
        is_another_scan = before is None or before.volume is not volume
        nodes = await segmenting.segment(self._child, volume, folders, into=before, **options)
        self._parameters.member = ""
        self._adopt(nodes)
        if is_another_scan:
            slicer.util.setSliceViewerLayers(fit=True)
        await self._catch_up()

    def update(self, **changes: Unpack[Changes]) -> None:
        """Bring the result and its views up to date with the controls, and with `changes`."""
        if self.nodes and not self._activity.is_locked:
            self._pending.update(changes)
            self._activity.run(self._catch_up, locks=False)

    def pick_member(self, name: str) -> None:
        """Show it alone or, if it is shown, the ensemble again."""
        self._parameters.member = "" if self._parameters.member == name else name
        self.show()
        self.update()

    def show(self) -> None:
        """In the slice views."""
        if nodes := self.nodes:
            parameters, names = self._parameters, list(nodes.classes.values())
            if parameters.overlay not in ("", *views.OWN_OVERLAYS, *names):
                parameters.overlay = names[-1]
            views.show(
                nodes,
                labels=parameters.labels,
                overlay=parameters.overlay or None,
                opacity=parameters.opacity,
                member=self.disagreement is not None,
            )

    async def _catch_up(self) -> None:
        """Safe to restart at any point: each step is skipped once it has been done."""
        parameters, child, nodes = self._parameters, self._child, self.nodes
        if nodes is None:
            return
        if parameters.compare:
            parameters.comparison = await segmenting.compare_directions(
                child, nodes, **self._pending
            )
            self.weighed.emit()
        if self._pending:
            nodes = await segmenting.reweight(child, nodes, **self._pending)
            self._adopt(nodes)
        if parameters.overlay == "novelty" and nodes.node("novelty") is None:
            await segmenting.map_novelty(child, nodes)
            self.show()
        if (name := parameters.member) and self.disagreement is None:
            share = await segmenting.segment_with_member(child, nodes, name)
            parameters.disagreement = {name: share}
            self.show()

    def _adopt(self, nodes: ResultNodes) -> None:
        """Make a new result the chosen one."""
        before = self.nodes
        if before and before != nodes and before.volume is nodes.volume:
            note = _("{name} is kept as it was, and can be chosen under Result.")
            self._activity.status = note.format(name=before.segmentation.GetName())
        self._parameters.result, self._parameters.disagreement = nodes.segmentation, {}
        self._pending, self._early_weights = Changes(), None
        self._edits.note_new(nodes)
        self.follow_scene()
        self.show()

    def _heard(self, news: News) -> None:
        if "weights" in news:
            self._early_weights = news["weights"]
            self.weighed.emit()

    def _chosen(self) -> None:
        if not self._activity.is_locked:
            self._activity.drop()
        self._parameters.member, self._parameters.disagreement = "", {}
        self._take_settings()
        self._forget_changes()
        self.show()
        self._fetch_overlay()
        self.changed.emit()

    def _overlay_chosen(self) -> None:
        self._parameters.member = ""
        self.show()
        self._fetch_overlay()

    def _fetch_overlay(self) -> None:
        if self._parameters.overlay == "novelty":
            self.update()

    def _compare(self) -> None:
        self._parameters.comparison = None
        self.update()

    def _give_up(self) -> None:
        """Put the controls back to what the result shows."""
        if self._pending:
            self._take_settings()
        self._forget_changes()
        if self._parameters.member and self.disagreement is None:
            self._parameters.member = ""
            self.show()

    def _forget_changes(self) -> None:
        self._pending, self._early_weights = Changes(), None
        self._parameters.compare, self._parameters.comparison = False, None

    def _take_settings(self) -> None:
        if nodes := self.nodes:
            self._parameters.take_weight_settings(Settings(**nodes.record["request"]["settings"]))
