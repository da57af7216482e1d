"""A head's label map, in FreeSurfer's numbers, as the materials that a simulation tells apart."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..inputs.presets import ASEG
from ..inputs.reading import ImageSource, read_volume


class Material(IntEnum):
    AIR = 0
    SOFT = 1
    SKIN = 2
    EYE = 3
    BONE = 4
    MARROW = 5
    VESSEL = 6
    CORD = 7
    OUTER_CSF = 8
    VENTRICLE = 9
    CORTEX = 10
    CEREBELLUM = 11
    CAUDATE = 12
    PUTAMEN = 13
    THALAMUS = 14
    PALLIDUM = 15
    DIENCEPHALON = 16
    WHITE = 17
    STEM = 18
    LESION = 19


M = Material
_NUMBERS = {
    # Those above 500 are SynthSeg's, for the head outside the brain.
    M.SKIN: (511,),
    M.EYE: (506,),
    M.BONE: (165, 515),
    M.MARROW: (516,),
    M.VESSEL: (502, 514),
    M.CORD: (512,),
    M.OUTER_CSF: (24, 30, 62, 257),
    M.CEREBELLUM: (8, 47),
    M.CAUDATE: (11, 50, 26, 58),
    M.PUTAMEN: (12, 51),
    M.THALAMUS: (9, 10, 48, 49),
    M.PALLIDUM: (13, 52),
    M.DIENCEPHALON: (28, 60),
    M.STEM: (7, 46, 16, 85),
    M.LESION: (25, 57, 77, 78, 79),
}
# In SynthSeg's maps these line the ventricles. In FreeSurfer's own they are deep grey matter.
_LINING = {136: M.STEM, 163: M.STEM, 137: M.VENTRICLE, 164: M.VENTRICLE}
_SYNTHSEGS_SOFT_TISSUE = 507


@dataclass(frozen=True)
class Anatomy:
    materials: np.ndarray
    """uint8 at 1 mm, with axes towards superior, posterior and left."""

    @classmethod
    def read(cls, source: ImageSource) -> "Anatomy":
        volume = read_volume(source, "The label map")
        table = np.full(max(ASEG) + 2, M.SOFT, np.uint8)
        table[0] = M.AIR
        for number, tissue in ASEG.items():
            table[number] = {"CSF": M.VENTRICLE, "GM": M.CORTEX, "WM": M.WHITE}.get(tissue, M.SOFT)
        for material, numbers in _NUMBERS.items():
            table[list(numbers)] = material
        is_synthsegs = (volume.voxels == _SYNTHSEGS_SOFT_TISSUE).any()
        table[list(_LINING)] = list(_LINING.values()) if is_synthsegs else M.PUTAMEN
        materials = table.take(np.nan_to_num(volume.voxels).round().astype(np.int32), mode="clip")
        present = np.bincount(materials.ravel(), minlength=len(M))
        if not present[[M.VENTRICLE, M.CORTEX, M.WHITE]].all():
            raise InputError(
                f"{volume.name} lacks ventricles, cortex or white matter in FreeSurfer's numbers. "
                "Give a label map such as aseg.mgz."
            )
        image = sitk.DICOMOrient(volume.grid.image(materials), "LPS")
        size = [
            round(n * step) for n, step in zip(image.GetSize(), image.GetSpacing(), strict=True)
        ]
        geometry = (image.GetOrigin(), (1.0, 1.0, 1.0), image.GetDirection())
        image = sitk.Resample(image, size, sitk.Transform(), sitk.sitkNearestNeighbor, *geometry)
        return cls(sitk.GetArrayFromImage(image))
