"""Other tools on one stripped T1 scan: python peers.py atropos|dipy SCAN OUT

Run it from an environment that has antspyx and dipy, which hold numpy back.
"""

import sys
from pathlib import Path

import numpy as np


def atropos(scan: str, out: Path) -> None:
    import ants

    image = ants.image_read(scan, dimension=3)
    brain = image.numpy() > 0
    top = float(np.percentile(image.numpy()[brain], 99.5))  # outliers can merge two tissues
    image[image > top] = top
    mask = ants.threshold_image(image, 1e-6)
    found = ants.atropos(
        ants.n4_bias_field_correction(image, mask), mask, "kmeans[3]", "[0.2,1x1x1]"
    )
    for index, result in enumerate([found["segmentation"], *found["probabilityimages"]]):
        result.to_file(str(out / f"atropos_{index}.nii.gz"))


def dipy(scan: str, out: Path) -> None:
    from dipy.io.image import load_nifti, save_nifti
    from dipy.segment.tissue import TissueClassifierHMRF

    voxels, affine = load_nifti(scan)
    _, labels, shares = TissueClassifierHMRF().classify(voxels.squeeze(), 3, 0.1, max_iter=10)
    save_nifti(str(out / "dipy_labels.nii.gz"), labels.astype(np.uint8), affine)
    save_nifti(str(out / "dipy_shares.nii.gz"), shares.astype(np.float32), affine)


if __name__ == "__main__":
    {"atropos": atropos, "dipy": dipy}[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
