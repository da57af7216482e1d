"""Files from a result as it now is in the scene, with the user's edits."""

import re
from functools import partial
from pathlib import Path

import slicer

from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.outputs.names import Destination

from ..child.exchange import Job, Message
from ..child.process import Child
from ..scene.acquisition import acquired_ijk_to_ras
from ..scene.request import Folder, absolute
from ..scene.result_nodes import ResultNodes
from ..scene.segments import labels_on
from .sending import Arrays, put_arrays, start

EDITED_NOTE = (
    "The labels were edited in Slicer, and the volumes are of the edited labels. "
    "The probabilities, the mask and the verdict are from before the edits."
)


def stem_of(nodes: ResultNodes) -> str:
    """The volume's name, less what a file's name cannot hold."""
    name = (nodes.volume or nodes.segmentation).GetName()
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ")[:100] or "scan"


def existing_files(nodes: ResultNodes, folder: Folder, stem: str | None = None) -> list[Path]:
    """Those that an export would replace."""
    to = Destination(Path(absolute(Path(folder))), stem or stem_of(nodes))
    return [
        path
        for path in (*to.images(nodes.classes), to.summary, to.report, to.lesion_table)
        if path.exists()
    ]


async def export(
    child: Child,
    nodes: ResultNodes,
    folder: Folder,
    *,
    stem: str | None = None,
    report: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write the files that the command line writes."""
    _refuse_existing(existing_files(nodes, folder, stem), overwrite)
    where = {"folder": absolute(Path(folder)), "stem": stem or stem_of(nodes)}
    how = {"report": report, "overwrite": overwrite}
    start(child)
    with child.job() as job:
        parts = await _parts(job, nodes)
        paths = await child.ask(job, "export", how=how, **where, **parts)
    return [Path(path) for path in paths]


async def write_report(
    child: Child, nodes: ResultNodes, path: Folder, *, overwrite: bool = False
) -> Path:
    """Write the report as one HTML page."""
    page = Path(absolute(Path(path)))
    _refuse_existing([page], overwrite)
    start(child)
    with child.job() as job:
        parts = await _parts(job, nodes)
        await child.ask(job, "report", path=str(page), title=parts["name"], **parts)
    return page


def _refuse_existing(paths: list[Path], overwrite: bool) -> None:
    if not overwrite and (existing := [path for path in paths if path.exists()]):
        raise InputError(f"{existing[0]} exists. Choose another place, or allow overwriting.")


async def _parts(job: Job, nodes: ResultNodes) -> Message:
    classes, summary, grid = nodes.classes, nodes.summary, nodes.grid
    roles = ["mask", "uncertainty", *(f"probability{value}" for value in classes)]
    roles += ["suspect"] if nodes.suspect else []
    roles += ["lesions", "lesionProbability"] if summary.get("lesions") else []
    volumes = {"scan": nodes.volume} | {role: nodes.node(role) for role in roles}
    size = grid.GetImageData().GetDimensions()
    if not all(v and v.GetImageData().GetDimensions() == size for v in volumes.values()):
        raise InputError(
            f"The scan or a volume of {nodes.segmentation.GetName()} was deleted or resampled. "
            "Segment the scan again, or save the segmentation alone with File > Save Data."
        )
    labels = labels_on(nodes.segmentation, grid, classes)
    if nodes.is_edited:
        now = nodes.volumes_ml
        summary["volumes_ml"] = {name: now.pop(name) for name in classes.values()}
        summary["tissues_ml"] = classes.tissues_ml(summary["volumes_ml"])
        summary["edited"] = True
        summary["notes"].append(EDITED_NOTE)
        if now:
            summary["notes"].append(f"Segments of no class were left out: {', '.join(now)}.")
    arrays: Arrays = {r: partial(slicer.util.arrayFromVolume, v) for r, v in volumes.items()}
    name = nodes.volume.GetName()
    images = await put_arrays(job, acquired_ijk_to_ras(grid), {**arrays, "labels": lambda: labels})
    tables = {"classes": classes.to_json(), "lesion_rows": nodes.record.get("lesion_rows", [])}
    return {"name": name, "images": images, "summary": summary, **tables}
