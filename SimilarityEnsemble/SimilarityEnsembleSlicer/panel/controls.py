"""Controls, each with a tooltip, and bound to a parameter where it has a value."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import ctk
import qt
import slicer

from SimilarityEnsembleLib.options import Settings

from .binding import NodeParameter, Parameter
from .parameters import Parameters

Widget = Any
LABEL_KINDS = ["vtkMRMLLabelMapVolumeNode", "vtkMRMLSegmentationNode"]
OPTIONS: dict[str, Any] = {option.name: option for option in fields(Settings)}


def option_help(parameter: Parameter[Any]) -> str:
    text = OPTIONS[parameter.name].metadata["help"]
    return f"{text[0].upper()}{text[1:]}."


def section(layout: Any, title: str, *, collapsed: bool = False) -> tuple[Widget, Any]:
    box = ctk.ctkCollapsibleButton()
    box.text = title
    form = qt.QFormLayout(box)
    form.setFieldGrowthPolicy(qt.QFormLayout.AllNonFixedFieldsGrow)
    box.collapsed = collapsed
    if isinstance(layout, qt.QFormLayout):
        layout.addRow(box)
    else:
        layout.addWidget(box)
    return box, form


def row(*widgets: Widget, stretch_first: bool = False) -> Any:
    layout = qt.QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget, int(stretch_first and widget is widgets[0]))
    return layout


class _WrappedLabel(qt.QLabel):
    """Claims the height of its lines as a minimum.

    Once the user has left a module and come back, Slicer's layout never again asks it for its
    height at a given width. Labels that grow would then overlap their neighbours.
    """

    def claim_height(self) -> None:
        self.setMinimumHeight(0)
        self.setMinimumHeight(max(0, self.heightForWidth(self.width)))

    def resizeEvent(self, event: Any) -> None:
        if event.size().width() != event.oldSize().width():
            self.claim_height()


def label(text: str = "", *, rich: bool = False) -> Widget:
    """Plain unless asked, because names come from users."""
    widget = _WrappedLabel(text)
    widget.setTextFormat(qt.Qt.RichText if rich else qt.Qt.PlainText)
    widget.setWordWrap(True)
    widget.setTextInteractionFlags(qt.Qt.TextSelectableByMouse)
    return widget


def say(widget: Widget, text: str) -> None:
    """Give a label its text, and no room while it has none."""
    widget.setText(text)
    widget.claim_height()
    widget.setVisible(bool(text))


def button(text: str, tip: str, action: Callable[[], Any], *, checkable: bool = False) -> Widget:
    widget = qt.QPushButton(text)
    widget.setToolTip(tip)
    widget.setCheckable(checkable)
    widget.clicked.connect(lambda *_checked: action())
    return widget


def line(tip: str, placeholder: str) -> Widget:
    widget = qt.QLineEdit()
    widget.setToolTip(tip)
    widget.setPlaceholderText(placeholder)
    return widget


class Controls:
    """Makes the controls that stand for a parameter."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self._selectors: list[Widget] = []

    def release_scene(self) -> None:
        for selector in self._selectors:
            selector.blockSignals(True)
            selector.setMRMLScene(None)

    def _bind(
        self, widget: Widget, attribute: str, parameter: Parameter[Any], tip: str
    ) -> Callable[..., None]:
        def write(value: Any) -> None:
            if getattr(widget, attribute) != value:  # or typing would move the text cursor
                setattr(widget, attribute, value)

        widget.setToolTip(tip)
        return self.parameters.bind(parameter, lambda: getattr(widget, attribute), write)

    def check(self, parameter: Parameter[bool], text: str, tip: str) -> Widget:
        widget = qt.QCheckBox(text)
        widget.toggled.connect(self._bind(widget, "checked", parameter, tip))
        return widget

    def whole_number(self, parameter: Parameter[int], tip: str) -> Widget:
        widget = qt.QSpinBox()
        widget.setMaximum(2**31 - 1)
        widget.valueChanged.connect(self._bind(widget, "value", parameter, tip))
        return widget

    def slider(
        self,
        parameter: Parameter[Any],
        tip: str,
        top: float,
        decimals: int,
        unset: Callable[[], float] = float,
    ) -> Widget:
        """`unset` gives the value to show for None."""
        widget = ctk.ctkSliderWidget()
        widget.decimals, widget.maximum, widget.singleStep = decimals, top, min(top / 100, 1)
        widget.setToolTip(tip)

        def write(value: float | None) -> None:
            shown = unset() if value is None else value
            if widget.value != shown:  # or a number would be reformatted while it is typed
                widget.maximum = max(top, shown)
                widget.value = shown

        slot = self.parameters.bind(parameter, lambda: widget.value, write)
        widget.connect("valueChanged(double)", slot)
        return widget

    def path(self, parameter: Parameter[str], tip: str, *, is_folder: bool) -> Widget:
        widget = ctk.ctkPathLineEdit()
        widget.filters = ctk.ctkPathLineEdit.Dirs if is_folder else ctk.ctkPathLineEdit.Files
        slot = self._bind(widget, "currentPath", parameter, tip)
        widget.connect("currentPathChanged(QString)", slot)
        return widget

    def choice(
        self, parameter: Parameter[str], tip: str, items: Callable[[], Mapping[str, str]]
    ) -> Widget:
        """`items` gives each value's text, and is asked again whenever the panel is refreshed."""
        widget, shown = qt.QComboBox(), dict[str, str]()
        widget.setToolTip(tip)
        widget.setSizeAdjustPolicy(qt.QComboBox.AdjustToMinimumContentsLengthWithIcon)

        def write(value: str) -> None:
            if list((now := items()).items()) != list(shown.items()):
                shown.clear()
                shown.update(now)
                widget.clear()
                widget.addItems(list(now.values()))
            widget.setCurrentIndex(list(shown).index(value) if value in shown else -1)

        slot = self.parameters.bind(parameter, lambda: list(shown)[widget.currentIndex], write)
        widget.currentIndexChanged.connect(slot)
        return widget

    def nodes(
        self,
        parameter: NodeParameter,
        kinds: list[str],
        tip: str,
        none: str,
        having: tuple[str, ...] = (),
    ) -> Widget:
        """`having` is the name and value of an attribute that listed nodes must have."""
        widget = slicer.qMRMLNodeComboBox()
        widget.nodeTypes = kinds
        widget.showChildNodeTypes = widget.addEnabled = widget.removeEnabled = False
        widget.noneEnabled, widget.noneDisplay = True, none
        if having:
            widget.addAttribute(kinds[0], *having)
        widget.setToolTip(tip)
        widget.setMRMLScene(slicer.mrmlScene)

        def leave(node: Any) -> None:
            if node is widget.currentNode():  # or a neighbour in the list would take its place
                widget.setCurrentNode(None)

        slot = self.parameters.bind(parameter, widget.currentNode, widget.setCurrentNode)
        widget.connect("currentNodeChanged(vtkMRMLNode*)", slot)
        widget.connect("nodeAboutToBeRemoved(vtkMRMLNode*)", leave)
        self._selectors.append(widget)
        return widget
