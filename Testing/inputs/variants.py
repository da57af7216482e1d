"""One scan, stored in every way that must not change the answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from inputs.writers import dicom, nifti, through_itk
from nibabel import orientations
from scipy.spatial.transform import Rotation

LOSSLESS, LOSSY = 0.999, 0.98


@dataclass
class Stored:
    path: Path
    affine: np.ndarray
    back: Callable = lambda labels: labels
    """Takes an array on this file's grid to the clean file's."""


def values(change, **fields):
    return lambda d, v, a: Stored(nifti(d / "scan.nii", change(v), a, **fields), a)


def named(name, write=nifti, **options):
    return lambda d, v, a: Stored(write(d / name, v, a, **options), a)


def placed(matrix):
    return lambda d, v, a: Stored(nifti(d / "scan.nii", v, a @ matrix), a @ matrix)


def axes(codes):
    def store(d, v, a):
        own, wanted = nib.io_orientation(a), orientations.axcodes2ornt(codes)
        turned = nib.Nifti1Image(v, a).as_reoriented(orientations.ornt_transform(own, wanted))
        undo = orientations.ornt_transform(wanted, own)
        path = nifti(d / "scan.nii", np.asarray(turned.dataobj), turned.affine)
        return Stored(path, turned.affine, lambda x: nib.apply_orientation(x, undo))

    return store


def mgz(path, voxels, affine):
    nib.save(nib.MGHImage(voxels, affine), path.with_name("plain.mgz"))
    return path.with_name("plain.mgz").replace(path)


def dicom_series(d, v, a):
    if np.linalg.det(a) < 0:  # a series has no order but that along its slices' normal
        mirror = nib.affines.from_matvec(np.diag([1, 1, -1]), [0, 0, v.shape[2] - 1])
        return Stored(dicom(d / "series 3", v, a), a @ mirror, lambda x: x[..., ::-1])
    return Stored(dicom(d / "series 3", v, a), a)


def reversed_dicom(d, v, a):
    mirror = nib.affines.from_matvec(np.diag([-1, 1, 1]), [v.shape[0] - 1, 0, 0])
    stored = dicom_series(d, v[::-1], a @ mirror)
    return Stored(stored.path, stored.affine, lambda x: stored.back(x)[::-1])


def big_endian(path, voxels, affine):
    nib.save(nib.Nifti1Image(voxels, affine, nib.Nifti1Header(endianness=">")), path)
    return path


def in_metres(d, v, a):
    small = np.diag([1e-3, 1e-3, 1e-3, 1]) @ a
    return Stored(nifti(d / "scan.nii", v, small, xyzt_units=1), small)


def wide_view(d, v, a):
    pad = np.array(v.shape) // 2
    moved = a @ nib.affines.from_matvec(np.eye(3), -pad)
    inner = tuple(slice(p, p + n) for p, n in zip(pad, v.shape, strict=True))
    path = nifti(d / "scan.nii", np.pad(v, np.c_[pad, pad]), moved)
    return Stored(path, moved, lambda x: x[inner])


def halved_voxels(d, v, a):
    finer = a @ nib.affines.from_matvec(np.eye(3) / 2, [-0.25] * 3)
    path = nifti(d / "scan.nii", v.repeat(2, 0).repeat(2, 1).repeat(2, 2), finer)
    return Stored(path, finer, lambda x: x[::2, ::2, ::2])


def spoilt(*faults):
    def change(v):
        v, rng = v.astype(np.float32), np.random.default_rng(0)
        v.flat[rng.choice(np.flatnonzero(v), 12)] = np.resize(faults, 12)
        v[2, 2, 2] = faults[0]
        return v

    return change


def background(value):
    return values(lambda v: np.where(v > 0, v, value).astype(np.float32))


def z_scored_brain(v):
    return np.where(v > 0, (v - v[v > 0].mean()) / v[v > 0].std(), 0).astype(np.float32)


def turn(degrees):
    return nib.affines.from_matvec(Rotation.from_rotvec(degrees, degrees=True).as_matrix())


VARIANTS = {
    "NRRD": (LOSSLESS, named("scan.nrrd", through_itk, compress=True)),
    "detached NRRD": (LOSSLESS, named("scan.nhdr", through_itk)),
    "MetaImage": (LOSSLESS, named("scan.mha", through_itk, compress=True)),
    "detached MetaImage": (LOSSLESS, named("scan.mhd", through_itk)),
    "MGZ": (LOSSLESS, named("scan.mgz", mgz)),
    "DICOM": (LOSSLESS, dicom_series),
    "DICOM, last slice first": (LOSSLESS, reversed_dicom),
    "NIfTI-2": (LOSSLESS, named("scan.nii", kind=nib.Nifti2Image)),
    "big-endian": (LOSSLESS, named("scan.nii", big_endian)),
    "flipped": (LOSSLESS, axes("RPI")),
    "sagittal": (LOSSLESS, axes("PIL")),
    "coronal": (LOSSLESS, axes("LIA")),
    "oblique": (LOSSY, placed(turn([8, -5, 6]))),
    "slightly sheared": (LOSSY, placed(np.eye(4) + np.diag([0.004, -0.002, 0], 1))),
    "sform off pixdim": (LOSSLESS, named("scan.nii", pixdim=[1, 1.3, 1.1, 0.9, 1, 1, 1, 1])),
    "odd sform scales": (LOSSY, placed(np.diag([1.0007, 0.9991, 1.002, 1]))),
    "qform only": (LOSSLESS, named("scan.nii", sform_code=0, qform_code=1)),
    "metres": (LOSSLESS, in_metres),
    "fourth axis": (LOSSLESS, values(lambda v: v[..., None])),
    **{
        kind: (LOSSLESS, values(lambda v, kind=kind: v.astype(kind)))
        for kind in ("uint16", "int32", "uint64", "float64")
    },
    "slope and intercept": (LOSSLESS, values(lambda v: v * 2 - 600, scl_slope=0.5, scl_inter=300)),
    "around 1e-3": (LOSSLESS, values(lambda v: v * (2e-3 / v.max()))),
    "around 1e6": (LOSSLESS, values(lambda v: v * (2e6 / v.max()))),
    "z-scored": (LOSSLESS, values(lambda v: (v - v.mean()) / v.std())),
    "z-scored in the brain": (LOSSY, values(z_scored_brain)),
    "offset": (LOSSLESS, values(lambda v: v + 500)),
    "NaN background": (LOSSLESS, background(np.nan)),
    "negative background": (LOSSLESS, background(-1000)),
    "bright background": (LOSSLESS, background(30000)),
    "background like tissue": (LOSSY, background(100)),
    "infinite voxels": (LOSSY, values(spoilt(np.inf, -np.inf, np.nan))),
    "very bright voxels": (LOSSY, values(spoilt(1e9, 1e5))),
    "wide field of view": (LOSSLESS, wide_view),
    "awkward path": (LOSSLESS, named("été 脑/my scan 大脑.NII.GZ")),
    "upper-case NRRD": (LOSSLESS, named("my été 脑.NRRD", through_itk)),
    "upper-case MetaImage": (LOSSLESS, named("my été 脑.MHA", through_itk)),
    "upper-case MGZ": (LOSSLESS, named("my été 脑.MGZ", mgz)),
}
