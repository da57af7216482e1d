"""The members' weights, and the controls that change them."""

from html import escape
from itertools import cycle
from typing import Any

import qt
from slicer.i18n import tr as _

from SimilarityEnsembleLib.classes import PALETTE
from SimilarityEnsembleLib.options import DEFAULT_POWER, Settings

from ..scene.request import Changes
from .activity import Activity
from .binding import Parameter
from .chart import Bar, WeightChart
from .controls import LABEL_KINDS, OPTIONS, Controls, button, label, option_help, row, say, section
from .ensemble_model import EnsembleModel
from .events import observe
from .parameters import Parameters
from .result_model import ResultModel

VISIBLE_ROWS = 12
MAX_POWER = 100.0
STUDY_COLOURS = (*PALETTE[3:], *PALETTE[:3])  # the tissues' own come last


class WeightsSection:
    def __init__(
        self,
        layout: Any,
        controls: Controls,
        activity: Activity,
        ensemble: EnsembleModel,
        result: ResultModel,
    ) -> None:
        self._parameters = parameters = controls.parameters
        self._activity, self._ensemble, self._result = activity, ensemble, result
        self._box, form = section(layout, _("Weights"))

        def option(parameter: Parameter[str]) -> Any:
            items = {value: value for value in OPTIONS[parameter.name].metadata["choices"]}
            return controls.choice(parameter, option_help(parameter), lambda: items)

        self.similarity, self.direction = (
            option(Parameters.similarity),
            option(Parameters.direction),
        )
        tip = _("Known labels of this scan, which the supervised similarity needs.")
        self.reference = controls.nodes(
            Parameters.reference, LABEL_KINDS, tip, _("Choose a reference")
        )
        tip = option_help(Parameters.power)
        self.power = controls.slider(Parameters.power, tip, MAX_POWER, 1, self._own_power)
        tip = option_help(Parameters.local)
        self.local = controls.check(Parameters.local, _("Local weights"), tip)
        tip = _("Show each member's weight under t2s, in colour, above that under s2t, in grey.")
        self.compare = controls.check(Parameters.compare, _("Compare t2s with s2t"), tip)
        tip = _("Go back to the default weighting, with every member on and no strokes.")
        self.reset = button(_("Reset"), tip, self._reset)
        form.addRow(_("Similarity:"), row(self.similarity, self.direction))
        form.addRow(self.reference)
        form.addRow(_("Power p:"), self.power)
        form.addRow(row(self.local, self.compare, self.reset))

        self.chart, self._scroll = WeightChart(result.pick_member, self._switch), qt.QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setWidget(self.chart)
        self.shares, self.hint = label(rich=True), label()
        for part in (self._scroll, self.shares, self.hint):
            form.addRow(part)
        settings = Parameters.similarity, Parameters.direction, Parameters.power, Parameters.local
        parameters.when_edited(self._reweight, *settings)
        parameters.when_edited(self._follow_reference, Parameters.reference)
        observe(self._refresh, parameters.changed, activity.changed, result.changed, result.weighed)

    def _own_power(self) -> float:
        """The ensemble's p: the starter's, until the ensemble is read."""
        known = self._result.weights or self._ensemble.contents
        return known["power"] if known else DEFAULT_POWER

    def _switch(self, name: str) -> None:
        self._result.update(disabled=sorted({*self._result.disabled} ^ {name}))

    def _reset(self) -> None:
        self._parameters.take_weight_settings(Settings())
        self._result.update(**self._parameters.weight_settings(), disabled=[], strokes=None)
        self._parameters.changed.emit()

    def _reweight(self) -> None:
        parameters = self._parameters
        changes = Changes(**parameters.weight_settings(), reference=None)
        if parameters.similarity != "bag":
            changes["strokes"] = None
        if parameters.similarity == "supervised":
            if parameters.reference is None:
                return
            changes["reference"] = parameters.reference
        self._result.update(**changes)

    def _follow_reference(self) -> None:
        if self._parameters.similarity == "supervised":
            self._reweight()

    def _refresh(self) -> None:
        result, weights = self._result, self._result.weights
        self._box.setEnabled(not self._activity.is_locked)
        self.reference.setVisible(self._parameters.similarity == "supervised")
        self.compare.setEnabled(result.nodes is not None)
        self._scroll.setVisible(weights is not None)
        if weights is None:
            self.chart.set_bars([], "")
            say(self.shares, "")
            say(self.hint, "")
            return
        others = [None] * len(weights["members"])
        if both := result.comparison:
            weights, others = both["t2s"], [member["weight"] for member in both["s2t"]["members"]]
        studies, disabled = sorted(weights["study_shares"]), result.disabled
        colours = dict(zip(studies, cycle(STUDY_COLOURS)))
        bars = [
            Bar(
                **m, colour=colours[m["study"]], is_on=m["name"] not in disabled, other_weight=other
            )
            for m, other in zip(weights["members"], others, strict=True)
        ]
        self.chart.set_bars(bars, self._parameters.member)
        height = min(len(bars), VISIBLE_ROWS) * self.chart.row_height()
        self._scroll.setFixedHeight(height + 2 * self._scroll.frameWidth)

        count = _("Effective members: {effective:.1f} of {count}").format(
            effective=weights["effective_members"], count=len(bars)
        )
        shares = [
            f"<span style='color: {colours[study]}'>&#9632;</span>&nbsp;"
            f"{escape(study or _('no study'))}&nbsp;{100 * share:.0f}%"
            for study, share in sorted(weights["study_shares"].items(), key=lambda pair: -pair[1])
        ]
        say(self.shares, f"{escape(count)}<br>{' &nbsp; '.join(shares)}")
        say(self.hint, self._hint())

    def _hint(self) -> str:
        if (share := self._result.disagreement) is not None:
            return _(
                "The views show {name} alone. It disagrees with the ensemble on {share:.1%} of "
                "the voxels, drawn in dark blue. Click its bar again to go back."
            ).format(name=self._parameters.member, share=share)
        return _("Click a bar to see that member alone, or its box to switch it off.")
