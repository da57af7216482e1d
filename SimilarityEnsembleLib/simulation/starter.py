"""Rebuild the bundled models: python -m SimilarityEnsembleLib.simulation.starter DATA"""

import argparse
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from ..atomic import write_atomically
from ..brain.atlas import ATLAS_FILE, LESION_ATLAS_FILE, bundled_atlas
from ..brain.network import save_chains
from ..members.file import member_bytes
from ..members.folder import bundled_members, member_path
from ..members.member import Member
from ..members.training import train_member
from ..options import LESION_TASK, RESEARCH_SEQUENCES, ROUTINE_SEQUENCES, TASKS, TISSUE_TASK
from ..pipeline.ensemble import Ensemble
from ..quality.masses import MASS_FILE
from ..resources import STARTER_FOLDER
from ..threads import serial_blas, thread_map
from . import mass_training, rim_training
from .anatomy import Anatomy
from .atlas_building import build_atlas
from .heads import CoarseAnatomy
from .lesion_atlas import build_lesion_atlas
from .lesion_members import real_lesion_members, simulated_lesion_members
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


def install(task: str, members: Sequence[Member]) -> None:
    """In place of the bundled members of that task."""
    for member in bundled_members(task):
        member_path(STARTER_FOLDER, member.id).unlink()
    for member in members:
        write_atomically(member_path(STARTER_FOLDER, member.id), member_bytes(member))


def build_tissue_members(label_maps: Sequence[Path], cases: Path) -> None:
    simulated = Ensemble(simulated_members(label_maps))
    real = [member for visit in visits(cases) for member in visit.members(simulated)]
    install(TISSUE_TASK, [*simulated.members, *real])


def build_lesion_members(label_maps: Sequence[Path], shapes: Sequence[Path], cases: Path) -> None:
    real = thread_map(lambda visit: list(real_lesion_members(visit)), visits(cases))
    install(LESION_TASK, [*simulated_lesion_members(label_maps, shapes), *chain(*real)])


@serial_blas()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with anatomies, clinic and lesion-shapes")
    parser.add_argument(
        "--atlas",
        action="store_true",
        help="rebuild the atlases first; stored members rely on them",
    )
    parser.add_argument("--members-only", action="store_true", help="keep the survey's networks")
    parser.add_argument("--task", choices=TASKS, help="rebuild this task's members alone")
    arguments = parser.parse_args()
    data, cases = arguments.data, arguments.data / "clinic" / "cases.csv"
    label_maps = sorted(data.glob("anatomies/*.nii.gz"))[:TRAINING_ANATOMIES]
    shapes = sorted(data.glob("lesion-shapes/ms*.nii.gz"))
    if len(label_maps) < TRAINING_ANATOMIES or not (cases.exists() and shapes):
        parser.error(f"{data} needs {TRAINING_ANATOMIES} anatomies, lesion shapes and {cases.name}")
    if arguments.atlas:
        anatomies = [Anatomy.read(path) for path in label_maps]
        np.savez_compressed(ATLAS_FILE, levels=build_atlas(anatomies).levels)
        bundled_atlas.cache_clear()
        np.savez_compressed(LESION_ATLAS_FILE, levels=build_lesion_atlas(anatomies, shapes).levels)
    if not (arguments.members_only or arguments.task):
        build_networks(label_maps)
    if arguments.task != LESION_TASK:
        build_tissue_members(label_maps, cases)
    if arguments.task != TISSUE_TASK:
        build_lesion_members(label_maps, shapes, cases)


if __name__ == "__main__":
    main()
