"""Colour nodes. They are made here because not every Slicer has the file-based tables."""

import slicer

from SimilarityEnsembleLib.classes import Classes

from .voxels import Node

# Lightness rises all the way, so it reads without colour vision, and no class has these hues.
_RAMP = ("#1A0B40", "#5B1FA8", "#B832DC", "#FF7DEB")
DISAGREEMENT = "#2B0A78"


def rgb(colour: str) -> list[float]:
    return [part / 255 for part in bytes.fromhex(colour[1:])]


def fill_table(node: Node, entries: dict[int, tuple[str, str]]) -> None:
    """`entries` has a name and a colour for each value. All other values are transparent."""
    with slicer.util.NodeModify(node):
        node.SetTypeToUser()
        node.SetNumberOfColors(max(entries) + 1)
        node.GetLookupTable().SetTableRange(0, max(entries))
        node.SetColor(0, "Background", 0, 0, 0, 0)
        for value, (name, colour) in entries.items():
            node.SetColor(value, name, *rgb(colour), 1)


def fill_class_table(node: Node, classes: Classes) -> None:
    fill_table(node, {row.value: (row.name, row.colour) for row in classes.rows if row.value})


def fill_ramp(node: Node) -> None:
    function = node.GetColorTransferFunction()
    function.RemoveAllPoints()
    for index, colour in enumerate(_RAMP):
        function.AddRGBPoint(255 * index / (len(_RAMP) - 1), *rgb(colour))
