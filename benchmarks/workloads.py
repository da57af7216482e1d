"""The inputs that `speed` times: python -m benchmarks.workloads HEAD STRIPPED FOLDER

A process of its own, because a child's peak memory is never less than its parent's.
"""

import sys
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import SimpleITK as sitk

from SimilarityEnsembleLib import Ensemble
from SimilarityEnsembleLib.members.folder import add_member
from SimilarityEnsembleLib.outputs.nifti import write_nifti


def make(head_path: Path, stripped_path: Path, folder: Path) -> None:
    starter = Ensemble.load()
    head, stripped = sitk.ReadImage(head_path), sitk.ReadImage(stripped_path)
    result = starter.segment(stripped)
    fine = sitk.Expand(head, (2, 2, 2))
    depth = stripped.GetDepth()
    images = {
        "slab": sitk.BinShrink(stripped[:, :, depth // 5 : -depth // 5], (1, 1, 3)),
        "labels": result.labels,
        "fine": fine,
    }
    for name, image in images.items():
        write_nifti(folder / f"{name}.nii.gz", image)
    (folder / "one.csv").write_text(f"image,labels\n{stripped_path.resolve()},labels.nii.gz\n")
    for count in (5, 50, 500):  # copies of the starter's members under new ids
        for index, member in zip(range(count), cycle(starter.members)):
            add_member(replace(member, id=f"{index:03}{member.id}"), folder / f"members-{count}")


if __name__ == "__main__":
    make(*map(Path, sys.argv[1:]))
