"""The members' weights, and the controls that change them."""

from html import escape
from itertools import cycle
from typing import Any

import qt
from slicer.i18n import tr as _

from SimilarityEnsembleLib.classes import PALETTE
from SimilarityEnsembleLib.options import DEFAULT_POWER

from ..tasks import News
from .chart import Bar, WeightChart
from .controls import OPTIONS, button, label, option_help, row, say, section
from .segment_section import LABEL_KINDS
from .state import WEIGHT_SETTINGS, Section, State

VISIBLE_ROWS = 12
MAX_POWER = 100.0
STUDY_COLOURS = (*PALETTE[3:], *PALETTE[:3])  # the tissues' own come last


class WeightsSection(Section):
    def __init__(self, state: State, layout: Any) -> None:
        self._state, controls = state, state.controls
        self._box, form = section(layout, _("Weights"))
        self.similarity, self.direction = (
            controls.choice(
                name,
                OPTIONS[name].default,
                option_help(name),
                lambda name=name: {value: value for value in OPTIONS[name].metadata["choices"]},  # type: ignore[misc]
            )
            for name in ("similarity", "direction")
        )
        tip = _("Known labels of this scan, which the supervised similarity needs.")
        self.reference = controls.nodes("reference", LABEL_KINDS, tip, _("Choose a reference"))
        self.power = controls.slider("power", None, option_help("power"), MAX_POWER, 1)
        state.parameters.bind("power", lambda: self.power.value, self._show_power)
        self.local = controls.check("local", False, _("Local weights"), option_help("local"))
        tip = _("Show each member's weight under t2s, in colour, above that under s2t, in grey.")
        self.compare = controls.check("compare", False, _("Compare t2s with s2t"), tip)
        tip = _("Go back to the default weighting, with every member on and no strokes.")
        self.reset = button(_("Reset"), tip, self._reset)
        form.addRow(_("Similarity:"), row(self.similarity, self.direction))
        form.addRow(self.reference)
        form.addRow(_("Power p:"), self.power)
        form.addRow(row(self.local, self.compare, self.reset))

        self.chart, self._scroll = WeightChart(self._pick, self._switch), qt.QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setWidget(self.chart)
        self.shares, self.hint = label(rich=True), label()
        for part in (self._scroll, self.shares, self.hint):
            form.addRow(part)

    def _show_power(self, power: float | None) -> None:
        """None stands for the ensemble's own p: the starter's, until the ensemble is read."""
        if power is None:
            weights, ensemble = self._weights(), self._state.ensemble
            power = (weights or ensemble or {"power": DEFAULT_POWER})["power"]
        if self.power.value != power:  # or a number would be reformatted while it is typed
            self.power.maximum = max(MAX_POWER, power)
            self.power.value = power

    def _weights(self) -> dict[str, Any] | None:
        if self._state.early_weights or not (nodes := self._state.result):
            return self._state.early_weights
        record = nodes.record
        return record["weights"] | {"members": record["summary"]["members"]}

    def _disabled(self) -> list[str]:
        state = self._state
        if state.result is None or (state.is_locked and state.early_weights):
            return []
        return list(state.pending.get("disabled", state.result.record["request"]["disabled"]))

    def _switch(self, name: str) -> None:
        self._state.update(disabled=sorted({*self._disabled()} ^ {name}))

    def _pick(self, name: str) -> None:
        state = self._state
        state.parameters["member"] = "" if state.parameters["member"] == name else name
        state.show_views()
        state.update()

    def _reset(self) -> None:
        defaults = {name: OPTIONS[name].default for name in WEIGHT_SETTINGS}
        for name, value in defaults.items():
            self._state.parameters[name] = value
        self._state.update(**defaults, disabled=[], strokes=None)
        self._state.refresh()

    def changed(self, name: str) -> None:
        state, parameters = self._state, self._state.parameters
        if name == "compare":
            parameters["comparison"] = None
            state.update()
        elif name in (*WEIGHT_SETTINGS, "reference"):
            changes = {setting: parameters[setting] for setting in WEIGHT_SETTINGS}
            is_supervised = changes["similarity"] == "supervised"
            if changes["similarity"] != "bag":
                changes["strokes"] = None
            if is_supervised and parameters["reference"]:
                state.update(**changes, reference=parameters["reference"])
            elif not is_supervised and name != "reference":
                state.update(**changes, reference=None)

    def heard(self, news: News) -> None:
        if "weights" in news:
            self._state.parameters.show()
            self.refresh()

    def refresh(self) -> None:
        state, weights = self._state, self._weights()
        self._box.setEnabled(not state.is_locked)
        self.reference.setVisible(state.parameters["similarity"] == "supervised")
        self.compare.setEnabled(state.result is not None)
        self._scroll.setVisible(weights is not None)
        if weights is None:
            self.chart.set_bars([], "")
            say(self.shares, "")
            say(self.hint, "")
            return
        others = [None] * len(weights["members"])
        if state.result and not state.is_locked and (both := state.parameters["comparison"]):
            weights, others = both["t2s"], [member["weight"] for member in both["s2t"]["members"]]
        studies, disabled = sorted(weights["study_shares"]), self._disabled()
        colours = dict(zip(studies, cycle(STUDY_COLOURS)))
        bars = [
            Bar(
                **m, colour=colours[m["study"]], is_on=m["name"] not in disabled, other_weight=other
            )
            for m, other in zip(weights["members"], others, strict=True)
        ]
        self.chart.set_bars(bars, state.parameters["member"])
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
        name, shares = self._state.parameters["member"], self._state.parameters["disagreement"]
        if name in shares:
            return _(
                "The views show {name} alone. It disagrees with the ensemble on {share:.1%} of "
                "the voxels, drawn in dark blue. Click its bar again to go back."
            ).format(name=name, share=shares[name])
        return _("Click a bar to see that member alone, or its box to switch it off.")
