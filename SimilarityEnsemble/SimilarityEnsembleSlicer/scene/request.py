"""Everything that a result was made from, as nodes and settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.options import STARTER, Settings

from .acquisition import check_acquisition
from .voxels import Node, is_in_scene, labelmap_on, segments_on

Folder = str | os.PathLike[str]
Models = Folder | Sequence[Folder] | None
Region = Node
"""A labelmap, a segmentation (all its segments), or a segmentation and a segment's id or name."""

NODE_FIELDS = ("volume", "mask", "exclude", "reference", "strokes")
MADE_HERE = "SimilarityEnsemble.Role"


def absolute(folder: Folder) -> str:
    """The child has a working directory of its own, and so may the next session."""
    if not str(folder).strip():
        raise InputError("A path is empty. Choose a folder or a file.")
    return STARTER if folder == STARTER else str(Path(folder).expanduser().absolute())


def folders_of(models: Models) -> tuple[str, ...]:
    given = [models] if isinstance(models, str | os.PathLike) else models or [STARTER]
    return tuple(map(absolute, given))


def check_volume(volume: Node) -> None:
    if not is_in_scene(volume):
        raise InputError("The input volume is not in the scene. Load a scan, and choose it.")
    name, image = volume.GetName(), volume.IsA("vtkMRMLVolumeNode") and volume.GetImageData()
    if not image or not image.GetPointData().GetScalars():
        raise InputError(f"{name} holds no image. Choose a scan.")
    if volume.GetClassName() != "vtkMRMLScalarVolumeNode" or volume.GetAttribute(MADE_HERE):
        raise InputError(f"{name} is not a scan with one value a voxel. Choose the scan itself.")
    check_acquisition(volume)


def region_on(node: Node, segment: str, grid: Node) -> np.ndarray:
    if not node.IsA("vtkMRMLSegmentationNode"):
        return labelmap_on(node, grid) != 0
    union = None
    for key, candidate, inside in segments_on(node, grid):
        if segment in ("", key, candidate.GetName()):
            union = inside if union is None else union | inside
    if union is None:
        raise InputError(f"{node.GetName()} has no segment {segment}. Choose one that it has.")
    return union


class WeightSettings(TypedDict, total=False):
    """The fields of `Settings` that choose the weights."""

    similarity: str
    direction: str
    power: float | None
    local: bool


class Changes(WeightSettings, total=False):
    """The keywords of `segment` and `reweight`: the other fields of `Settings`, and the inputs."""

    fusion: str
    invert: bool
    exact: bool
    seed: int
    contrast: str | None
    force: bool
    tissues_only: bool
    others: Sequence[Node]
    mask: Region
    exclude: Region
    reference: Node
    strokes: Node
    disabled: Sequence[str]


@dataclass(frozen=True)
class Request:
    volume: Node
    models: tuple[str, ...] = (STARTER,)
    settings: Settings = Settings()  # noqa: RUF009 (frozen)
    mask: Node = None
    mask_segment: str = ""
    exclude: Node = None
    exclude_segment: str = ""
    reference: Node = None
    strokes: Node = None
    others: tuple[Node, ...] = ()
    """Further contrasts of the visit."""
    disabled: tuple[str, ...] = ()
    """Names of the members that are switched off."""

    def changed(self, **changes: Any) -> "Request":
        """With other values for its own fields, or for those of the settings."""
        options = {f.name: changes.pop(f.name) for f in fields(Settings) if f.name in changes}
        settings = replace(self.settings, **options)
        for role in ("mask", "exclude"):
            if role in changes:
                given = changes[role]
                pair = given if isinstance(given, tuple) else (given, "")
                changes[role], changes[f"{role}_segment"] = pair
        if "models" in changes:
            changes["models"] = folders_of(changes["models"])
        if "others" in changes:
            given = changes["others"]
            changes["others"] = tuple(
                given if isinstance(given, list | tuple) else filter(None, [given])
            )
        if isinstance(changes.get("disabled"), str):
            changes["disabled"] = (changes["disabled"],)
        if settings.similarity != "supervised":
            changes.setdefault("reference", None)
        return replace(self, settings=settings, **changes)

    def check(self) -> None:
        for volume in (self.volume, *self.others):
            check_volume(volume)
        for role in NODE_FIELDS[1:]:
            node = getattr(self, role)
            if node is None:
                continue
            if not is_in_scene(node):
                raise InputError(f"The {role} is no longer in the scene. Segment the scan again.")
            is_labelmap = node.IsA("vtkMRMLScalarVolumeNode") and node.GetImageData()
            if not (is_labelmap or node.IsA("vtkMRMLSegmentationNode")):
                raise InputError(
                    f"{node.GetName()} holds no labels. Give a labelmap or a segmentation."
                )
        if self.settings.similarity == "supervised" and self.reference is None:
            raise InputError("The supervised similarity needs labels. Choose a reference first.")

    def regions(self) -> dict[str, tuple[Node, str]]:
        pairs = {"mask": self.mask_segment, "exclude": self.exclude_segment}
        return {r: (getattr(self, r), segment) for r, segment in pairs.items() if getattr(self, r)}
