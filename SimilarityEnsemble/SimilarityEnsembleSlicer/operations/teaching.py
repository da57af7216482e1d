"""New members, from the scene or from a manifest."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.options import DEFAULT_RECIPE, TISSUE_TASK

from ..child.exchange import Message
from ..child.process import Child
from ..scene.placement import upright_ijk_to_ras
from ..scene.publish import new_segmentation
from ..scene.request import Folder, Models, Region, Request, absolute, region_on
from ..scene.result_nodes import ResultNodes
from ..scene.segments import labels_on
from ..scene.voxels import Node
from .segmenting import describe
from .sending import put_arrays, put_others, scan_arrays, start


def strokes_of(nodes: ResultNodes) -> Node:
    """The segmentation to paint corrections in, made with one empty segment for each class."""
    if (strokes := nodes.input("strokes") or nodes.node("strokes")) is None:
        volume = nodes.request().volume
        strokes = nodes.add("strokes", "Segmentation", "strokes")
        new_segmentation(strokes, volume, nodes.classes)
        strokes.GetDisplayNode().SetOpacity2DFill(1.0)
    return strokes


async def add_to_ensemble(
    child: Child,
    volume: Node,
    labels: Node,
    folder: Folder,
    *,
    task: str = TISSUE_TASK,
    like: Models = None,
    others: Sequence[Node] = (),
    mask: Region = None,
    invert: bool = False,
    contrast: str | None = None,
    name: str = "",
    study: str = "",
) -> Path:
    """Train one member from a segmentation or a labelmap, and save it in `folder`.

    It has the recipe and classes of the ensemble `like`, by default the starter, and so can be
    used together with it. Neither the volume's name nor its path is stored. An earlier member of
    the same scan is set aside. For the `task` "lesions", `labels` holds a FLAIR's lesions alone.
    """
    destination = absolute(folder)
    Request(volume, reference=labels).check()
    request = Request(volume).changed(mask=mask, others=others)
    ensemble = await describe(child, like)
    request.check()
    names = {int(value): label for value, label in ensemble["classes"].items()}
    classes = Classes(names, ensemble["parents"])
    how = {"recipe": ensemble["recipe"], "classes": classes.to_json(), "invert": invert}
    arrays = scan_arrays(request) | {"labels": partial(labels_on, labels, volume, classes)}
    if task != TISSUE_TASK:
        how |= {"task": task, "recipe": DEFAULT_RECIPE, "classes": None}
        arrays["labels"] = lambda: region_on(labels, "", volume).view("uint8")
    with child.job() as job:
        path = await child.ask(
            job,
            "add",
            folder=destination,
            scan_name=volume.GetName(),
            images=await put_arrays(job, upright_ijk_to_ras(volume), arrays),
            others=await put_others(job, request),
            how=how | {"contrast": contrast, "name": name, "study": study},
        )
    return Path(path)


async def train(
    child: Child,
    manifest: Folder,
    folder: Folder,
    *,
    task: str = TISSUE_TASK,
    recipe: str = DEFAULT_RECIPE,
    label_map: str | None = None,
) -> Message:
    """Train the members that `folder` lacks. Returns `added`, `notes` and bad rows' `failures`."""
    paths = {"manifest": absolute(manifest), "folder": absolute(folder)}
    if label_map and Path(label_map).is_file():
        label_map = absolute(label_map)
    start(child)
    return await child.call("train", **paths, task=task, recipe=recipe, label_map=label_map)
