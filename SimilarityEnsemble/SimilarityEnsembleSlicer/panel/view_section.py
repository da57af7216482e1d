"""What the views show, and the probabilities under the cursor."""

from typing import Any

from slicer.i18n import tr as _

from ..scene import views
from ..scene.voxels import Node
from .controls import Controls, button, label, row, section
from .events import observe
from .parameters import Parameters
from .result_model import ResultModel


class ViewSection:
    def __init__(self, layout: Any, controls: Controls, result: ResultModel) -> None:
        self._result = result
        self._box, form = section(layout, _("View"))
        texts = _("Outline"), _("Filled"), _("Hidden")
        styles = dict(zip(views.LABEL_STYLES, texts, strict=True))
        self.labels = controls.choice(Parameters.labels, _("How to draw labels."), lambda: styles)
        tip = _(
            "Uncertainty is 1 where all classes are equally likely. Unfamiliar voxels are those "
            "that the heavy members have seen nothing like."
        )
        self.overlay = controls.choice(Parameters.overlay, tip, self._overlays)
        self.opacity = controls.slider(Parameters.opacity, _("The overlay's opacity."), 1.0, 2)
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
        observe(self._refresh, controls.parameters.changed, result.changed)

    def _overlays(self) -> dict[str, str]:
        nodes = self._result.nodes
        names = nodes.classes.values() if nodes else ["GM"]
        return {
            "": _("None"),
            **{name: _("{name} probability").format(name=name) for name in names},
            "uncertainty": _("Uncertainty"),
            "novelty": _("Unfamiliar voxels"),
            "suspect": _("Suspect region"),
        }

    def _split(self) -> None:
        views.set_side_by_side(self.side_by_side.checked)
        self._result.show()

    def _show_surface(self) -> None:
        if nodes := self._result.nodes:
            views.set_surface(nodes, self.surface.checked)
        self._result.show()  # the layout may have changed, to one with a 3D view
        self._refresh()

    def follow_cursor(self, crosshair: Node) -> None:
        nodes, ras, found = self._result.nodes, [0.0, 0.0, 0.0], {}
        if nodes and crosshair.GetCursorPositionRAS(ras):
            found = views.probabilities_at(nodes, ras)
        self.probe.setText("   ".join(f"{name} {value:.2f}" for name, value in found.items()))

    def _refresh(self) -> None:
        nodes = self._result.nodes
        self._box.setEnabled(nodes is not None)
        self.side_by_side.setChecked(views.is_side_by_side())
        self.surface.setChecked(nodes is not None and views.has_surface(nodes))
