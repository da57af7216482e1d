"""How the head moved between two scans, and whether it is one head at all."""

import numpy as np

from ..errors import InputError
from ..grid.alignment import Picture, rigid_alignment, shared_detail
from ..threads import serial_blas
from .survey import Survey

# Nats. A FLAIR shares less with the other contrasts than they do with each other.
SAME_HEAD, SAME_HEAD_BY_FLAIR = 0.13, 0.06


@serial_blas()
def head_motion(fixed: Survey, moving: Survey, has_flair: bool) -> np.ndarray:
    """(4, 4), from the world of one scan to that of the other. Raises InputError if none fits."""
    pictures = [
        Picture(survey.model.corrected, survey.model.signal.mask, survey.masked.frame)
        for survey in (fixed, moving)
    ]
    motion = rigid_alignment(pictures[0], pictures[1], [np.eye(4), _by_atlas(fixed, moving)])
    if shared_detail(pictures[0], pictures[1], motion) < (
        SAME_HEAD_BY_FLAIR if has_flair else SAME_HEAD
    ):
        first, second = (survey.masked.scan.name for survey in (fixed, moving))
        raise InputError(
            f"{second} cannot be aligned with {first}: the folds of the two brains do not match, "
            "as if they were different people's. Check that both are of one person, and that "
            "neither header is mirrored or has a wrong voxel size."
        )
    return motion


def _by_atlas(fixed: Survey, moving: Survey) -> np.ndarray:
    """The rigid motion nearest to what the atlas's two places imply. It needs no common origin."""
    start, end = fixed.atlas_to_world, moving.atlas_to_world
    left, _, right = np.linalg.svd(end[:3, :3] @ np.linalg.inv(start[:3, :3]))
    motion = np.eye(4)
    motion[:3, :3] = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    motion[:3, 3] = end[:3, 3] - motion[:3, :3] @ start[:3, 3]
    return motion
