"""A seeded series of simulated scans from a list of label maps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from .anatomy import Anatomy
from .contrasts import CONTRASTS
from .scanner import Simulated, simulate_scan


@dataclass(frozen=True)
class Entry:
    scan: Simulated
    anatomy: str
    """Numbered by position: a label map's file name may carry a patient's id."""

    @property
    def name(self) -> str:
        return f"{self.scan.description}, {self.anatomy}"

    @property
    def study(self) -> str:
        return f"Simulated {self.scan.family}"


def series(
    label_maps: Sequence[Path], per_map: int, contrasts: Sequence[str], seed: int
) -> Iterator[Entry]:
    """`per_map` scans of each label map, taking the contrasts, and their thicknesses, in turn."""
    if unknown := set(contrasts) - set(CONTRASTS):
        raise InputError(f"Unknown contrast {min(unknown)!r}. Use {', '.join(CONTRASTS)}.")
    for number, path in enumerate(label_maps):
        yield from scans_of(path, number, per_map, contrasts, seed)


def scans_of(
    label_map: Path,
    number: int,
    count: int,
    contrasts: Sequence[str],
    seed: int,
    *,
    in_order: bool = False,
) -> Iterator[Entry]:
    """One label map's part of a series.

    With `in_order`, a scan is drawn again until its tissues have its contrast's order.
    """
    anatomy = Anatomy.read(label_map)
    for index in range(number * count, (number + 1) * count):
        turn, which = divmod(index, len(contrasts))
        thicknesses = CONTRASTS[contrasts[which]].thicknesses_mm
        thickness = thicknesses[(turn + which) % len(thicknesses)]
        rng = np.random.default_rng([seed, index])
        scan = simulate_scan(anatomy, contrasts[which], rng, thickness_mm=thickness)
        while in_order and not scan.has_tissues_in_order:
            scan = simulate_scan(anatomy, contrasts[which], rng, thickness_mm=thickness)
        yield Entry(scan, f"anatomy {number + 1:02}")
