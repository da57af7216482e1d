"""One DICOM series as a volume. Every slice is placed and scaled by its own header."""

import warnings
from pathlib import Path

import numpy as np

from ..errors import InputError
from . import limits
from .dicom_frames import Frame, frames_of, pixels_of
from .dicom_series import find_series
from .slice_positions import SAME_PLACE_MM, check_even, mean_step_mm
from .volume import Grid, Volume

_SAME_AXES = 1e-2  # far above rounded cosines; 0.6 degrees


def read_dicom(path: Path, min_slices: int) -> Volume:
    """From the series' folder, or from any one of its files."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pydicom")  # about fields that we never use
        try:
            return _read(path, min_slices)
        except (ValueError, OSError, MemoryError):
            raise
        except Exception as error:  # pydicom has no one error for a damaged file
            raise ValueError(f"{type(error).__name__}: {error}") from error


def _read(path: Path, min_slices: int) -> Volume:
    name, files = str(path), find_series(path)
    frames = [frame for file in files for frame in frames_of(file, name)]
    _check_one_volume(name, frames)
    first = frames[0]
    size = (*first.size_xy, len(frames))
    limits.check_shape(name, size, min_slices)
    axes = first.axes / np.linalg.norm(first.axes, axis=1, keepdims=True).clip(1e-9)  # rounded
    normal = np.cross(*axes)
    positions_mm = np.array([frame.position_mm for frame in frames])
    order = np.argsort(positions_mm @ normal, kind="stable")
    affine = np.eye(4)
    affine[:3, :2], affine[:3, 3] = axes.T * first.spacing_xy_mm, positions_mm[order[0]]
    if len(frames) > 1:
        check_even(name, positions_mm[order])
        affine[:3, 2] = mean_step_mm(positions_mm[order])
    else:
        affine[:3, 2] = normal * first.thickness_mm
    grid = Grid.from_affine(size, affine)
    limits.check_grid(name, grid)

    voxels = np.empty(size[::-1], np.float32)
    planes = (plane for file in files for plane in pixels_of(file))
    for frame, index, plane in zip(frames, np.argsort(order), planes, strict=True):
        voxels[index] = plane * frame.slope + frame.intercept
    return Volume(voxels, grid, name)


def _check_one_volume(name: str, frames: list[Frame]) -> None:
    def refuse(what: str) -> InputError:
        return InputError(
            f"{name} is not one volume: it holds {what}. Export the one volume to use, or split "
            "the series with a converter such as dcm2niix."
        )

    if len(components := sorted({frame.component for frame in frames})) > 1:
        raise refuse(f"{' and '.join(components)} images")
    if components == ["phase"]:
        raise InputError(f"{name} is a phase image. Give the magnitude image.")
    echoes_ms = sorted({frame.echo_ms for frame in frames})
    # Only where slices coincide: some sequences state a slightly different echo for each slice.
    places = np.round([frame.position_mm / SAME_PLACE_MM for frame in frames])
    if len(echoes_ms) > 1 and len(np.unique(places, axis=0)) < len(frames):
        raise refuse(f"several echoes ({', '.join(f'{echo:g}' for echo in echoes_ms[:8])} ms)")
    if np.ptp([frame.axes for frame in frames], axis=0).max() > _SAME_AXES:
        raise refuse("slices in several orientations, as a localiser does")
    spacings_mm = [frame.spacing_xy_mm for frame in frames]
    if len({f.size_xy for f in frames}) > 1 or not np.allclose(spacings_mm, spacings_mm[0], 1e-3):
        raise refuse("slices of several sizes")
