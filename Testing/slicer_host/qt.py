"""Stands in for Slicer's `qt`: PySide6 with PythonQt's manners.

Qt properties are attributes, constructors take no keywords, and stock classes take no new
attributes. `slicer_tests/test_pythonqt_rules.py` covers the differences that this cannot.
"""

from functools import cache

from PySide6 import QtCore, QtGui, QtWidgets

# PySide6 looks these virtual methods up by name, so they cannot become attributes.
_VIRTUAL = {"sizeHint", "minimumSizeHint"}

_application = QtWidgets.QApplication.instance() or QtWidgets.QApplication([])


def _as_attribute(base, name):
    getter = getattr(base, name, None)
    return property(
        getter or (lambda self: self.property(name)),
        lambda self, value: getattr(base, f"set{name[0].upper()}{name[1:]}")(self, value),
    )


def _with_pythonqt_manners(base):
    def __init__(self, *arguments):
        base.__init__(self, *arguments)

    def __setattr__(self, name, value):
        if type(self) is stock and not hasattr(stock, name):
            raise AttributeError(f"{base.__name__} has no attribute named {name!r}")
        base.__setattr__(self, name, value)

    meta = base.staticMetaObject
    names = {meta.property(index).name() for index in range(meta.propertyCount())} - _VIRTUAL
    members = {name: _as_attribute(base, name) for name in names}
    stock = type(
        base.__name__, (base,), {**members, "__init__": __init__, "__setattr__": __setattr__}
    )
    return stock


class QFileDialog(_with_pythonqt_manners(QtWidgets.QFileDialog)):
    @staticmethod
    def getSaveFileName(*arguments):
        return QtWidgets.QFileDialog.getSaveFileName(*arguments)[0]  # PySide6 adds the filter


@cache
def __getattr__(name):
    for module in (QtCore, QtGui, QtWidgets):
        if name.startswith(("Q", "qVersion")) and hasattr(module, name):
            found = getattr(module, name)
            is_object = isinstance(found, type) and issubclass(found, QtCore.QObject)
            return _with_pythonqt_manners(found) if is_object else found
    raise AttributeError(f"module 'qt' has no attribute {name!r}")
