"""Simulated people with white-matter lesions, whose shapes are those of real patients."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from ..brain.survey import survey_scan
from ..grid.frame import Frame, transformed
from ..grid.separable import smooth
from ..inputs.reading import ImageSource, read_volume
from ..inputs.scan import read_scan
from ..inputs.volume import Grid
from ..resources import SAMPLE_SCAN
from .anatomy import Anatomy, M
from .contrasts import CONTRASTS
from .scanner import Simulated, acquire, around_brain
from .shapes import MM, enlarge_ventricles, random_field, widen_sulci

SHAPES_SIZE = 0.93  # their brains, against the atlas
MARGIN = 0.22  # raters take in a lesion's faint margin, down to this share of its brightness
DRAWN = 0.4  # a rater takes in a voxel of which this much is lesion


@dataclass(frozen=True)
class Person:
    materials: np.ndarray
    lesions: np.ndarray
    """Booleans."""
    damage: np.ndarray
    """About 1 in a typical lesion, and above 0 in what is only a little bright."""
    normal: np.ndarray
    """The same for what is bright on a healthy FLAIR, and does not show on a T1."""
    plexus: np.ndarray

    @classmethod
    def draw(
        cls, anatomy: Anatomy, shape: ImageSource | None, rng: np.random.Generator
    ) -> "Person":
        """`shape` is a lesion mask in MNI space. With none, the person has no lesion."""
        materials = around_brain(anatomy.materials)
        materials = np.where(materials == M.LESION, np.uint8(M.WHITE), materials)
        lesions, white = np.zeros(materials.shape, bool), materials >= M.WHITE
        if shape is not None:
            lesions[white] = shape_at(shape, atlas_points(materials, white)) > 0.5
        if rng.random() < 0.25 + lesions.sum() / 60_000:  # atrophy comes with the load
            atrophy = rng.uniform(0.1, 1)
            marked = np.where(lesions, np.uint8(M.LESION), materials)
            marked = widen_sulci(enlarge_ventricles(marked, 9 * atrophy), atrophy)
            lesions = marked == M.LESION
            materials = np.where(lesions, np.uint8(M.WHITE), marked)
        cores = smooth(lesions, 0.8, MM) > 0.5  # without specks, which no scan would show
        profile = 0.8 * smooth(cores, 0.6, MM) + rng.uniform(0.2, 0.5) * smooth(cores, 2.5, MM)
        lesions = (profile > MARGIN) & (smooth(materials >= M.WHITE, 0.8, MM) > 0.25)
        strength = np.exp(0.25 * random_field(lesions.shape, 10, rng) + rng.uniform(-0.1, 0.1))
        plexus, normal = _normal_brightness(materials, rng)
        return cls(materials, lesions, strength * profile, normal, plexus)

    def scan(self, sequence: str, thickness_mm: float, rng: np.random.Generator) -> Simulated:
        materials, damage = self.materials, self.damage
        if CONTRASTS[sequence].family == "T1":
            materials = np.where(self.plexus, np.uint8(M.CAUDATE), materials)  # as grey as that
        else:
            materials = np.where(self.plexus, np.uint8(M.STEM), materials)
            damage = np.maximum(damage, self.normal)
        return acquire(materials, sequence, rng, thickness_mm, damage=damage)

    def lesions_on(self, image: sitk.Image) -> sitk.Image:
        """The lesion mask of one of this person's scans."""
        grid, own = Grid.from_itk(image), _frame(self.lesions)
        return grid.image(Frame.of(grid).averaged(self.lesions, own) > DRAWN)


def _normal_brightness(
    materials: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """What is bright on a healthy FLAIR: the ventricles' lining and caps, the choroid plexus and
    the brainstem's core. Gives the plexus, and the brightness as damage."""
    shape, fluid = materials.shape, materials == M.VENTRICLE
    by_thalamus = smooth(materials == M.THALAMUS, 4, MM) > 0.02
    plexus = fluid & by_thalamus & (random_field(shape, 2.5, rng) > rng.uniform(0.2, 1.2))
    lining = np.minimum(5 * smooth(fluid, rng.uniform(1, 1.5), MM), 1)
    lining *= np.clip(rng.uniform(0.2, 0.8) + 0.25 * random_field(shape, 12, rng), 0, 1)
    core = rng.uniform(0, 0.6) * smooth(materials == M.STEM, 4, MM) ** 2
    normal = np.maximum(lining + core, rng.uniform(0.5, 1.2) * plexus)
    return plexus, normal.astype(np.float32)


def atlas_points(materials: np.ndarray, where: np.ndarray) -> np.ndarray:
    """(3, n): where an anatomy's voxels lie in the atlas."""
    plain_t1 = np.select([materials >= m for m in (M.WHITE, M.CORTEX, M.OUTER_CSF)], [100, 60, 20])
    image = sitk.GetImageFromArray(smooth(plain_t1, 0.7, MM))
    survey = survey_scan(read_scan(image), mask=sitk.GetImageFromArray(np.uint8(plain_t1 > 0)))
    to_working = np.linalg.solve(survey.masked.frame.affine, _frame(materials).affine)
    return survey.model.placement(transformed(to_working, np.array(np.nonzero(where))))


def shape_at(shape: ImageSource, points: np.ndarray) -> np.ndarray:
    """How much lesion a mask in MNI space has at points of the atlas."""
    volume = read_volume(shape, "The lesion mask")
    indices = transformed(np.linalg.solve(Frame.of(volume.grid).affine, _atlas_to_mni()), points)
    return ndimage.map_coordinates((volume.voxels > 0).astype(np.float32), indices, order=1)


def _frame(array: np.ndarray) -> Frame:
    return Frame(array.shape, np.eye(4)[[2, 1, 0, 3]])


@cache
def _atlas_to_mni() -> np.ndarray:
    """The sample head lies in MNI space. It was enlarged to fit it, and the shapes were not."""
    matrix = survey_scan(read_scan(SAMPLE_SCAN)).atlas_to_world
    matrix[:3, :3] *= SHAPES_SIZE / np.cbrt(abs(np.linalg.det(matrix)))
    return matrix
