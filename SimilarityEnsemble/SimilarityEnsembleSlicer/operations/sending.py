"""Getting a request's nodes to the child, only when it does not hold them already."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import slicer

from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.options import PREPARING_SETTINGS

from .. import dependencies
from ..child.exchange import Job, Message
from ..child.process import Child, EngineError
from ..scene.placement import scale_doubts, upright_ijk_to_ras
from ..scene.request import Request, region_on
from ..scene.segments import labels_on
from ..scene.voxels import stamp
from ..tasks import pause

Arrays = dict[str, Callable[[], np.ndarray]]


def require_packages() -> None:
    if lacking := dependencies.missing():
        raise EngineError(
            f"These Python packages are not installed: {', '.join(lacking)}. "
            "Call SimilarityEnsembleLogic().install_dependencies() first."
        )


def start(child: Child) -> None:
    if child.process is None:
        require_packages()
    child.revive()


async def put_arrays(job: Job, ijk_to_ras: np.ndarray, arrays: Arrays) -> Message:
    """One at a time, so that the window stays alive."""
    images: Message = {"keys": {}, "ijk_to_ras": ijk_to_ras.tolist()}
    for role, fetch in arrays.items():
        images["keys"][role] = job.put(fetch())
        await pause(stage="Copying from the scene", fraction=0.0)
    return images


async def put_others(job: Job, request: Request) -> list[Message]:
    """Each has a grid of its own."""
    others = []
    for node in request.others:
        arrays: Arrays = {"scan": partial(slicer.util.arrayFromVolume, node)}
        others.append(
            {"name": node.GetName(), **await put_arrays(job, upright_ijk_to_ras(node), arrays)}
        )
    return others


def scan_arrays(request: Request) -> Arrays:
    volume = request.volume
    arrays: Arrays = {"scan": partial(slicer.util.arrayFromVolume, volume)}
    for role, (node, segment) in request.regions().items():
        arrays[role] = lambda n=node, s=segment: region_on(n, s, volume).view(np.uint8)  # type: ignore[misc]
    return arrays


async def hold(child: Child, request: Request) -> dict[str, Any]:
    """Have the child hold the request's scan and labels. Returns the arguments of a weighing."""
    request.check()
    start(child)
    volume, settings = request.volume, asdict(request.settings)
    regions = {r: (stamp(node, volume), s) for r, (node, s) in request.regions().items()}
    matrix, volumes = upright_ijk_to_ras(volume), (volume, *request.others)
    voxels = [(stamp(v, v), upright_ijk_to_ras(v).tolist(), scale_doubts(v)) for v in volumes]
    scan = (voxels, regions, request.models, *(settings[name] for name in PREPARING_SETTINGS))
    if child.holds.get("scan") != scan:
        child.holds.clear()
        with child.job() as job:
            images = await put_arrays(job, matrix, scan_arrays(request))
            how = {"models": request.models, "settings": settings, "name": volume.GetName()}
            storage = volume.GetStorageNode()
            how |= {
                "doubts": scale_doubts(volume),
                "file": (storage and storage.GetFileName()) or "",
            }
            others = await put_others(job, request)
            found = await child.ask(job, "prepare", images=images, others=others, **how)
        child.holds.update(scan=scan, classes=Classes.from_json(found))
        request.check()

    classes = child.holds["classes"]
    if request.strokes and 0 in classes:
        raise InputError(
            "Strokes cannot say where a background class is. Correct the segmentation instead, "
            "and add it to the ensemble."
        )
    labels = [role for role in ("reference", "strokes") if getattr(request, role)]
    for role in labels:
        node = getattr(request, role)
        if child.holds.get(role) != (now := stamp(node, volume)):
            child.holds.pop(role, None)
            with child.job() as job:
                arrays: Arrays = {role: partial(labels_on, node, volume, classes)}
                await child.ask(job, "hold", images=await put_arrays(job, matrix, arrays))
            child.holds[role] = now
    return {"settings": settings, "disabled": request.disabled, "labels": labels}


async def forget(child: Child) -> None:
    """Drop the scan from the child's memory."""
    child.holds.clear()
    if child.process:
        await child.call("forget")
