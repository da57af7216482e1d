"""Segmenting, reweighting, and looking into the weights."""

from typing import Unpack

import numpy as np
import slicer

from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.options import SAMPLE_SIMILARITIES

from ..child.exchange import Message
from ..child.process import Child
from ..scene.colours import DISAGREEMENT
from ..scene.publish import place_labels, place_map, place_region, publish
from ..scene.request import Changes, Models, Request, folders_of
from ..scene.result_nodes import ResultNodes
from ..scene.voxels import Node, image_from, is_in_scene, labelmap_on, stamp
from ..tasks import pause
from .sending import hold, start


async def describe(child: Child, models: Models = None) -> Message:
    """What the folders hold: `recipe`, `classes`, `power` and `members`."""
    start(child)
    return await child.call("describe", models=folders_of(models))


async def segment(
    child: Child,
    volume: Node,
    models: Models = None,
    *,
    into: ResultNodes | None = None,
    **options: Unpack[Changes],
) -> ResultNodes:
    """Segment a scalar volume node with one or more folders, by default the starter.

    The options are `mask`, `exclude`, `others` and `reference`, and the fields of `Settings`. The
    result goes into new nodes, or into those of `into` if the user has not edited them.
    """
    request = Request(volume).changed(models=models, **options)
    child.holds.clear()  # the folders, or voxels changed through numpy, may differ unannounced
    return await _run(child, request, into)


async def reweight(child: Child, nodes: ResultNodes, **changes: Unpack[Changes]) -> ResultNodes:
    """Fuse again without preparing again, in place unless the segmentation was edited.

    The changes are fields of `Settings`, `disabled` (member names), `strokes` and `reference`.
    """
    return await _run(child, nodes.request(**changes), nodes)


async def _run(child: Child, request: Request, into: ResultNodes | None) -> ResultNodes:
    request.check()
    before = stamp(request.volume, request.volume)
    how = await hold(child, request)
    images = {}
    with child.job() as job:
        reply = await child.ask(job, "fuse", **how)
        for role, key in reply.pop("images").items():
            images[role] = image_from(job.get(key))
            await pause(stage="Showing the result", fraction=0.98)
    request.check()
    if stamp(request.volume, request.volume) != before:
        raise InputError(f"{request.volume.GetName()} changed during the run. Segment it again.")
    del reply["weights"]["members"]  # the summary has them
    return publish(request, into, images, classes=child.holds["classes"], **reply)


async def compare_directions(
    child: Child, nodes: ResultNodes, **changes: Unpack[Changes]
) -> dict[str, Message]:
    """The weights under `t2s` and under `s2t`: the bag's, if the measure has no direction."""
    request, found = nodes.request(**{**changes, "local": False}), {}
    if request.settings.similarity not in SAMPLE_SIMILARITIES:
        request = request.changed(similarity="bag")
    for direction in ("t2s", "s2t"):
        how = await hold(child, request.changed(direction=direction))
        found[direction] = await child.call("weigh", **how)
    return found


def _check_present(nodes: ResultNodes, request: Request) -> None:
    request.check()
    if not is_in_scene(nodes.segmentation) or nodes.labelmap is None:
        raise InputError("The result's labels are no longer in the scene. Segment the scan again.")


async def segment_with_member(child: Child, nodes: ResultNodes, name: str) -> float:
    """Add the `member` and `disagreement` labelmaps. Returns the share of voxels that differ."""
    request = nodes.request()
    how = await hold(child, request)
    with child.job() as job:
        own = job.get(await child.ask(job, "fuse_member", name=name, settings=how["settings"]))
    await pause(stage="Showing the result", fraction=0.98)
    _check_present(nodes, request)
    fused = labelmap_on(nodes.labelmap, request.volume)
    differs = own != fused
    place_labels(nodes, "member", "one member", image_from(own), request.volume, nodes.classes)
    image = image_from(differs.view(np.uint8))
    place_region(nodes, "disagreement", "disagreement", image, request.volume, DISAGREEMENT)
    inside = slicer.util.arrayFromVolume(nodes.mask) if nodes.mask else own | fused
    return float(differs[inside != 0].mean())


async def map_novelty(child: Child, nodes: ResultNodes) -> Node:
    """Add the `novelty` volume: how unlike anything that the heavy members saw each voxel is."""
    request = nodes.request()
    how = await hold(child, request)
    with child.job() as job:
        reply = await child.ask(job, "novelty", **how)
        image = image_from(job.get(reply["image"]))
    _check_present(nodes, request)
    return place_map(nodes, "novelty", "novelty", image, request.volume, reply["top"])
