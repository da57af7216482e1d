"""The controls' values, kept in the module's parameter node so that they are saved with a scene."""

import json
from collections.abc import Callable
from typing import Any

from ..scene.voxels import Node


class Parameters:
    """The node is the truth: controls write to it when the user changes them, and `show` it."""

    def __init__(self, get_node: Callable[[], Node], on_change: Callable[[str], None]) -> None:
        self._get_node, self._on_change = get_node, on_change
        self._defaults: dict[str, Callable[[], Any]] = {}
        self._references: set[str] = set()
        self._writers: dict[str, Callable[[Any], None]] = {}
        self._is_showing = False
        self.is_suspended = False
        """While a scene loads or closes: node selectors then signal changes that no user made."""

    def declare(self, name: str, default: Any = None, *, is_node: bool = False) -> None:
        """A callable default is asked each time."""
        self._defaults[name] = default if callable(default) else lambda: default
        if is_node:
            self._references.add(name)

    def bind(
        self, name: str, read: Callable[[], Any], write: Callable[[Any], None]
    ) -> Callable[..., None]:
        """Returns the slot to connect the control's signal to."""
        self._writers[name] = write

        def changed(*_signalled: Any) -> None:
            if not (self._is_showing or self.is_suspended):
                self[name] = read()
                self._on_change(name)

        return changed

    def __getitem__(self, name: str) -> Any:
        if name in self._references:
            return self._get_node().GetNodeReference(name)
        text = self._get_node().GetParameter(name)
        return json.loads(text) if text else self._defaults[name]()

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self._references:
            self._get_node().SetNodeReferenceID(name, value.GetID() if value else None)
        else:
            self._get_node().SetParameter(name, json.dumps(value))

    def show(self) -> None:
        was_showing, self._is_showing = self._is_showing, True
        try:
            for name, write in self._writers.items():
                write(self[name])
        finally:
            self._is_showing = was_showing
