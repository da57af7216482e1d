"""Rebuild the bundled starter: python -m SimilarityEnsembleLib.simulation.starter ANATOMIES"""

import argparse
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..atomic import write_atomically
from ..brain.atlas import ATLAS_FILE
from ..members.file import member_bytes
from ..members.folder import member_files, member_path
from ..members.training import train_member
from ..options import SEQUENCE_NAMES
from ..resources import STARTER_FOLDER
from .anatomy import Anatomy
from .atlas_building import build_atlas
from .series import series

TRAINING_ANATOMIES = 16  # the others are left out, to test on
SEED = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anatomies", type=Path, help="folder of whole-head label maps")
    parser.add_argument(
        "--atlas",
        action="store_true",
        help="rebuild the atlas first; stored brain members rely on it",
    )
    arguments = parser.parse_args()
    label_maps = sorted(arguments.anatomies.glob("*.nii.gz"))[:TRAINING_ANATOMIES]
    if len(label_maps) < TRAINING_ANATOMIES:
        parser.error(f"{arguments.anatomies} holds fewer than {TRAINING_ANATOMIES} label maps")
    if arguments.atlas:
        atlas = build_atlas([Anatomy.read(path) for path in label_maps])
        np.savez_compressed(ATLAS_FILE, levels=atlas.levels)
    entries = series(label_maps, len(SEQUENCE_NAMES), SEQUENCE_NAMES, SEED, in_order=True)
    members = [
        train_member(
            entry.scan.image,
            entry.scan.labels,
            contrast=entry.scan.family,
            study=entry.study,
            name=entry.name,
        )
        for entry in tqdm(entries, total=len(label_maps) * len(SEQUENCE_NAMES), unit="member")
    ]
    for path in member_files(STARTER_FOLDER):
        path.unlink()
    for member in members:
        write_atomically(member_path(STARTER_FOLDER, member.id), member_bytes(member))


if __name__ == "__main__":
    main()
