"""The scene's arrays as the engine's images and results, and back."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.inputs.formats import NIFTI, image_suffix
from SimilarityEnsembleLib.inputs.nibabel_files import size_doubts_of
from SimilarityEnsembleLib.inputs.scan import Scan, read_scan
from SimilarityEnsembleLib.inputs.volume import RAS_TO_LPS, Grid
from SimilarityEnsembleLib.options import Settings
from SimilarityEnsembleLib.pipeline.lesion_table import Lesion
from SimilarityEnsembleLib.pipeline.result import Lesions, MemberWeight, Result, Weighting
from SimilarityEnsembleLib.quality.verdict import Quality
from SimilarityEnsembleLib.recipes.recipe import recipe_named
from SimilarityEnsembleLib.weighting.weigh import Blend

from .exchange import Job, Message


def put_image(job: Job, image: sitk.Image) -> str:
    return job.put(sitk.GetArrayViewFromImage(image))


def get_images(job: Job, images: Message) -> dict[str, Any]:
    """By role. `images` holds the arrays' `keys`, and the `ijk_to_ras` matrix that they share."""
    found = {}
    for role, key in images["keys"].items():
        image = found[role] = sitk.GetImageFromArray(job.get(key), isVector=False)
        grid = Grid.from_affine(image.GetSize(), RAS_TO_LPS @ np.array(images["ijk_to_ras"]))
        image.SetSpacing(grid.spacing_mm.tolist())
        image.SetOrigin(grid.origin_mm.tolist())
        image.SetDirection(grid.direction.ravel().tolist())  # with its shear, if it has any
    return found


def get_scan(image: sitk.Image, name: str) -> Scan:
    """Through the input gate, with the node's name where a file's would be."""
    try:
        return replace(read_scan(image), name=name)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def get_others(job: Job, others: list[Message]) -> list[Scan]:
    return [get_scan(get_images(job, other)["scan"], other["name"]) for other in others]


def with_doubts(scan: Scan, doubts: list[str], file: Path) -> Scan:
    """Slicer keeps nothing of a header's contradictions, so the file is looked at again."""
    of_file = size_doubts_of(file, scan.voxel_ml) if image_suffix(file) in NIFTI else ()
    return replace(scan, grid=replace(scan.grid, doubts=(*doubts, *of_file)))


@dataclass(frozen=True)
class _SceneResult(Result):
    recorded: Message

    def summary(self) -> Message:
        """That of the run which made the result, whatever versions are installed now."""
        return self.recorded


def get_result(
    job: Job,
    name: str,
    images: Message,
    classes: list[Message],
    summary: Message,
    lesion_rows: list[Message],
) -> Result:
    """A result as it now is in the scene. It needs no members, and so outlives its folder."""
    given, settings = get_images(job, images), summary["settings"]
    table = Classes.from_json(classes)
    members = tuple(MemberWeight(**member) for member in summary["members"])
    lesions = None
    if "lesions" in given:
        cells = ([row[column] for column in Lesions.COLUMNS] for row in lesion_rows)
        lesions = Lesions(
            given["lesions"],
            given["lesionProbability"],
            tuple(Lesion(ml, zone, side, tuple(ras)) for _, ml, zone, side, *ras in cells),
            tuple(MemberWeight(**member) for member in summary["lesions"]["members"]),
        )
    return _SceneResult(
        scan=get_scan(given["scan"], name),
        recipe=recipe_named(settings["recipe"]),
        classes=table,
        labels=given["labels"],
        probabilities={label: given[f"probability{value}"] for value, label in table.items()},
        uncertainty=given["uncertainty"],
        mask=given["mask"],
        mask_origin=settings["mask"],
        weighting=Weighting(
            Settings(**{o.name: settings.get(o.name, o.default) for o in fields(Settings)}),
            settings["power"],
            members,
            Blend(None, np.array([member.weight for member in members])),
        ),
        volumes_ml=summary["volumes_ml"],
        quality=Quality(**summary["quality"]),
        notes=tuple(summary["notes"]),
        seconds=summary["seconds"],
        contrast=summary.get("contrast"),
        suspect=given.get("suspect"),
        lesions=lesions,
        others=tuple(summary.get("others", ())),
        recorded=summary,
    )
