"""A result in the scene. Its segmentation refers to the other nodes, and holds the summary."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import slicer

from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.options import Settings

from .acquisition import acquired_ijk_to_ras
from .request import MADE_HERE, NODE_FIELDS, Request
from .segments import class_of, digest
from .voxels import Node, segments_on

PREFIX = "SimilarityEnsemble."
RESULT_ROLE = "result"
_OWNER, _RECORD = f"{PREFIX}owner", f"{PREFIX}Record"


def _part(role: str) -> Any:
    return property(lambda self: self.node(role))


class ResultNodes:
    """A handle with no state of its own, so `ResultNodes(segmentation)` works after a reload.

    A node that the user has deleted reads as None.
    """

    labelmap = _part("labels")
    mask = _part("mask")
    uncertainty = _part("uncertainty")
    suspect = _part("suspect")
    lesions = _part("lesions")
    lesion_probability = _part("lesionProbability")
    lesions_table = _part("lesionTable")
    weights_table = _part("weights")
    weights_chart = _part("chart")
    volumes_table = _part("volumes")

    def __init__(self, segmentation: Node) -> None:
        self.segmentation = segmentation

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ResultNodes) and other.segmentation is self.segmentation

    @classmethod
    def all(cls) -> list["ResultNodes"]:
        found = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
        return [cls(node) for node in found if node.GetAttribute(MADE_HERE) == RESULT_ROLE]

    def node(self, role: str) -> Node:
        node = self.segmentation.GetNodeReference(PREFIX + role)
        # A clone of the segmentation refers to the original's nodes, which a new run changes.
        return node if node and node.GetNodeReference(_OWNER) is self.segmentation else None

    def add(self, role: str, kind: str, title: str) -> Node:
        node = getattr(slicer, f"vtkMRML{kind}Node")()
        node.SetName(f"{self.segmentation.GetName()} {title}")
        node.SetAttribute(MADE_HERE, role)
        node.SetHideFromEditors(False)  # or a colour node would not be saved
        slicer.mrmlScene.AddNode(node)
        node.SetNodeReferenceID(_OWNER, self.segmentation.GetID())
        self.segmentation.SetNodeReferenceID(PREFIX + role, node.GetID())
        return node

    def parts(self) -> list[Node]:
        found = slicer.mrmlScene.GetNodes()
        return [node for node in found if node.GetNodeReference(_OWNER) is self.segmentation]

    def remember(self, request: Request, **record: Any) -> None:
        plain = {name: value for name, value in vars(request).items() if name not in NODE_FIELDS}
        plain |= {"settings": asdict(request.settings), "others": len(request.others)}
        inputs = [role for role in NODE_FIELDS if getattr(request, role)]
        record |= {"request": plain, "inputs": inputs}
        nodes = {role: getattr(request, role) for role in NODE_FIELDS}
        for role, node in (nodes | {f"other{i}": n for i, n in enumerate(request.others)}).items():
            self.segmentation.SetNodeReferenceID(f"{PREFIX}input.{role}", node and node.GetID())
        self.segmentation.SetAttribute(_RECORD, json.dumps(record))

    @property
    def record(self) -> dict[str, Any]:
        return json.loads(self.segmentation.GetAttribute(_RECORD))

    def input(self, role: str) -> Node:
        return self.segmentation.GetNodeReference(f"{PREFIX}input.{role}")

    @property
    def volume(self) -> Node:
        return self.input("volume")

    def request(self, **changes: Any) -> Request:
        """What the result was made from, with any changes. Refused if an input was deleted."""
        record = self.record
        plain = record["request"] | {"settings": Settings(**record["request"]["settings"])}
        plain |= {name: tuple(plain[name]) for name in ("models", "disabled")}
        plain["others"] = tuple(self.input(f"other{i}") for i in range(plain.get("others", 0)))
        gone = [
            r
            for r in ("volume", "mask", "exclude")
            if r in record["inputs"] and self.input(r) is None
        ]
        for role in gone + ["others"] * (None in plain["others"]):
            if role not in changes:
                what = "other scan" if role == "others" else role
                raise InputError(
                    f"The {what} of {self.segmentation.GetName()} is no longer in the scene. "
                    "Choose the inputs, and segment again."
                )
        return Request(**plain, **{r: self.input(r) for r in NODE_FIELDS}).changed(**changes)

    @property
    def classes(self) -> Classes:
        record = self.record
        if rows := record["summary"].get("classes"):
            return Classes.from_json(rows)
        return Classes({int(value): name for value, name in record["classes"].items()})  # 0.1

    @property
    def summary(self) -> dict[str, Any]:
        """The command line's summary of the run, before any edits."""
        return self.record["summary"]

    @property
    def quality(self) -> dict[str, Any]:
        return self.summary["quality"]

    @property
    def weights(self) -> dict[str, float]:
        return {member["name"]: member["weight"] for member in self.summary["members"]}

    @property
    def probabilities(self) -> dict[str, Node]:
        return {name: self.node(f"probability{value}") for value, name in self.classes.items()}

    @property
    def grid(self) -> Node:
        """A volume node with the result's voxels' size and place."""
        grid = self.labelmap or self.mask or self.volume
        if grid is None:
            raise InputError(f"The volumes of {self.segmentation.GetName()} were deleted.")
        return grid

    @property
    def is_edited(self) -> bool:
        return digest(self.segmentation, self.grid) != self.record["digest"]

    @property
    def volumes_ml(self) -> dict[str, float]:
        """Of the segments as they are now, those that the user added included."""
        classes, counts = self.classes, dict.fromkeys(self.classes.values(), 0)
        background = (
            slicer.util.arrayFromVolume(self.mask) != 0 if 0 in classes and self.mask else None
        )
        for key, segment, inside in segments_on(self.segmentation, self.grid):
            value = class_of(key, segment, classes)
            name = segment.GetName() if value is None else classes[value]
            counts[name] = counts.get(name, 0) + int(np.count_nonzero(inside))
            if background is not None:
                background &= ~inside
        if background is not None:
            counts[classes[0]] = int(np.count_nonzero(background))
        voxel_ml = abs(float(np.linalg.det(acquired_ijk_to_ras(self.grid)))) / 1000
        return {name: count * voxel_ml for name, count in counts.items()}
