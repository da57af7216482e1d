"""A static check for what works in PySide6 and fails in Slicer's PythonQt."""

import ast
from functools import cache

import pytest
import qt
from slicer_host import MODULE_FILE

SOURCES = sorted(MODULE_FILE.parent.rglob("*.py"))
# Calls that look like a property's getter, on receivers that are not QObjects.
NOT_PROPERTIES = {
    *("self.fontMetrics().height", "event.pos", "event.pos().x", "event.pos().y", "event.rect"),
    *("event.size", "event.size().width", "event.oldSize().width", "parent.layout"),
}


@cache
def qt_properties():
    """Of every Qt widget class that the module names, and of the stand-ins' real classes."""
    names = {"currentPath", "collapsed", "nodeTypes", "noneEnabled", "layout"}
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            is_class = isinstance(node, ast.Attribute) and ast.unparse(node.value) == "qt"
            if is_class and (meta := getattr(getattr(qt, node.attr), "staticMetaObject", None)):
                names |= {meta.property(i).name() for i in range(meta.propertyCount())}
    return names


def is_qt(node):
    return ast.unparse(node).startswith(("qt.", "ctk.", "slicer.qMRML"))


def faults_of_a_widget_class(definition):
    for node in ast.walk(definition):
        match node:
            case ast.Call(func=ast.Name(id="super")):
                yield "super() in a widget"
            case ast.FunctionDef(name=name) if name in qt_properties():
                yield f"{name} overrides a Qt property"
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                if name in qt_properties():
                    yield f"self.{name} is a Qt property"


def faults(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ClassDef(bases=bases) if any(map(is_qt, bases)):
                yield from faults_of_a_widget_class(node)
            case ast.withitem(context_expr=expression) if is_qt(expression):
                yield "a Qt object as a context manager"
            case ast.Attribute(
                value=ast.Subscript(slice=ast.Name(id="int" | "str" | "bool" | "float")),
                attr="connect",
            ):
                yield "a signal chosen by type"
            case ast.Attribute(value=ast.Attribute() as enum, attr="value") if is_qt(enum):
                yield "an enum's value"
            case ast.Call(func=function, keywords=[_, *_]) if is_qt(function):
                yield "a keyword argument to Qt"
            case ast.Call(func=ast.Attribute(attr=name) as function, args=[], keywords=[]):
                if name in qt_properties() and ast.unparse(function) not in NOT_PROPERTIES:
                    yield f"the property {name} is called"
            case ast.Import(names=[ast.alias(name=name), *_]) | ast.ImportFrom(module=str(name)):
                if name.startswith(("PySide", "PyQt", "slicer_host", "pytest")):
                    yield f"{name} is not in Slicer"


def test_the_module_keeps_to_what_pythonqt_allows():
    found = {path.name: list(faults(path.read_text("utf-8"))) for path in SOURCES}
    assert {name: some for name, some in found.items() if some} == {}


@pytest.mark.parametrize(
    "source",
    [
        "label.text()",
        "self.combo.currentIndex()",
        "qt.QLabel(text='a')",
        "class A(qt.QWidget):\n def f(self): self.size = 1",
        "class A(qt.QWidget):\n def paintEvent(self, e): super().paintEvent(e)",
        "class A(qt.QWidget):\n def sizeHint(self): pass",
        "with qt.QPainter(w) as p: pass",
        "combo.activated[int].connect(f)",
        "qt.Qt.AlignLeft.value",
        "from PySide6 import QtCore",
    ],
)
def test_the_check_finds(source):
    assert len(list(faults(source))) == 1


def test_the_stand_ins_refuse_what_slicer_lacks():
    import ctk
    import slicer

    with pytest.raises(TypeError):
        qt.QLabel("a").text()
    with pytest.raises(TypeError):
        qt.QLabel(text="a")
    for widget in (qt.QLabel(), ctk.ctkSliderWidget(), slicer.qMRMLNodeComboBox()):
        with pytest.raises(AttributeError):
            widget.mine = 1
    with pytest.raises(AttributeError):
        slicer.qMRMLNodeComboBox().setNodeTypes([])  # in C++ only: it is not a slot
    with pytest.raises(KeyError):
        ctk.ctkPathLineEdit().connect("pathChanged(QString)", print)
