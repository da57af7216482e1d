"""The bundled lesion members: for each person, one of the FLAIR alone and one with the T1."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..inputs.scan import ImageSource, Scan
from ..members.member import Member
from ..members.training import train_member
from ..options import LESION_TASK
from ..threads import thread_map
from .anatomy import Anatomy
from .lesions import Person
from .patients import STUDIES, Visit

# The real scans are mostly of thick slices, so these are mostly thin.
THICKNESSES_MM = (1, 1, 3, 1, 4, 1, 1, 2)
T1_SCANS = (("MPRAGE", 1), ("SPGR", 1), ("MPRAGE", 1), ("SE", 3))
SEED = 7


def simulated_visit(
    anatomy: Path, shape: Path | None, number: int
) -> tuple[sitk.Image, sitk.Image, sitk.Image]:
    """A FLAIR, its lesion mask and a T1. `number` chooses the sequences and seeds the rest."""
    rng = np.random.default_rng([SEED, number])
    person = Person.draw(Anatomy.read(anatomy), shape, rng)
    thickness_mm = THICKNESSES_MM[number % len(THICKNESSES_MM)]
    flair = person.scan("TIRM" if number % 3 else "FLAIR", thickness_mm, rng).image
    t1 = person.scan(*T1_SCANS[number % len(T1_SCANS)], rng).image
    return flair, person.lesions_on(flair), t1


def simulated_lesion_members(anatomies: Sequence[Path], shapes: Sequence[Path]) -> list[Member]:
    def of_shape(number: int) -> list[Member]:
        which = number % len(anatomies)
        flair, lesions, t1 = simulated_visit(anatomies[which], shapes[number], number)
        who = f"{max(flair.GetSpacing()):g} mm, anatomy {which + 1:02}, shape {number + 1:02}"
        return list(_members(flair, lesions, t1, "Simulated lesions", who))

    return [member for some in thread_map(of_shape, range(len(shapes))) for member in some]


def real_lesion_members(visit: Visit) -> Iterator[Member]:
    if (row := visit.rows.get("FLAIR")) and row["lesions"]:
        flair, t1 = visit.scan("FLAIR"), visit.scan("T1") if "T1" in visit.rows else None
        who = visit.name("FLAIR", flair).removeprefix("FLAIR, ")
        yield from _members(flair, visit.folder / row["lesions"], t1, STUDIES[row["study"]][0], who)


def _members(
    flair: ImageSource | Scan,
    lesions: ImageSource,
    t1: ImageSource | Scan | None,
    study: str,
    who: str,
) -> Iterator[Member]:
    for others, kind in ((None, "FLAIR"), (t1, "FLAIR with T1"))[: 1 if t1 is None else 2]:
        name = f"Lesions on {kind}, {who}"
        yield train_member(
            flair,
            lesions,
            task=LESION_TASK,
            others=others,
            contrast="FLAIR",
            study=study,
            name=name,
        )
