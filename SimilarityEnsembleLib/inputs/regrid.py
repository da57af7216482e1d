"""Masks and labels from their own grid onto a scan's."""

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from .scan import Scan
from .volume import Grid, Volume

_ROUND_OFF_VOXELS = 0.1


def onto_scan(codes: np.ndarray, volume: Volume, scan: Scan, on_tissue: bool) -> np.ndarray:
    """Whole numbers on `volume`'s grid, by nearest neighbour, with 0 beyond it.

    Refused if what is not 0 misses the scan: its field of view or, with `on_tissue`, its signal.
    """
    placed = codes if _same_grid(volume.grid, scan.grid) else _resample(codes, volume, scan)
    if given := np.count_nonzero(codes):
        signal = sitk.GetArrayViewFromImage(scan.image) > 0
        signal_voxels = int(np.count_nonzero(signal))
        kept, hits = int(np.count_nonzero(placed)), int(np.count_nonzero(signal[placed != 0]))
        share_in_view = kept * scan.voxel_ml / (given * volume.grid.voxel_ml)
        # A whole brain's mask lies mostly beyond a slab, but then it fills much of the slab.
        beyond = share_in_view < 0.5 and hits < 0.25 * signal_voxels
        # A mask of the whole field of view lies mostly on background, but covers all the signal.
        beside = hits < 0.5 * min(kept, signal_voxels)
        if kept == 0 or (on_tissue and (beyond or beside)):
            raise InputError(
                f"{volume.name} misses the image: only {share_in_view * hits / max(kept, 1):.0%} "
                f"of it overlaps the signal of {scan.name}. Check that the two belong together "
                "and are in the same space."
            )
    return placed


def _same_grid(own: Grid, target: Grid) -> bool:
    if own.size_xyz != target.size_xyz:
        return False
    affines = [target.affine]
    if target.nifti_header is not None:
        from .nibabel_files import nifti_affines

        # A program that drew on the scan may have kept its qform where we took the sform.
        affines += nifti_affines(target.nifti_header)
    far_corner = np.array([*own.size_xyz, 1])
    worst_mm = min((np.abs(own.affine - affine) @ far_corner).max() for affine in affines)
    return worst_mm < _ROUND_OFF_VOXELS * target.spacing_mm.min()


def _resample(codes: np.ndarray, volume: Volume, scan: Scan) -> np.ndarray:
    """From index to index, which stays exact when either grid is sheared."""
    matrix = np.linalg.solve(volume.grid.affine, scan.grid.affine)
    transform = sitk.AffineTransform(matrix[:3, :3].ravel().tolist(), matrix[:3, 3].tolist())
    image = sitk.GetImageFromArray(codes, isVector=False)
    return sitk.GetArrayFromImage(
        sitk.Resample(image, scan.grid.size_xyz, transform, sitk.sitkNearestNeighbor)
    )
