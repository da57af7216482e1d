"""Answers modal dialogs as they open, and records them."""

from functools import cache
from typing import Any, NamedTuple

import qt


class Message(NamedTuple):
    text: str
    detailedText: str
    textFormat: Any


shown = []
"""Message boxes. Whoever expects one takes it out."""
answers = []
"""In order: True or False for a question, and a path for a file dialog. Without one, it cancels."""


def _answer_message(box):
    shown.append(Message(*map(box.property, Message._fields)))
    cancel = box.button(qt.QMessageBox.Cancel)
    agreed = cancel is None or (answers and answers.pop(0))
    (box.button(qt.QMessageBox.Ok) if agreed else cancel).click()


def _answer_file_dialog(dialog):
    if not answers:
        dialog.reject()
        return
    [line] = [part for part in dialog.children() if part.property("objectName") == "fileNameEdit"]
    line.setText(str(answers.pop(0)))
    dialog.accept()


def _look():
    dialog = qt.QApplication.activeModalWidget()
    if dialog is None:
        return
    if dialog.inherits("QMessageBox"):
        _answer_message(dialog)
    elif dialog.inherits("QFileDialog"):
        _answer_file_dialog(dialog)


@cache
def watch():
    qt.QApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)  # which no timer can reach
    timer = qt.QTimer()
    timer.timeout.connect(_look)
    timer.start(20)
    return timer
