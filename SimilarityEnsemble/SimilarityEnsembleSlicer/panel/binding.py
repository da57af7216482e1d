"""Typed attributes that live in the module's parameter node, and their ties to controls."""

import json
from collections import defaultdict
from collections.abc import Callable
from copy import copy
from typing import Any, Generic, Self, TypeVar, overload

from ..scene.voxels import Node
from .events import Event

Value = TypeVar("Value")


class Parameter(Generic[Value]):
    """On an instance it is the value. On the class it stands for the parameter itself."""

    def __init__(self, default: Callable[[], Value] | Value) -> None:
        """A callable default is asked each time."""
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, parameters: None, owner: type) -> Self: ...
    @overload
    def __get__(self, parameters: "BoundParameters", owner: type) -> Value: ...
    def __get__(self, parameters: "BoundParameters | None", owner: type) -> Self | Value:
        return self if parameters is None else self.read(parameters)

    def __set__(self, parameters: "BoundParameters", value: Value) -> None:
        self.write(parameters, value)

    def read(self, parameters: "BoundParameters") -> Value:
        if text := parameters.get_node().GetParameter(self.name):
            return json.loads(text)
        return self._default() if callable(self._default) else copy(self._default)

    def write(self, parameters: "BoundParameters", value: Value) -> None:
        parameters.get_node().SetParameter(self.name, json.dumps(value))


class NodeParameter(Parameter[Node]):
    def __init__(self) -> None:
        super().__init__(None)

    def read(self, parameters: "BoundParameters") -> Node:
        return parameters.get_node().GetNodeReference(self.name)

    def write(self, parameters: "BoundParameters", value: Node) -> None:
        parameters.get_node().SetNodeReferenceID(self.name, value.GetID() if value else None)


class BoundParameters:
    """The node is the truth: controls write to it when the user changes them, and `show` it."""

    def __init__(self, get_node: Callable[[], Node]) -> None:
        self.get_node = get_node
        self.changed = Event[[]]()
        """After any edit has been acted on, and when the scene has changed."""
        self.changed.connect(self.show)
        self.is_suspended = False
        """While a scene loads or closes: node selectors then signal changes that no user made."""
        self._edited = defaultdict[Parameter[Any], Event[[]]](Event)
        self._writers: dict[Parameter[Any], Callable[[Any], None]] = {}
        self._is_showing = False

    def when_edited(self, listener: Callable[[], object], *parameters: Parameter[Any]) -> None:
        """For the user's edits. Assigning in code tells nobody."""
        for parameter in parameters:
            self._edited[parameter].connect(listener)

    def bind(
        self, parameter: Parameter[Value], read: Callable[[], Value], write: Callable[[Value], None]
    ) -> Callable[..., None]:
        """Returns the slot to connect the control's signal to."""
        self._writers[parameter] = write

        def edited(*_signalled: Any) -> None:
            if not (self._is_showing or self.is_suspended):
                parameter.write(self, read())
                self._edited[parameter].emit()
                self.changed.emit()

        return edited

    def show(self) -> None:
        was_showing, self._is_showing = self._is_showing, True
        try:
            for parameter, write in self._writers.items():
                write(parameter.read(self))
        finally:
            self._is_showing = was_showing
