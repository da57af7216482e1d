"""What the views show, and the probabilities under the cursor."""

from typing import Any

from slicer.i18n import tr as _

from ..scene import views
from ..scene.voxels import Node
from .controls import button, label, row, section
from .state import Section, State


class ViewSection(Section):
    def __init__(self, state: State, layout: Any) -> None:
        self._state, controls = state, state.controls
        self._box, form = section(layout, _("View"))
        texts = _("Outline"), _("Filled"), _("Hidden")
        styles = dict(zip(views.LABEL_STYLES, texts, strict=True))
        self.labels = controls.choice("labels", "outline", _("How to draw labels."), lambda: styles)
        tip = _(
            "Uncertainty is 1 where all classes are equally likely. Unfamiliar voxels are those "
            "that the heavy members have seen nothing like."
        )
        self.overlay = controls.choice("overlay", "GM", tip, self._overlays)
        self.opacity = controls.slider("opacity", 0.5, _("The overlay's opacity."), 1.0, 2)
        tip = _("The labels on the left and the overlay on the right, in linked views.")
        self.side_by_side = button(_("Side by side"), tip, self._split, checkable=True)
        tip = _("Show the tissues' surfaces. Making them takes a moment.")
        self.surface = button(_("3D surface"), tip, self._show_surface, checkable=True)
        self.probe = label()
        self.probe.setToolTip(_("The probabilities under the mouse in a slice view."))
        form.addRow(_("Labels:"), self.labels)
        form.addRow(_("Overlay:"), self.overlay)
        form.addRow(_("Opacity:"), self.opacity)
        form.addRow(row(self.side_by_side, self.surface))
        form.addRow(_("At the cursor:"), self.probe)

    def _overlays(self) -> dict[str, str]:
        nodes = self._state.result
        names = nodes.classes.values() if nodes else ["GM"]
        return {
            "": _("None"),
            **{name: _("{name} probability").format(name=name) for name in names},
            "uncertainty": _("Uncertainty"),
            "novelty": _("Unfamiliar voxels"),
        }

    def _split(self) -> None:
        views.set_side_by_side(self.side_by_side.checked)
        self._state.show_views()

    def _show_surface(self) -> None:
        if nodes := self._state.result:
            views.set_surface(nodes, self.surface.checked)
        self._state.show_views()  # the layout may have changed, to one with a 3D view
        self._state.refresh()

    def follow_cursor(self, crosshair: Node) -> None:
        nodes, ras, found = self._state.result, [0.0, 0.0, 0.0], {}
        if nodes and crosshair.GetCursorPositionRAS(ras):
            found = views.probabilities_at(nodes, ras)
        self.probe.setText("   ".join(f"{name} {value:.2f}" for name, value in found.items()))

    def changed(self, name: str) -> None:
        state = self._state
        if name == "overlay":
            state.parameters["member"] = ""
        if name in ("labels", "overlay", "opacity"):
            state.show_views()
        if name in ("overlay", "result") and state.parameters["overlay"] == "novelty":
            state.update()

    def refresh(self) -> None:
        nodes = self._state.result
        self._box.setEnabled(nodes is not None)
        self.side_by_side.setChecked(views.is_side_by_side())
        self.surface.setChecked(nodes is not None and views.has_surface(nodes))
