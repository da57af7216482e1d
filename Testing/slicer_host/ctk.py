"""Stands in for the CTK widgets that the panel and `slicer.util` use."""

import qt

from .wrapped import WrappedWidget, forwarded


class ctkCollapsibleButton(qt.QGroupBox):
    """A titled section. Its children are hidden while it is collapsed."""

    _collapsed, _folded = False, ()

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
        self._fold()
        self.setMaximumHeight(20 if collapsed else 2**24 - 1)

    def showEvent(self, event):
        self._fold()

    def _fold(self):
        for child in self._folded:
            child.show()
        shown = [child for child in self.children() if child.isWidgetType() and child.isVisible()]
        self._folded = shown if self._collapsed else ()
        for child in self._folded:
            child.hide()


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


class ctkMessageBox(qt.QMessageBox):
    def deleteLater(self):
        """`slicer.util` asks before `exec_`, which outside an event loop would close it at once."""

    def exec_(self):
        return self.exec()
