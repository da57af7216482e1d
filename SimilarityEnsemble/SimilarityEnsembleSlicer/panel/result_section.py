"""The verdict, the volumes and the exports."""

from html import escape
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from ..operations import exporting
from ..scene import publish
from ..scene.request import MADE_HERE
from ..scene.result_nodes import RESULT_ROLE, ResultNodes
from ..scene.voxels import stamp
from .controls import button, label, row, say, section
from .state import Section, State

# Black text reads on these in a light theme and in a dark one, and the word says the same.
VERDICT_COLOURS = {"ok": "#9AD9C5", "check": "#F5D37A", "unreliable": "#F2A07B"}


class ResultSection(Section):
    def __init__(self, state: State, layout: Any) -> None:
        self._state = state
        self._measured: dict[str, tuple[dict[str, float], bool]] = {}
        """By a segmentation's stamp: its volumes, and whether it is edited."""
        _box, form = section(layout, _("Result"))
        tip = _("The result that the rest of the panel works on.")
        kinds, having = ["vtkMRMLSegmentationNode"], (MADE_HERE, RESULT_ROLE)
        self.selector = state.controls.nodes("result", kinds, tip, _("None yet"), having)
        self.verdict, self.volumes, self.notes = label(), label(rich=True), label()
        tip = _("Write the labels, with your edits, the probabilities and a summary into a folder.")
        self.export = button(_("Export results..."), tip, self._export)
        self.report = button(_("Save report..."), _("Write one HTML page."), self._report)
        form.addRow(_("Result:"), self.selector)
        for part in (self.verdict, self.volumes, self.notes, row(self.export, self.report)):
            form.addRow(part)

    def _export(self) -> None:
        nodes = self._state.result
        folder = qt.QFileDialog.getExistingDirectory(self.export, _("Export results into"))
        if not (nodes and folder):
            return
        exists = exporting.existing_files(nodes, folder)
        question = _(
            "This folder already has results for this scan. Replace them? "
            "Any edits made to those files will be lost."
        )
        if exists and not slicer.util.confirmOkCancelDisplay(question):
            return

        async def export() -> None:
            paths = await exporting.export(self._state.child, nodes, folder, overwrite=bool(exists))
            done = _("{count} files were written to {folder}.")
            self._state.status = done.format(count=len(paths), folder=folder)

        self._state.run(export)

    def _report(self) -> None:
        if not (nodes := self._state.result):
            return
        suggestion = str(Path.home() / f"{exporting.stem_of(nodes)}_report.html")
        path = qt.QFileDialog.getSaveFileName(self.report, _("Save report"), suggestion, "*.html")

        async def write() -> None:  # the dialog has asked about replacing a file
            await exporting.write_report(self._state.child, nodes, path, overwrite=True)
            self._state.status = _("The report was written to {path}.").format(path=path)

        if path:
            self._state.run(write)

    def changed(self, name: str) -> None:
        state = self._state
        if name == "result":
            if not state.is_locked:
                state.runner.drop()
            state.pending, state.early_weights = {}, None
            state.parameters["compare"], state.parameters["comparison"] = False, None
            state.parameters["member"], state.parameters["disagreement"] = "", {}
            state.take_settings_from_result()
            state.show_views()

    def _measure(self) -> None:
        """Follow the edits of every result. Counting is slow, so it is done only after a change."""
        known, self._measured = self._measured, {}
        for nodes in ResultNodes.all():
            now = repr(stamp(nodes.segmentation, nodes.segmentation))
            if now in known:
                self._measured[now] = known[now]
            elif now == repr(self._state.adopted):
                self._measured[now] = nodes.summary["volumes_ml"], False
            elif nodes.labelmap or nodes.mask or nodes.volume:
                self._measured[now] = publish.follow_edits(nodes)

    def refresh(self) -> None:
        self._measure()
        nodes = self._state.result
        for control in (self.export, self.report):
            control.setEnabled(nodes is not None and not self._state.runner.is_busy)
        if nodes is None:
            for text in (self.verdict, self.volumes, self.notes):
                say(text, "")
            return
        summary = nodes.summary
        quality, now = summary["quality"], repr(stamp(nodes.segmentation, nodes.segmentation))
        volumes_ml, edited = self._measured.get(now, ({}, False))
        words = {"ok": _("OK"), "check": _("Check"), "unreliable": _("Unreliable")}
        verdict = _("Verdict: {word}").format(word=words[quality["verdict"]])
        say(self.verdict, "\n".join([verdict, *quality["reasons"]]))
        colour = VERDICT_COLOURS[quality["verdict"]]
        self.verdict.setStyleSheet(f"QLabel {{ background: {colour}; color: black; padding: 6px }}")

        caveats = [_("edited")] * edited + [_("partial")] * quality["partial"]
        caveats += [_("unreliable")] * (quality["verdict"] == "unreliable")
        suffix = f" ({', '.join(caveats)})" if caveats else ""
        rows = (
            f"<tr><td>{escape(name)}</td><td align='right'><b>{volume:.1f}</b></td>"
            f"<td>ml{escape(suffix)}</td></tr>"
            for name, volume in volumes_ml.items()
        )
        say(self.volumes, f"<table cellspacing='4'>{''.join(rows)}</table>")
        say(self.notes, " ".join(summary["notes"]))
