"""How far labels are from the reference: error, Dice, volume difference and HD95."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree

from ..inputs.masks import read_mask
from ..members.source import Source


@dataclass(frozen=True)
class Score:
    confusion_ml: list[list[float]]
    """Rows are true classes. Columns are the classes given, then one for no label."""
    hd95_mm: list[float | None] | None = None
    """For each class, where the whole label map was scored."""

    @property
    def error_percent(self) -> float:
        confusion = np.array(self.confusion_ml)
        return float(100 * (1 - confusion.trace() / confusion.sum()))

    def dice(self, index: int) -> float | None:
        both = sum(self._volumes_ml(index))
        return 2 * self.confusion_ml[index][index] / both if both else None

    def volume_difference_percent(self, index: int) -> float | None:
        true, given = self._volumes_ml(index)
        return 100 * (given - true) / true if true else None

    def _volumes_ml(self, index: int) -> tuple[float, float]:
        return sum(self.confusion_ml[index]), sum(row[index] for row in self.confusion_ml)


@dataclass(frozen=True)
class Reference:
    """The voxels that count: labelled, not 0 in the image, in the mask and not excluded."""

    indices: np.ndarray
    """Class indices on the scan's grid, with -1 where a voxel does not count."""
    class_count: int
    outside: int
    """What a method says beyond its own mask: the background class, or -1 for no label."""
    voxel_ml: float
    axes_mm: np.ndarray
    """Row i is one voxel's step along array axis i."""

    @classmethod
    def of(cls, source: Source) -> "Reference":
        scan, classes = source.scan, source.labels.classes
        counted = sitk.GetArrayViewFromImage(scan.image) > 0
        if source.mask is not None:
            counted &= read_mask(source.mask, scan)
        if source.exclude is not None:
            counted &= ~source.excluded()
        indices = np.where(counted, source.labels.indices, -1)
        axes_mm = scan.grid.affine[:3, :3].T[::-1]
        return cls(indices, len(classes), 0 if 0 in classes else -1, scan.voxel_ml, axes_mm)

    def score_map(self, given: np.ndarray) -> Score:
        """Score class indices on the scan's grid, with -1 for no label."""
        (box,) = ndimage.find_objects((self.indices >= 0).view(np.uint8))
        truth, given = self.indices[box], given[box]
        counted = truth >= 0
        confusion = self._confusion(truth[counted], given[counted]) * self.voxel_ml
        distances = [
            hd95_mm(truth == index, (given == index) & counted, self.axes_mm)
            for index in range(self.class_count)
        ]
        return Score(confusion.tolist(), distances)

    def score_sample(
        self, truth: np.ndarray, given: dict[str, np.ndarray], mask: np.ndarray
    ) -> dict[str, Score]:
        """Score methods on one sample from their mask. What the mask misses counts against all."""
        counted = self.indices >= 0
        beyond = self.indices[counted & ~mask]
        missed = self._confusion(beyond, np.full_like(beyond, self.outside))
        stands_for = np.count_nonzero(counted & mask) / len(truth)
        return {
            method: Score(
                ((self._confusion(truth, labels) * stands_for + missed) * self.voxel_ml).tolist()
            )
            for method, labels in given.items()
        }

    def _confusion(self, truth: np.ndarray, given: np.ndarray) -> np.ndarray:
        columns = self.class_count + 1
        cells = truth.astype(np.intp) * columns + given.astype(np.intp) % columns
        return np.bincount(cells, minlength=self.class_count * columns).reshape(-1, columns)


def hd95_mm(first: np.ndarray, second: np.ndarray, axes_mm: np.ndarray) -> float | None:
    """The larger of the two 95th percentiles of distance from one surface to the other."""
    if not (first.any() and second.any()):
        return None
    surfaces = _surface(first), _surface(second)
    percentiles = []
    for own, other in (surfaces, surfaces[::-1]):
        tree = KDTree(np.argwhere(other) @ axes_mm, 32, compact_nodes=False, balanced_tree=False)
        apart, _ = tree.query(np.argwhere(own & ~other) @ axes_mm)
        shared = np.zeros(np.count_nonzero(own & other))
        percentiles.append(np.percentile(np.concatenate([apart, shared]), 95))
    return float(max(percentiles))


def _surface(region: np.ndarray) -> np.ndarray:
    """The voxels with a face on the outside. Shifting is far quicker than scipy's erosion."""
    padded, inner = np.pad(region, 1), region.copy()
    for axis in range(3):
        for side in (slice(None, -2), slice(2, None)):
            inner &= padded[tuple(side if other == axis else slice(1, -1) for other in range(3))]
    return region & ~inner
