"""A simulated patient with the sample head's anatomy, and a few lesions in known places."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib.simulation.anatomy import Anatomy
from SimilarityEnsembleLib.simulation.lesions import Person

# In LPS millimetres, with radii: beside each ventricle, and in the pons.
LESIONS = (((-28, 15, 32), 6), ((24, 42, 22), 7), ((3, 24, -32), 4))


@dataclass(frozen=True)
class Visit:
    t1: Path
    flair: Path
    lesions: Path
    healthy_flair: Path
    strangers_flair: Path


def label_map_of(head_result):
    labels = sitk.ChangeLabel(head_result.labels, {1: 24, 2: 3, 3: 2})
    inner = sitk.BinaryErode(head_result.mask, (16, 16, 16))
    return labels - 20 * ((labels == 24) & inner)


def write_visit(head_result, folder):
    labels = label_map_of(head_result)
    grid = labels.GetSize(), labels.GetOrigin(), labels.GetSpacing(), labels.GetDirection()
    points = sitk.GetArrayFromImage(sitk.PhysicalPointSource(sitk.sitkVectorFloat32, *grid))
    inside = [np.linalg.norm(points - centre, axis=-1) < radius for centre, radius in LESIONS]
    shape = sitk.GetImageFromArray(np.uint8(np.any(inside, axis=0)))
    shape.CopyInformation(labels)
    anatomy, rng = Anatomy.read(labels), np.random.default_rng
    patient, healthy = Person.draw(anatomy, shape, rng(4)), Person.draw(anatomy, None, rng(4))
    stranger = Person.draw(Anatomy(anatomy.materials[:, :, ::-1]), None, rng(4))
    flair = patient.scan("TIRM", 4, rng(2)).image
    images = {
        "t1": patient.scan("MPRAGE", 3, rng(1)).image,
        "flair": flair,
        "lesions": patient.lesions_on(flair),
        "healthy_flair": healthy.scan("TIRM", 4, rng(3)).image,
        "strangers_flair": stranger.scan("TIRM", 4, rng(2)).image,
    }
    for name, image in images.items():
        sitk.WriteImage(image, folder / f"{name}.nii.gz")
    return Visit(**{name: folder / f"{name}.nii.gz" for name in images})


def dice(first, second):
    """Of two images or files, on the first one's grid."""
    first, second = (sitk.ReadImage(x) if isinstance(x, Path) else x for x in (first, second))
    second = sitk.Resample(second, first, sitk.Transform(), sitk.sitkNearestNeighbor)
    a, b = (sitk.GetArrayFromImage(image) > 0 for image in (first, second))
    return 2 * (a & b).sum() / (a.sum() + b.sum())
