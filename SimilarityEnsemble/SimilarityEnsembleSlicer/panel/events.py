"""How the panel's models tell their observers."""

from collections.abc import Callable
from typing import Generic, ParamSpec

Told = ParamSpec("Told")


class Event(Generic[Told]):
    """Listeners are called in the order in which they were connected."""

    def __init__(self) -> None:
        self._listeners: list[Callable[Told, object]] = []

    def connect(self, listener: Callable[Told, object]) -> None:
        self._listeners.append(listener)

    def emit(self, *args: Told.args, **kwargs: Told.kwargs) -> None:
        for listener in self._listeners:
            listener(*args, **kwargs)


def observe(listener: Callable[[], object], *events: Event[[]]) -> None:
    for event in events:
        event.connect(listener)
