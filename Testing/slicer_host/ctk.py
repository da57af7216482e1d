"""Stands in for the CTK widgets that the panel and `slicer.util` use."""

import qt

from .wrapped import WrappedWidget, forwarded


class ctkCollapsibleButton(qt.QGroupBox):
    """A titled section. Its children are hidden while it is collapsed."""

    _collapsed = False

    @property
    def text(self):
        return self.title

    @text.setter
    def text(self, text):
        self.setTitle(text)

    @property
    def collapsed(self):
        return self._collapsed

    @collapsed.setter
    def collapsed(self, collapsed):
        self._collapsed = collapsed
        self.setFlat(collapsed)
        self.setMaximumHeight(20 if collapsed else 2**24 - 1)


class ctkPathLineEdit(WrappedWidget):
    SIGNALS = ("currentPathChanged(QString)",)
    Dirs, Files = 1, 2
    filters = Dirs | Files
    currentPath = forwarded("_line", "text")

    def __init__(self):
        WrappedWidget.__init__(self)
        self._line = qt.QLineEdit()
        self._line.textChanged.connect(lambda path: self._emit(self.SIGNALS[0], path))
        self._box.addWidget(self._line)


class ctkSliderWidget(WrappedWidget):
    SIGNALS = ("valueChanged(double)",)
    decimals = forwarded("_number", "decimals")
    singleStep = forwarded("_number", "singleStep")
    maximum = forwarded("_number", "maximum")
    value = forwarded("_number", "value")

    def __init__(self):
        WrappedWidget.__init__(self)
        self._number, self._slider = qt.QDoubleSpinBox(), qt.QSlider(qt.Qt.Horizontal)
        self._number.valueChanged.connect(self._changed)
        row = qt.QHBoxLayout()
        row.addWidget(self._slider)
        row.addWidget(self._number)
        self._box.addLayout(row)

    def _changed(self, value):
        self._slider.setValue(round(99 * value / self.maximum))
        self._emit(self.SIGNALS[0], value)


class ctkMessageBox:
    """Records each dialog in `shown`. A question gets the next of `answers`, which must exist."""

    shown: list = []  # noqa: RUF012
    answers: list = []  # noqa: RUF012
    text = detailedText = windowTitle = ""
    icon = standardButtons = textFormat = None

    def __init__(self, parent):
        pass

    def deleteLater(self):
        pass

    def exec_(self):
        self.shown.append(self)
        agreed = self.icon != qt.QMessageBox.Question or self.answers.pop(0)
        return qt.QMessageBox.Ok if agreed else qt.QMessageBox.Cancel
