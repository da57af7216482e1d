"""The verdict, the volumes and the exports."""

from html import escape
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from ..operations import exporting
from ..scene.request import MADE_HERE
from ..scene.result_nodes import RESULT_ROLE
from .activity import Activity
from .controls import Controls, button, label, row, say, section
from .events import observe
from .parameters import Parameters
from .result_model import ResultModel

# Black text reads on these in a light theme and in a dark one, and the word says the same.
VERDICT_COLOURS = {"ok": "#9AD9C5", "check": "#F5D37A", "unreliable": "#F2A07B"}


class ResultSection:
    def __init__(
        self, layout: Any, controls: Controls, activity: Activity, result: ResultModel
    ) -> None:
        self._activity, self._result = activity, result
        _box, form = section(layout, _("Result"))
        tip = _("The result that the rest of the panel works on.")
        kinds, having = ["vtkMRMLSegmentationNode"], (MADE_HERE, RESULT_ROLE)
        self.selector = controls.nodes(Parameters.result, kinds, tip, _("None yet"), having)
        self.verdict, self.volumes, self.notes = label(), label(rich=True), label()
        tip = _("Write the labels, with your edits, the probabilities and a summary into a folder.")
        self.export = button(_("Export results..."), tip, self._export)
        self.report = button(_("Save report..."), _("Write one HTML page."), self._report)
        form.addRow(_("Result:"), self.selector)
        for part in (self.verdict, self.volumes, self.notes, row(self.export, self.report)):
            form.addRow(part)
        observe(self._refresh, result.changed, activity.changed)

    def _export(self) -> None:
        nodes = self._result.nodes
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
            paths = await exporting.export(
                self._activity.child, nodes, folder, overwrite=bool(exists)
            )
            done = _("{count} files were written to {folder}.")
            self._activity.status = done.format(count=len(paths), folder=folder)

        self._activity.run(export)

    def _report(self) -> None:
        if not (nodes := self._result.nodes):
            return
        suggestion = str(Path.home() / f"{exporting.stem_of(nodes)}_report.html")
        path = qt.QFileDialog.getSaveFileName(self.report, _("Save report"), suggestion, "*.html")

        async def write() -> None:  # the dialog has asked about replacing a file
            await exporting.write_report(self._activity.child, nodes, path, overwrite=True)
            self._activity.status = _("The report was written to {path}.").format(path=path)

        if path:
            self._activity.run(write)

    def _refresh(self) -> None:
        nodes, volumes = self._result.nodes, self._result.volumes
        for control in (self.export, self.report):
            control.setEnabled(nodes is not None and not self._activity.is_busy)
        if nodes is None or volumes is None:
            for text in (self.verdict, self.volumes, self.notes):
                say(text, "")
            return
        summary = nodes.summary
        quality = summary["quality"]
        words = {"ok": _("OK"), "check": _("Check"), "unreliable": _("Unreliable")}
        verdict = _("Verdict: {word}").format(word=words[quality["verdict"]])
        say(self.verdict, "\n".join([verdict, *quality["reasons"]]))
        colour = VERDICT_COLOURS[quality["verdict"]]
        self.verdict.setStyleSheet(f"QLabel {{ background: {colour}; color: black; padding: 6px }}")

        caveats = [_("edited")] * volumes.are_edited + [_("partial")] * quality["partial"]
        caveats += [_("unreliable")] * (quality["verdict"] == "unreliable")
        suffix = f" ({', '.join(caveats)})" if caveats else ""
        volumes_ml = nodes.classes.with_totals(volumes.by_class_ml)
        if lesions := summary.get("lesions"):
            volumes_ml[_("Lesions ({count}), within WM").format(**lesions)] = lesions["ml"]
        rows = (
            f"<tr><td>{escape(name)}</td><td align='right'><b>{volume:.1f}</b></td>"
            f"<td>ml{escape(suffix)}</td></tr>"
            for name, volume in volumes_ml.items()
        )
        say(self.volumes, f"<table cellspacing='4'>{''.join(rows)}</table>")
        contrast = summary.get("contrast")
        read_as = [_("Segmented as {contrast}.").format(contrast=contrast)] if contrast else []
        say(self.notes, " ".join([*read_as, *summary["notes"]]))
