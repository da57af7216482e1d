"""What the stand-ins for C++ widgets share."""

import qt


class WrappedWidget(qt.QWidget):
    """Connects by C++ signature, and refuses signals and attributes that it does not declare."""

    SIGNALS = ()

    def __init__(self):
        qt.QWidget.__init__(self)
        self._slots = {signature: [] for signature in self.SIGNALS}
        self._box = qt.QVBoxLayout(self)
        self._box.setContentsMargins(0, 0, 0, 0)

    def __setattr__(self, name, value):
        declared = getattr(type(self), name, None)
        if declared is None and not name.startswith("_") and not self._is_signal(value):
            raise AttributeError(f"{type(self).__name__} has no attribute named {name!r}")
        qt.QWidget.__setattr__(self, name, value)

    @staticmethod
    def _is_signal(value):
        return type(value).__name__ == "SignalInstance"  # PySide6 stores these on each object

    def __getattribute__(self, name):
        if name == "connect":  # PySide6 would pass over a plain method of this name
            return lambda signature, slot: self._slots[signature].append(slot)
        return qt.QWidget.__getattribute__(self, name)

    def _emit(self, signature, *arguments):
        if not self.signalsBlocked():
            for slot in self._slots[signature]:
                slot(*arguments)


def forwarded(child, name):
    """A Qt property that is kept by an inner widget."""
    return property(
        lambda self: getattr(getattr(self, child), name),
        lambda self, value: setattr(getattr(self, child), name, value),
    )
