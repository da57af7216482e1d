"""Teaching the networks that find the brain's edge, on whole heads and badly stripped ones."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from ..brain.extraction import Head
from ..brain.network import Chain
from ..brain.rim import LOSS_FILE, MOST_LOST, RIM_FILES, Rim, outline_of
from ..grid.separable import smooth
from ..inputs.scan import read_scan
from ..options import SEQUENCE_NAMES
from .anatomy import M
from .heads import CELL, CoarseAnatomy, acquired, field, head_signal
from .learning import Samples, fit_chains

HEADS = 560  # of each kind, for each pass
CELLS = 2500  # from each head
CHAINS = 2

Lesson = tuple[Rim, np.ndarray]
"""With the probability that a network should give each of its cells."""


def lessons_of(anatomy: CoarseAnatomy, stripped: bool, rng: np.random.Generator) -> list[Lesson]:
    """Which cells are brain and, for a strip, how much tissue was lost beyond its outline."""
    signal, _ = head_signal(anatomy, rng.choice(SEQUENCE_NAMES), rng)
    if rng.random() < 0.3:  # a tumour or an infarct belongs in the mask
        blob = np.clip(3 * (field(signal.shape, 30, rng) - 1.6), 0, 1) * anatomy.brain
        signal += blob * (rng.uniform(0.2, 2.2) * (1 + 0.2 * field(blob.shape, 5, rng)) - signal)
    kept = _strip(anatomy, rng) if stripped else anatomy.brain
    maps = [anatomy.brain, kept, anatomy.shares[M.CORTEX :].sum(axis=0, dtype=np.float32)]
    image, truth, region, tissue = acquired(signal, maps, rng, rng.uniform(0.005, 0.05))
    if stripped:
        image = _stripped(image, region, rng)
    elif rng.random() < 0.5:  # many scanners set the air to 0, and some of the bone with it
        image = sitk.Threshold(image, rng.uniform(0.02, 0.12), 1e6)
    scan = read_scan(image)
    head = Head.find(scan, sitk.GetArrayViewFromImage(scan.image) > 0, stripped)
    rim = head.rim
    assert rim is not None

    def on_cells(array: np.ndarray, of: Rim) -> np.ndarray:
        return head.lattice.shrink(head.volume.grid.to_working(array))[of.box].take(of.cells)

    brain = rim, on_cells(sitk.GetArrayFromImage(truth), rim) > 0.5
    if not stripped:
        return [brain]
    outline = rim.outline(head.lattice)
    return [brain, (outline, on_cells(_losses(image, region, tissue), outline) / MOST_LOST)]


def _losses(image: sitk.Image, region: sitk.Image, tissue: sitk.Image) -> np.ndarray:
    """Each voxel on a strip's outline answers for the lost tissue that is nearest to it."""
    values, kept, solid = map(sitk.GetArrayFromImage, (image, region, tissue))
    nearest = ndimage.distance_transform_edt(
        ~outline_of(values > 0),
        image.GetSpacing()[::-1],
        return_distances=False,
        return_indices=True,
    )
    owners = np.ravel_multi_index(tuple(nearest), values.shape).ravel()
    lost = solid * (1 - np.clip(3 * kept - 1, 0, 1))
    return np.bincount(owners, lost.ravel(), values.size).reshape(values.shape)


def _strip(anatomy: CoarseAnatomy, rng: np.random.Generator) -> np.ndarray:
    """What another tool might keep: from too little to some of the skull."""
    shape = anatomy.brain.shape
    if rng.random() < 0.15:  # tissue alone, without the sulci
        return anatomy.shares[M.VENTRICLE :].sum(axis=0, dtype=np.float32) * rng.uniform(0.9, 1.6)
    depth = ndimage.distance_transform_edt(anatomy.height_mm < 0.5, CELL)
    margin = rng.choice(rng.uniform((-7, -2, 0, 2, 4), (-1, 1, 3, 6, 10)))
    margin += rng.uniform(0, 0.8 + 0.2 * abs(margin)) * field(shape, 30, rng)
    if rng.random() < 0.3:  # a bite out of one side or one end
        margin -= rng.uniform(2, 12) * np.clip(2 * field(shape, 70, rng) - rng.uniform(0, 2), 0, 1)
    kept = anatomy.height_mm - depth < margin
    if rng.random() < 0.12:  # the base cut away at a slant
        places = np.indices(shape, np.float32)
        level = np.tensordot((1, *rng.normal(0, (0.3, 0.1))), places, 1)
        kept &= level > np.quantile(level[kept], rng.uniform(0.02, 0.15))
    return smooth(kept, 1.5, CELL)


def _stripped(image: sitk.Image, region: sitk.Image, rng: np.random.Generator) -> sitk.Image:
    """Sometimes with the faded edge and the faint halo that resampling leaves."""
    values, share = sitk.GetArrayFromImage(image), sitk.GetArrayFromImage(region)
    resampled = rng.random() < 0.45
    values *= np.clip((share - 0.5) * rng.uniform(1.5, 6) + 0.5, 0, 1) if resampled else share > 0.4
    if resampled and rng.random() < 0.55:
        halo = smooth(share, rng.uniform(1, 3), image.GetSpacing()[::-1]) > 0.02
        values += halo * rng.uniform(0.001, 0.03) * rng.random(values.shape, np.float32)
    stripped = sitk.GetImageFromArray(values)
    stripped.CopyInformation(image)
    return stripped


def _samples(task: int, lessons: list[Lesson], chain: Chain, rng: np.random.Generator) -> Samples:
    rim, chances = lessons[task]
    cells = rng.integers(len(chances), size=CELLS)
    inputs = np.vstack([rim.inputs[:, cells], rim.context(rim.answer(chain))[:, cells]])
    return inputs.T, rng.random(CELLS) < chances[cells]


def train(anatomies: Sequence[CoarseAnatomy], stripped: bool) -> dict[Path, list[Chain]]:
    """The chains, by the file that they belong in."""

    def one(index: int) -> list[Lesson]:
        rng = np.random.default_rng([0, stripped, index])
        return lessons_of(anatomies[index % len(anatomies)], stripped, rng)

    files = [RIM_FILES[stripped], LOSS_FILE] if stripped else [RIM_FILES[stripped]]
    draws = [partial(_samples, task) for task in range(len(files)) for _ in range(CHAINS)]
    chains = iter(fit_chains(one, HEADS, draws))
    return {path: list(islice(chains, CHAINS)) for path in files}
