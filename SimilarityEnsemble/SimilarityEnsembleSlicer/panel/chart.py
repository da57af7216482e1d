"""The weights as sorted bars, one row for each member, so that any number stays readable."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any

import qt
from slicer.i18n import tr as _

GAP = 4
NAME_SHARE = 0.55  # of the width, at most


@dataclass(frozen=True)
class Bar:
    name: str
    study: str
    distance: float | None
    weight: float
    colour: str
    is_on: bool
    other_weight: float | None = None
    """Under s2t, when the two directions are compared."""


def _percent(weight: float) -> str:
    return f"{100 * weight:.1f}%"


def _tooltip(bar: Bar) -> str:
    lines = [_("Study: {study}").format(study=bar.study)] if bar.study else []
    if bar.distance is not None:
        lines.append(_("Distance: {distance:.4g}").format(distance=bar.distance))
    lines.append(_("Weight: {weight}").format(weight=_percent(bar.weight)))
    if bar.other_weight is not None:
        lines.append(_("Weight under s2t: {weight}").format(weight=_percent(bar.other_weight)))
    return "<br>".join([f"<b>{escape(bar.name)}</b>", *map(escape, lines)])


class WeightChart(qt.QWidget):
    """Each row has a box that switches the member off, its name, its bar and its weight."""

    def __init__(self, on_pick: Callable[[str], None], on_switch: Callable[[str], None]) -> None:
        qt.QWidget.__init__(self)
        self.bars: list[Bar] = []
        self.picked = ""
        self._names_width = 0
        self._on_pick, self._on_switch = on_pick, on_switch
        self.setMouseTracking(True)

    def row_height(self) -> int:
        return self.fontMetrics().height() + GAP

    def set_bars(self, bars: list[Bar], picked: str) -> None:
        self.bars, self.picked = sorted(bars, key=lambda bar: (-bar.weight, bar.name)), picked
        advance = self.fontMetrics().horizontalAdvance
        self._names_width = max((advance(bar.name) for bar in bars), default=0)
        self.setMinimumHeight(len(bars) * self.row_height())
        self.update()

    def _bar_at(self, y: int) -> Bar | None:
        index = y // self.row_height()
        return self.bars[index] if 0 <= index < len(self.bars) else None

    def mouseMoveEvent(self, event: Any) -> None:
        bar = self._bar_at(event.pos().y())
        self.setToolTip(_tooltip(bar) if bar else "")

    def mousePressEvent(self, event: Any) -> None:
        bar = self._bar_at(event.pos().y())
        if bar and event.button() == qt.Qt.LeftButton:
            (self._on_switch if event.pos().x() < self.row_height() else self._on_pick)(bar.name)

    def paintEvent(self, event: Any) -> None:
        painter, step, area = qt.QPainter(self), self.row_height(), event.rect()
        try:
            painter.fillRect(area, self.palette.color(qt.QPalette.Base))
            longest = max((max(b.weight, b.other_weight or 0) for b in self.bars), default=1)
            for index in range(area.top() // step, min(area.bottom() // step + 1, len(self.bars))):
                self._paint_row(painter, self.bars[index], index * step, longest)
        finally:
            painter.end()

    def _paint_row(self, painter: Any, bar: Bar, top: int, longest: float) -> None:
        step, metrics = self.row_height(), self.fontMetrics()
        ink = qt.QColor(self.palette.color(qt.QPalette.Text))
        if bar.name == self.picked:
            shade = qt.QColor(self.palette.color(qt.QPalette.Highlight))
            shade.setAlpha(70)
            painter.fillRect(0, top, self.width, step, shade)
        ink.setAlpha(255 if bar.is_on else 120)
        painter.setPen(ink)
        box = step - 2 * GAP
        painter.drawRect(GAP, top + GAP, box - 1, box - 1)
        if bar.is_on:
            painter.fillRect(GAP + 2, top + GAP + 2, box - 4, box - 4, ink)

        left = min(step + self._names_width + 3 * GAP, round(NAME_SHARE * self.width))
        baseline = top + GAP // 2 + metrics.ascent()
        name = metrics.elidedText(bar.name, qt.Qt.ElideMiddle, left - step - GAP)
        painter.drawText(step, baseline, name)
        weights = [bar.weight] if bar.other_weight is None else [bar.weight, bar.other_weight]
        widest = metrics.horizontalAdvance(" / ".join(["100.0%"] * len(weights)))
        room = self.width - left - widest - 2 * GAP
        lengths = [round(room * weight / longest) for weight in weights]
        thickness = (step - GAP) // len(weights)
        painter.fillRect(left, top + GAP // 2, lengths[0], thickness, qt.QColor(bar.colour))
        if bar.other_weight is not None:
            grey = qt.QColor(ink)
            grey.setAlpha(110)
            painter.fillRect(left, top + GAP // 2 + thickness, lengths[1], thickness, grey)
        figures = " / ".join(map(_percent, weights)) if bar.is_on else _("off")
        painter.drawText(left + max(lengths) + GAP, baseline, figures)
