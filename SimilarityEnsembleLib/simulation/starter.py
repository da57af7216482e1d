"""Rebuild the bundled models: python -m SimilarityEnsembleLib.simulation.starter DATA"""

import argparse
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from ..atomic import write_atomically
from ..brain.atlas import ATLAS_FILE
from ..brain.network import save_chains
from ..members.file import member_bytes
from ..members.folder import member_files, member_path
from ..members.member import Member
from ..members.training import train_member
from ..options import RESEARCH_SEQUENCES, ROUTINE_SEQUENCES
from ..pipeline.ensemble import Ensemble
from ..quality.masses import MASS_FILE
from ..resources import STARTER_FOLDER
from ..threads import serial_blas, thread_map
from . import mass_training, rim_training
from .anatomy import Anatomy
from .atlas_building import build_atlas
from .heads import CoarseAnatomy
from .patients import visits
from .series import scans_of

TRAINING_ANATOMIES = 16  # the others are left out, to test on
SERIES = ((RESEARCH_SEQUENCES, 5), (ROUTINE_SEQUENCES, 3))  # with the scans of each anatomy


def build_networks(label_maps: Sequence[Path]) -> None:
    anatomies = thread_map(lambda path: CoarseAnatomy.of(Anatomy.read(path)), label_maps)
    for stripped in (False, True):
        for path, chains in rim_training.train(anatomies, stripped).items():
            save_chains(path, chains)
    save_chains(MASS_FILE, mass_training.train(anatomies))


def simulated_members(label_maps: Sequence[Path]) -> list[Member]:
    def of_anatomy(number: int) -> list[Member]:
        return [
            train_member(
                entry.scan.image,
                entry.scan.labels,
                mask=entry.scan.labels,
                contrast=entry.scan.family,
                study=entry.study,
                name=entry.name,
            )
            for seed, (sequences, count) in enumerate(SERIES)
            for entry in scans_of(label_maps[number], number, count, sequences, seed, in_order=True)
        ]

    return [member for some in thread_map(of_anatomy, range(len(label_maps))) for member in some]


@serial_blas()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with anatomies/ and clinic/cases.csv")
    parser.add_argument(
        "--atlas",
        action="store_true",
        help="rebuild the atlas first; stored brain members rely on it",
    )
    parser.add_argument("--members-only", action="store_true", help="keep the survey's networks")
    arguments = parser.parse_args()
    folder, cases = arguments.data / "anatomies", arguments.data / "clinic" / "cases.csv"
    label_maps = sorted(folder.glob("*.nii.gz"))[:TRAINING_ANATOMIES]
    if len(label_maps) < TRAINING_ANATOMIES or not cases.exists():
        parser.error(f"{TRAINING_ANATOMIES} label maps in {folder}, and {cases}, are needed")
    if arguments.atlas:
        atlas = build_atlas([Anatomy.read(path) for path in label_maps])
        np.savez_compressed(ATLAS_FILE, levels=atlas.levels)
    if not arguments.members_only:
        build_networks(label_maps)
    simulated = Ensemble(simulated_members(label_maps))
    real = [list(visit.members(simulated)) for visit in visits(cases)]
    for path in member_files(STARTER_FOLDER):
        path.unlink()
    for member in chain(simulated.members, *real):
        write_atomically(member_path(STARTER_FOLDER, member.id), member_bytes(member))


if __name__ == "__main__":
    main()
